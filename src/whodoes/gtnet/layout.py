"""The pixel-free branch: what the boxes and labels alone say. It is not in the paper."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.inference import VerbClassifier
from whodoes.gtnet.pairs import rival_maxima
from whodoes.gtnet.settings import GTNetSettings


class ContextLayer(nn.Module):
    """Each pair hears from the other pairs of its person and of its object."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.width)
        self.message = nn.Linear(settings.width, settings.width // 2)
        self.update = nn.Sequential(
            nn.Linear(2 * settings.width, settings.width),
            nn.GELU(),
            nn.Dropout(settings.layout_dropout),
            nn.Linear(settings.width, settings.width),
        )

    def forward(self, state: Tensor, pairs: Tensor, boxes: int) -> Tensor:
        normal = self.norm(state)
        heard = rival_maxima(self.message(normal), pairs, boxes)
        updated: Tensor = state + self.update(torch.cat([normal, *heard], 2))
        return updated


class Layout(nn.Module):
    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.join = nn.Sequential(nn.Linear(2 * settings.width, settings.width), nn.GELU())
        self.layers = nn.ModuleList(ContextLayer(settings) for _ in range(settings.layout_layers))
        self.norm = nn.LayerNorm(settings.width)
        self.verbs = VerbClassifier(settings.width, settings, settings.width // 2)
        self.proposal = nn.Linear(settings.width, 1)

    def forward(
        self, f_s: Tensor, f_w: Tensor, verbs: Tensor, pairs: Tensor, boxes: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Logits to add to those of equations 11 and 12, and the features behind them."""
        state = self.join(torch.cat([f_s * f_w, f_w - 1], 2))
        for layer in self.layers:
            state = layer(state, pairs, boxes)
        state = self.norm(state)
        return self.verbs(state, verbs) - 2, self.proposal(state), state
