"""The shape of one GTNet. Importing this needs no PyTorch."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator


class GTNetSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # "published" has none of the additions that docs/networks.md lists.
    design: Literal["extended", "published"] = "extended"
    # Channels of the backbone's feature map, and how many of its principal components are kept.
    channels: PositiveInt = 768
    components: PositiveInt = 128
    # Widths of the word and verb vectors, and of each box's embedding (0 without a text side).
    text_width: PositiveInt = 768
    embedding_width: NonNegativeInt = 768
    # Published design only: each verb has its own row, and its vector is one-hot.
    verb_count: NonNegativeInt = 0
    # The paper's D. Keys, values and the TX feed-forward layer are as wide, unless set.
    width: PositiveInt = 128
    key_width: PositiveInt | None = None
    tx_hidden: PositiveInt | None = None
    roi_size: int = Field(default=2, gt=0, le=64)
    map_size: int = Field(default=16, ge=4)
    map_channels: tuple[PositiveInt, PositiveInt] = (8, 8)
    # What the spatial map holds inside a box.
    map_value: float = 1
    spatial_guidance: bool = True
    semantic_guidance: bool = True
    guidance: Literal["product", "concatenation"] = "product"
    # Equation 12's interaction proposal score.
    proposal: bool = True
    layout_layers: NonNegativeInt = 2
    tx_layers: NonNegativeInt = 2
    tx_heads: PositiveInt = 4
    layout_dropout: float = Field(default=0.1, ge=0, lt=1)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    # The power of the LIS factors in the final score: the paper has 1.
    lis_power: float = Field(default=0.05, ge=0)
    # False leaves only the pixel-free branch.
    pixels: bool = True

    @property
    def published(self) -> bool:
        return self.design == "published"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.key_width or self.width) % self.tx_heads:
            raise ValueError("tx_heads must divide the width of the keys")
        if self.published and not self.pixels:
            raise ValueError("the published design has no pixel-free branch")
        return self
