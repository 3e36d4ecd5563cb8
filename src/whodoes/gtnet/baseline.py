"""Section 3.1: visual features of the person, the object and the whole picture."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.pairs import PairLinear
from whodoes.gtnet.settings import GTNetSettings


def weighted_mean(weights: Tensor, cells: Tensor) -> Tensor:
    """(batch, regions, cells) over (batch, cells, channels). An empty region gives zeros."""
    return (weights / weights.sum(2, keepdim=True).clamp_min(1e-6)) @ cells


class RegionEncoder(nn.Module):
    """RRG after its pooling: a residual block on each bin, then the average over the bins.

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
        self.person = RegionEncoder(settings.roi_size**2, settings)
        self.object = RegionEncoder(settings.roi_size**2, settings)
        self.context = RegionEncoder(1, settings)
        self.fc_b = PairLinear(settings.components, settings.width)
        self.fc_b_context = nn.Linear(settings.components, settings.width, bias=False)

    def regions(self, cells: Tensor, bins: Tensor, inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """f_H and f_O for each box, and f_G."""
        pooled = torch.unflatten(weighted_mean(bins.flatten(1, 2), cells), 1, (-1, bins.shape[2]))
        whole = weighted_mean(inside[:, None], cells)[:, None]
        return self.person(pooled), self.object(pooled), self.context(whole)

    def forward(self, f_h: Tensor, f_o: Tensor, f_g: Tensor, pairs: Tensor) -> Tensor:
        """Equation 1: f_B."""
        f_b: Tensor = self.fc_b(f_h, f_o, pairs) + self.fc_b_context(f_g)
        return f_b.relu()
