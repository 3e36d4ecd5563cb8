"""How long to train, and with which optimiser."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn

from whodoes.training.settings import Settings

# "auto" is bf16 on a GPU that has it.
Precision: TypeAlias = Literal["auto", "full", "bf16"]
WARM_UP = 0.05


class Schedule(Settings):
    epochs: PositiveInt
    # For each process.
    batch_size: PositiveInt
    rate: PositiveFloat
    optimiser: Literal["adamw", "sgd", "rmsprop"] = "adamw"
    # For SGD and RMSProp.
    momentum: float = Field(default=0.9, ge=0, lt=1)
    decay: NonNegativeFloat = 0.05
    # The largest norm of the gradient. 0 is no limit.
    clip: NonNegativeFloat = 1.0
    # Each is a share of the run, and the rate's factor from there on. Without any, the rate has a
    # short warm-up and a cosine decay.
    steps: tuple[tuple[float, float], ...] = ()

    def rate_at(self, progress: float) -> float:
        if self.steps:
            return self.rate * max([(-1, 1), *(one for one in self.steps if one[0] <= progress)])[1]
        return self.rate * min(1, progress / WARM_UP) * (1 + math.cos(math.pi * progress)) / 2

    def build(self, weights: Sequence[nn.Parameter]) -> torch.optim.Optimizer:
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights if weight.ndim > 1]},
            {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0},
        ]
        if self.optimiser == "adamw":
            return torch.optim.AdamW(groups, weight_decay=self.decay, fused=True)
        kind = torch.optim.SGD if self.optimiser == "sgd" else torch.optim.RMSprop
        return kind(groups, momentum=self.momentum, weight_decay=self.decay)
