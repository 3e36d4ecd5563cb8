"""The source module and the signature of each pretrained graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from whodoes.pretrained import detr, resnet, siglip
from whodoes.runtime.checkpoints import CHECKPOINTS


@dataclass(frozen=True)
class Source:
    build: Callable[[], nn.Module]
    example: Mapping[str, Tensor]
    outputs: Sequence[str]
    free_axes: Mapping[str, Sequence[int]]
    # Whether the first axis of every input and output counts separate pictures or phrases.
    batches: bool = True


SOURCES = {
    "detr": Source(
        detr.Detr,
        {"pictures": torch.zeros(1, 480, 640, 3, dtype=torch.uint8)},
        ["classes", "boxes", "features"],
        {"pictures": [1, 2]},
    ),
    "resnet18": Source(
        resnet.Stem,
        {"pixels": torch.zeros(2, 112, 128, 3)},
        ["fine", "coarse"],
        {"pixels": [0, 1, 2]},
    ),
    "siglip-image": Source(
        siglip.ImageTower,
        {"pictures": torch.zeros(1, 224, 224, 3, dtype=torch.uint8)},
        ["tokens"],
        {},
    ),
    "siglip-pooling": Source(
        siglip.PoolingHead,
        {"tokens": torch.zeros(196, siglip.WIDTH), "coverage": torch.ones(3, 196)},
        ["embeddings"],
        {"coverage": [0]},
        batches=False,
    ),
    "siglip-text": Source(
        siglip.TextTower,
        {"tokens": torch.zeros(3, 64, siglip.WIDTH)},
        ["vectors"],
        {"tokens": [0]},
    ),
}


def filled_source(name: str) -> nn.Module:
    """With its checkpoint's weights, and no time spent on random ones first."""
    with torch.device("meta"):
        module = SOURCES[name].build()
    weights = {key: torch.from_numpy(CHECKPOINTS[name].tensor(key)) for key in module.state_dict()}
    module.load_state_dict(weights, assign=True)
    return module
