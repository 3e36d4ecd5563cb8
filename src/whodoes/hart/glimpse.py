"""Spatial attention: the Gaussian glimpse."""

import torch
from torch import Tensor, nn

# In strides of the glimpse or of its source, whichever is longer.
SIGMA = 0.45
# Keeps far weights clear of denormal numbers, which are a hundred times slower to multiply.
LOWEST_EXPONENT = -30.0


def cell_centres(count: int, like: Tensor) -> Tensor:
    """Along one side, as shares of it."""
    return (torch.arange(count, dtype=like.dtype, device=like.device) + 0.5) / count


def gaussian_rows(source: Tensor, low: Tensor, high: Tensor, places: Tensor) -> Tensor:
    """A^x or A^y, with a Gaussian in each row: (batch, places, source).

    `source` holds the positions of the samples, and `places` are shares of the way from `low` to
    `high`, which are (batch, 1).
    """
    spacing = (source[:, -1:] - source[:, :1]) / (torch.ones_like(source).sum(1, keepdim=True) - 1)
    sigma = SIGMA * torch.maximum((high - low) * (places[1] - places[0]), spacing)
    wanted = (low + (high - low) * places - source[:, :1]) / sigma
    gaps = wanted[:, :, None] - ((source - source[:, :1]) / sigma)[:, None]
    return (gaps * gaps * -0.5).clamp_min(LOWEST_EXPONENT).softmax(2)


def attend(planes: Tensor, xs: Tensor, ys: Tensor, attention: Tensor, places: Tensor) -> Tensor:
    """g = A^y x (A^x)^T, for (batch, channels, rows, columns) sampled at `xs` and `ys`."""
    left, top, right, bottom = attention.split(1, 1)  # type: ignore[no-untyped-call]
    across = gaussian_rows(xs, left, right, places).transpose(1, 2)
    down = gaussian_rows(ys, top, bottom, places)
    return down[:, None] @ planes @ across[:, None]


class Glimpse(nn.Module):
    """Crops as uint8 (batch, rows, columns, 3) to glimpses as (batch, places, places, 3)."""

    def forward(
        self, crops: Tensor, xs: Tensor, ys: Tensor, attention: Tensor, places: Tensor
    ) -> Tensor:
        planes = crops.permute(0, 3, 1, 2).float()
        return attend(planes, xs, ys, attention, places).permute(0, 2, 3, 1)
