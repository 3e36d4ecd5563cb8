"""The shape of one GTNet. Importing this needs no PyTorch."""

from pydantic import BaseModel, ConfigDict


class GTNetSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Channels of the backbone's feature map, and how many of its principal components are kept.
    channels: int = 768
    components: int = 128
    # Widths of the word and verb vectors, and of each box's embedding (0 without a text side).
    text_width: int = 768
    embedding_width: int = 768
    # The paper's D.
    width: int = 128
    roi_size: int = 2
    map_size: int = 16
    map_channels: tuple[int, int] = (8, 8)
    layout_layers: int = 2
    tx_layers: int = 2
    tx_heads: int = 4
    layout_dropout: float = 0.1
    dropout: float = 0.3
    # The power of the LIS factors in the final score: the paper has 1.
    lis_power: float = 0.05
    # False leaves only the pixel-free branch.
    pixels: bool = True
