"""State estimation as in the paper: an LSTM, and the attention and box updates.

Boxes are corners as shares of the current attention, so one network serves every frame size.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from whodoes.hart.appearance import PredictedDorsal, Ventral
from whodoes.hart.settings import FINE_STRIDE, HARTSettings

MASK_SUMMARY = 10
# As a logit.
CERTAIN = 20


class Seen(NamedTuple):
    """One glimpse: V1's two maps, and the attention as shares of the frame."""

    fine: Tensor
    coarse: Tensor
    place: Tensor


class Estimate(NamedTuple):
    """`presence`, the centre's `peak` and `mask` are logits.

    `detail` is for the losses: Psi, or the map of the centre's logits.
    """

    box: Tensor
    attention: Tensor
    presence: Tensor
    peak: Tensor
    mask: Tensor
    state: Tensor
    detail: Tensor


def corners(centre: Tensor, size: Tensor) -> Tensor:
    return torch.cat([centre - size / 2, centre + size / 2], 1)


def _mlp(inputs: int, hidden: int) -> nn.Sequential:
    last = nn.Linear(hidden, 4)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ELU(), last, nn.Tanh())


class LSTMEstimator(nn.Module):
    """The state is the LSTM's output, which is also alpha, beside its cell."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.settings = settings
        hidden, cells = settings.hidden, (settings.glimpse // FINE_STRIDE) ** 2
        self.ventral = Ventral(settings)
        self.dorsal = PredictedDorsal(settings) if settings.dorsal else None
        self.first = nn.Linear(cells * settings.ventral_channels, hidden)
        self.first_state = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(2))
        self.mix = nn.Sequential(nn.Linear(cells * settings.ventral_channels + 4, hidden), nn.ELU())
        self.lstm = nn.LSTMCell(hidden, hidden)
        self.summary = nn.Linear(cells, MASK_SUMMARY)
        self.move_attention = _mlp(hidden + MASK_SUMMARY, hidden)
        self.move_box = _mlp(hidden + MASK_SUMMARY, hidden)
        self.c = nn.Parameter(torch.full((4,), 0.3))
        self.attention_bias = nn.Parameter(torch.zeros(4))

    def start(self, seen: Seen) -> Tensor:
        states = self.lstm(self.first(self.ventral(seen.fine, seen.coarse).flatten(1)))
        return torch.cat([self.first_state[at](states[at]) for at in range(2)], 1)

    def step(self, seen: Seen, state: Tensor, *_: Tensor | None) -> Estimate:
        output, cell = state.chunk(2, 1)
        psi, mask = torch.zeros_like(output), torch.full_like(seen.fine[:, 0], CERTAIN)
        if self.dorsal is not None:
            psi = 0.3 * self.dorsal.predict(output)
            mask = self.dorsal(seen.fine, psi)
        attended = self.ventral(seen.fine, seen.coarse) * mask.sigmoid()[:, None]
        v = self.mix(torch.cat([attended.flatten(1), seen.place], 1))
        output, cell = self.lstm(v, (output, cell))
        read = torch.cat([output, self.summary(mask.sigmoid().flatten(1))], 1)
        moved = self.c.tanh() * self.move_attention(read)
        fitted = 0.25 * self.attention_bias.tanh() + 0.5 * self.move_box(read)
        return Estimate(
            corners(0.5 + fitted[:, :2], fitted[:, 2:].exp() / self.settings.context),
            corners(0.5 + moved[:, :2], moved[:, 2:].exp()),
            # HART never doubts.
            torch.full_like(output[:, 0], CERTAIN),
            torch.zeros_like(output[:, 0]),
            mask,
            self._zoneout(state, torch.cat([output, cell], 1)),
            psi,
        )

    def _zoneout(self, old: Tensor, new: Tensor) -> Tensor:
        rate = self.settings.zoneout
        kept = (torch.rand_like(old) < rate).to(old.dtype) if self.training else rate
        return new + kept * (old - new)
