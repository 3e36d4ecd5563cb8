"""Appearance attention: the ventral stream, and the dorsal stream with its dynamic filters."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes.hart.glimpse import cell_centres
from whodoes.hart.ridge import Correlation, ridge_step
from whodoes.hart.settings import COARSE_CHANNELS, COARSE_STRIDE, FINE_CHANNELS, HARTSettings

CENTRE_KERNEL = 5
# The wanted response's spread, in box sizes.
CENTRE_SIGMA = 0.2


def patches(features: Tensor, size: int) -> Tensor:
    """Each cell's neighbourhood as a row: (batch, cells, size * size * channels).

    With these, every member of a batch can be convolved with its own filter.
    """
    rows, columns = features.shape[2:]
    padded = functional.pad(features, [size // 2] * 4).flatten(2).transpose(1, 2)

    def places(down: int, across: int) -> Tensor:
        starts = torch.arange(down, device=features.device) * (columns + size - 1)
        return (starts[:, None] + torch.arange(across, device=features.device)).flatten()

    chosen = (places(rows, columns)[:, None] + places(size, size)).flatten()
    return padded.index_select(1, chosen).reshape(-1, rows * columns, size**2 * padded.shape[2])


def box_mask(boxes: Tensor, side: int) -> Tensor:
    """The paper's tau: the share of each of side x side cells that the box covers."""
    edges = torch.arange(side, dtype=boxes.dtype, device=boxes.device)
    low, high = boxes[:, :2, None] * side, boxes[:, 2:, None] * side
    covered = (torch.minimum(high, edges + 1) - torch.maximum(low, edges)).clamp_min(0)
    return covered[:, 1, :, None] * covered[:, 0, None, :]


def offsets(points: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """From (batch, 2) points to the cells' centres, across and down, to broadcast over a map."""
    gaps = cell_centres(side, points) - points[:, :, None]
    return gaps[:, 0, None, :], gaps[:, 1, :, None]


class Ventral(nn.Module):
    """The appearance features, nu, at V1's fine stride."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.fine = nn.Conv2d(FINE_CHANNELS, settings.ventral_channels, 1, bias=False)
        self.norm = nn.BatchNorm2d(settings.ventral_channels)
        self.matching = settings.filters == "solved"
        if self.matching:
            self.coarse = nn.Conv2d(COARSE_CHANNELS, settings.ventral_channels, 1, bias=False)
        else:
            self.dropout = nn.Dropout(settings.dropout)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        if not self.matching:
            return functional.elu(self.norm(self.dropout(self.fine(fine))))
        wide = functional.interpolate(self.coarse(coarse), scale_factor=2.0, mode="bilinear")
        return functional.normalize(self.norm(self.fine(fine) + wide))


class PredictedDorsal(nn.Module):
    """The paper's: an MLP turns alpha into the filters Psi of two convolutions."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.channels = channels = settings.dorsal_channels
        self.sizes = [FINE_CHANNELS * channels, channels, 9 * channels * channels, channels]
        self.predict = nn.Sequential(
            nn.Linear(settings.hidden, settings.hidden),
            nn.ELU(),
            nn.Linear(settings.hidden, sum(self.sizes)),
        )
        self.norm = nn.BatchNorm2d(FINE_CHANNELS, affine=False)
        self.static = nn.Conv2d(channels, 1, 1)

    def forward(self, fine: Tensor, psi: Tensor) -> Tensor:
        """The logits of the foreground mask s, as (batch, rows, columns)."""
        filters = torch.split(psi, self.sizes, 1)
        features = self.norm(fine)
        for size, kernel, bias in zip((1, 3), filters[::2], filters[1::2], strict=True):
            mixed = patches(features, size) @ torch.unflatten(kernel, 1, (-1, self.channels))
            mixed = functional.elu(mixed + bias[:, None]).transpose(1, 2)
            features = torch.unflatten(mixed, 2, fine.shape[2:])
        logits: Tensor = self.static(features)[:, 0]
        return logits


class SolvedDorsal(nn.Module):
    """Two filters fitted to the target itself: one marks its centre, one its foreground."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.settings, channels = settings, settings.dorsal_channels
        self.sizes = [CENTRE_KERNEL**2 * channels, settings.ventral_channels]
        self.fine = nn.Conv2d(FINE_CHANNELS, channels, 2, 2, bias=False)
        self.coarse = nn.Conv2d(COARSE_CHANNELS, channels, 1, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        self.refine = nn.Conv2d(channels, channels, 3, 1, 1)
        self.log_stiffness = nn.Parameter(torch.tensor([1.5, 1.5]))
        self.log_gains = nn.Parameter(torch.tensor([2.7, 2.0]))
        self.mask_bias = nn.Parameter(torch.tensor([-0.3]))
        self.gather = nn.Conv2d(1, 1, 10, 2, 4, bias=False)
        nn.init.zeros_(self.gather.weight)

    def readers(self, fine: Tensor, coarse: Tensor, nu: Tensor) -> list[Correlation]:
        """What each filter reads."""
        features = self.fine(fine) + self.coarse(coarse)
        features = functional.normalize(self.norm(features + self.refine(features.relu())))
        return [Correlation(features, CENTRE_KERNEL), Correlation(nu, 1)]

    def forward(self, centres: Tensor, foreground: Tensor) -> tuple[Tensor, Tensor]:
        """From both filters' responses as maps, the logits of the centre and of the mask."""
        gains = self.log_gains.exp()
        mask = (foreground + self.mask_bias) * gains[1]
        return centres * gains[0] + self.gather(mask.sigmoid()[:, None])[:, 0], mask

    def changes(
        self, readers: list[Correlation], responses: list[Tensor], box: Tensor, iterations: int
    ) -> list[Tensor]:
        """What each filter lacks, given that the target is in `box`."""
        side = responses[0].shape[1]
        context = self.settings.context_of(side * COARSE_STRIDE)
        across, down = offsets((box[:, :2] + box[:, 2:]) / 2, side)
        peak = (across * across + down * down) * (-0.5 * (context / CENTRE_SIGMA) ** 2)
        wanted = peak.clamp_min(-20).exp(), box_mask(box, 2 * side)
        # Background that already responds below zero is no error.
        errors = (
            (goal - torch.where(goal < 0.05, response.relu(), response)).flatten(1)
            for goal, response in zip(wanted, responses, strict=True)
        )
        return [
            ridge_step(readers[at], error, self.log_stiffness[at].exp(), iterations)
            for at, error in enumerate(errors)
        ]
