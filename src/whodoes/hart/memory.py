"""State estimation for solved filters. It is not in the paper.

The state is the two filters, the target's first appearance and a running mean of its recent ones.
The centre filter finds the target, and comparing it with both templates fits the box.
"""

import torch
from torch import Tensor, nn

from whodoes.hart.appearance import SolvedDorsal, Ventral, offsets
from whodoes.hart.glimpse import attend, cell_centres
from whodoes.hart.ridge import Correlation
from whodoes.hart.settings import COARSE_STRIDE, HARTSettings
from whodoes.hart.state import Estimate, Seen, corners

# A template's side in cells and in box sizes, and how many cells away a match is looked for.
TEMPLATE_SIDE = 12
TEMPLATE_CONTEXT = 1.5
REACH = 2
MATCH_SHARPNESS = 12


def _centre(box: Tensor) -> Tensor:
    return (box[:, :2] + box[:, 2:]) / 2


def template(features: Tensor, box: Tensor) -> Tensor:
    """A glimpse of a feature map around a box."""
    cells = cell_centres(features.shape[2], box).expand(box.shape[0], -1)
    window = corners(_centre(box), (box[:, 2:] - box[:, :2]) * TEMPLATE_CONTEXT)
    return attend(features, cells, cells, window, cell_centres(TEMPLATE_SIDE, box))


def locate(logits: Tensor, pull: Tensor) -> tuple[Tensor, Tensor]:
    """The best centre, to a fraction of a cell, and how high it and its best rival stand.

    A logit loses `pull` times its squared distance from the middle, in widths of the map.
    """
    side = logits.shape[1]
    across, down = offsets(torch.full_like(logits[:, 0, :2], 0.5), side)
    best = (logits - pull[:, :, None] * (across * across + down * down)).flatten(1).argmax(1)
    peak = (torch.stack([best % side, best // side], 1) + 0.5) / side
    across, down = offsets(peak, side)
    apart = (torch.maximum(across.abs(), down.abs()) * side).flatten(1)
    near, far = (
        torch.where(chosen, logits.flatten(1), -30) for chosen in (apart < 1.5, apart > 2.5)
    )
    shares = near.softmax(1).reshape(logits.shape)
    centre = peak + torch.stack([(shares * gap).sum((1, 2)) for gap in (across, down)], 1)
    return centre, torch.stack([near.amax(1), near.logsumexp(1), far.amax(1)], 1) / 4


class BoxFitter(nn.Module):
    """Reads where each part of the templates has gone: four box changes, and the presence."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        matches = (2 * REACH + 1) ** 2 + 3
        self.convolutions = nn.Sequential(
            nn.Conv2d(2 * matches + 1 + settings.ventral_channels, 48, 1),
            nn.ReLU(),
            nn.Conv2d(48, 48, 3, 1, 1),
            nn.ReLU(),
            nn.Conv2d(48, 32, 3, 2, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * (TEMPLATE_SIDE // 2) ** 2, settings.hidden),
            nn.ReLU(),
        )
        for layer in self.convolutions:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
        self.box = nn.Linear(settings.hidden, 4)
        self.presence = nn.Sequential(
            nn.Linear(settings.hidden + 5, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    @staticmethod
    def matches(now: Tensor, then: Tensor) -> Tensor:
        """For each cell: its likeness to nearby cells of `then`, the best, and the mean shift."""
        side = TEMPLATE_SIDE
        cells, steps = (
            torch.arange(*span, device=now.device) for span in ([side], [-REACH, REACH + 1])
        )
        near = (steps[:, None] + cells).clamp(0, side - 1)
        chosen = (near[:, None, :, None] * side + near[None, :, None, :]).flatten(2) * side**2
        chosen = chosen + torch.arange(side**2, device=now.device)
        table = then.flatten(2).transpose(1, 2) @ now.flatten(2)
        likeness = table.flatten(1).gather(1, chosen.flatten().expand(table.shape[0], -1))
        likeness = torch.unflatten(likeness, 1, (-1, side**2))
        shifts = torch.stack([steps.repeat(len(steps)), steps.repeat_interleave(len(steps))])
        flow = shifts.to(now.dtype) @ (likeness * MATCH_SHARPNESS).softmax(1)
        found = torch.cat([likeness.amax(1, keepdim=True), flow, likeness - 0.3], 1)
        return torch.unflatten(found, 2, (side, side))

    def forward(self, now: Tensor, templates: list[Tensor], peaks: Tensor) -> tuple[Tensor, Tensor]:
        """`now` holds the ventral features and, last, the mask."""
        matches = [self.matches(now[:, :-1], then) for then in templates]
        hidden = self.convolutions(torch.cat([*matches, now], 1))
        alike = [3 * one[:, :1, 2:-2, 2:-2].mean((2, 3)) - 1.5 for one in matches]
        presence = self.presence(torch.cat([0.3 * hidden, peaks, *alike], 1))[:, 0]
        return 0.5 * (0.2 * self.box(hidden)).tanh(), 3 * presence


class MemoryEstimator(nn.Module):
    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.settings = settings
        self.ventral = Ventral(settings)
        self.dorsal = SolvedDorsal(settings)
        self.fitter = BoxFitter(settings)
        self.sizes = self.dorsal.sizes + [settings.ventral_channels * TEMPLATE_SIDE**2] * 2

    def start(self, seen: Seen) -> Tensor:
        nu = self.ventral(seen.fine, seen.coarse)
        middle = torch.full_like(nu[:, 0, 0, :2], 0.5)
        box = corners(middle, 2 * middle / self.settings.context)
        blank = [torch.zeros_like(features[:, 0]) for features in (seen.coarse, seen.fine)]
        readers = self.dorsal.readers(seen.fine, seen.coarse, nu)
        filters = self.dorsal.changes(readers, blank, box, self.settings.first_iterations)
        first = template(nu, box).flatten(1)
        return torch.cat([*filters, first, first], 1)

    def _look(self, seen: Seen, state: Tensor) -> tuple[Tensor, list[Correlation], list[Tensor]]:
        nu = self.ventral(seen.fine, seen.coarse)
        readers = self.dorsal.readers(seen.fine, seen.coarse, nu)
        filters = torch.split(state, self.sizes, 1)
        responses = [
            torch.unflatten(readers[at](filters[at]), 1, features.shape[2:])
            for at, features in enumerate((seen.coarse, seen.fine))
        ]
        return nu, readers, responses

    def search(self, seen: Seen, state: Tensor) -> Tensor:
        """The centre's logits over a glimpse of any size."""
        logits: Tensor = self.dorsal(*self._look(seen, state)[2])[0]
        return logits

    def step(
        self, seen: Seen, state: Tensor, rates: Tensor, pull: Tensor, taught: Tensor | None = None
    ) -> Estimate:
        """`rates`, as (batch, 2), say how far the filters and the recent template follow.

        They learn the estimated box, or in training the `taught` one. `pull` is what a place loses
        at one box size from the attention's middle.
        """
        nu, readers, responses = self._look(seen, state)
        *filters, first, recent = torch.split(state, self.sizes, 1)
        logits, mask = self.dorsal(*responses)
        context = self.settings.context_of(logits.shape[1] * COARSE_STRIDE)
        centre, peaks = locate(logits, pull * context**2)
        size = torch.full_like(centre, 1 / context)
        now = template(torch.cat([nu, mask.sigmoid()[:, None]], 1), corners(centre.detach(), size))
        shape = (-1, TEMPLATE_SIDE, TEMPLATE_SIDE)
        moved, presence = self.fitter(
            now, [torch.unflatten(one, 1, shape) for one in (first, recent)], peaks
        )
        box = corners(centre.detach() + moved[:, :2] * size, size * moved[:, 2:].exp())

        learned = box if taught is None else taught
        changes = self.dorsal.changes(readers, responses, learned, self.settings.iterations)
        filters = [
            old + rates[:, :1] * change for old, change in zip(filters, changes, strict=True)
        ]
        recent = recent + rates[:, 1:] * (template(nu, learned).flatten(1) - recent)
        attention = corners(_centre(box), (box[:, 2:] - box[:, :2]) * self.settings.context)
        return Estimate(
            box,
            attention,
            presence,
            4 * peaks[:, 0],
            mask,
            torch.cat([*filters, first, recent], 1),
            logits,
        )
