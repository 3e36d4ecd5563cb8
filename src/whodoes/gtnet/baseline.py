"""Section 3.1: visual features of the person, the object and the whole picture."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes.gtnet.pairs import PairLinear
from whodoes.gtnet.settings import GTNetSettings
from whodoes.pretrained.sizes import BACKBONE_SIDE, BACKBONE_STRIDE


def weighted_mean(weights: Tensor, cells: Tensor) -> Tensor:
    """(batch, regions, cells) over (batch, cells, channels). An empty region gives zeros."""
    return (weights / weights.sum(2, keepdim=True).clamp_min(1e-6)) @ cells


def max_pool(bins: Tensor, cells: Tensor, reach: int) -> Tensor:
    """The same with the maximum, for regions that touch at most `reach` by `reach` cells."""
    shares, places = functional.pad(bins, (0, reach**2)).topk(reach**2)
    filled = shares[..., :1] > 0
    places = torch.where(shares > 0, places, places[..., :1]) * filled
    # Whole rows of one table are copied several times faster than `take` gathers them.
    starts = torch.arange(cells.shape[0], device=cells.device) * cells.shape[1]
    places, table = (places + starts[:, None, None]).permute(2, 0, 1), cells.flatten(0, 1)
    pooled = functional.embedding(places[0], table)
    # In parts, since all the touched cells at once would take gigabytes.
    for part in places.chunk(reach):
        pooled = torch.maximum(pooled, functional.embedding(part, table).amax(0))
    return pooled * filled


class ResidualBlock(nn.Module):
    """The paper's RRG after its pooling: three 1x1 convolutions, then the average over the bins."""

    def __init__(self, _: int, settings: GTNetSettings) -> None:
        super().__init__()
        widths = settings.components, settings.width, settings.width, settings.components
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(widths):
            layers += nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()
        self.block = nn.Sequential(*layers[:-1])

    def forward(self, pooled: Tensor) -> Tensor:
        rows = pooled.flatten(0, 2)
        # The null object and a batch's padding are zeros, and must not enter the statistics.
        real = rows.abs().amax(1) > 0
        if self.training:
            change = self.block(rows[real]).to(rows.dtype)
            changes = torch.zeros_like(rows).index_put((real,), change)
        else:
            changes = self.block(rows) * real[:, None]
        encoded: Tensor = (rows + changes).relu().reshape(pooled.shape).mean(2)
        return encoded


class RegionEncoder(nn.Module):
    """A lighter RRG, without batch statistics.

    Each bin has its own learned offset, so that the average still tells head from feet.
    """

    def __init__(self, bins: int, settings: GTNetSettings) -> None:
        super().__init__()
        self.places = nn.Embedding(bins, settings.components)
        nn.init.normal_(self.places.weight, std=0.5)
        self.block = nn.Sequential(
            nn.Linear(settings.components, settings.width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.width, settings.components),
        )

    def forward(self, pooled: Tensor) -> Tensor:
        encoded: Tensor = (pooled + self.block(pooled + self.places.weight)).mean(2)
        return encoded


class Baseline(nn.Module):
    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.settings = settings
        encoder = ResidualBlock if settings.published else RegionEncoder
        self.person = encoder(settings.roi_size**2, settings)
        self.object = encoder(settings.roi_size**2, settings)
        self.context = encoder(1, settings)
        self.fc_b = PairLinear(settings.components, settings.width)
        self.fc_b_context = nn.Linear(settings.components, settings.width, bias=False)

    def regions(self, cells: Tensor, bins: Tensor, inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """f_H and f_O for each box, and f_G."""
        if self.settings.published:
            reach = math.ceil(BACKBONE_SIDE / BACKBONE_STRIDE / self.settings.roi_size) + 1
            pooled, whole = max_pool(bins.flatten(1, 2), cells, reach), cells[:, None]
        else:
            pooled = weighted_mean(bins.flatten(1, 2), cells)
            whole = weighted_mean(inside[:, None], cells)[:, None]
        pooled = torch.unflatten(pooled, 1, (-1, bins.shape[2]))
        return self.person(pooled), self.object(pooled), self.context(whole)

    def forward(self, f_h: Tensor, f_o: Tensor, f_g: Tensor, pairs: Tensor) -> Tensor:
        """Equation 1: f_B."""
        f_b: Tensor = self.fc_b(f_h, f_o, pairs) + self.fc_b_context(f_g)
        return f_b.relu()
