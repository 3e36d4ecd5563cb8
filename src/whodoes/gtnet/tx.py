"""Section 3.3: each pair's guided query searches the feature map."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.guidance import Guide
from whodoes.gtnet.settings import GTNetSettings


class TXLayer(nn.Module):
    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.heads, width = settings.tx_heads, settings.key_width or settings.width
        resized = width != settings.width
        self.narrow = nn.Linear(settings.width, width) if resized else nn.Identity()
        self.widen = nn.Linear(width, settings.width) if resized else nn.Identity()
        # How much each head prefers the person's cells and the object's. Keys hold no position,
        # so without this two people who look alike would attend to the same places.
        starts = torch.tensor([[4.0, 0.0], [0.0, 4.0], [3.0, 3.0], [1.0, 1.0]])
        starts = starts.repeat(self.heads, 1)[: self.heads].clone()
        self.focus = None if settings.published else nn.Parameter(starts)
        self.first_norm = nn.LayerNorm(width)
        self.fc_c = nn.Sequential(
            nn.Linear(width, settings.tx_hidden or width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.tx_hidden or width, width),
        )
        self.second_norm = nn.LayerNorm(width)

    def forward(
        self, f_gq: Tensor, keys: Tensor, values: Tensor, covered: Tensor, inside: Tensor
    ) -> tuple[Tensor, Tensor]:
        """f_C, and the attention as (batch, heads, pairs, cells).

        `covered` is (batch, 2, pairs, cells), for the person and the object.
        """
        f_gq = self.narrow(f_gq)
        queries, keys, values = (
            torch.unflatten(part, 2, (self.heads, -1)).transpose(1, 2)
            for part in (f_gq, keys, values)
        )
        logits = (queries / queries.shape[3] ** 0.5) @ keys.transpose(2, 3)
        if self.focus is not None:
            logits = logits + (self.focus @ covered.flatten(2)).reshape(logits.shape)
        attention = (logits + 1e4 * (inside[:, None, None] - 1)).softmax(3)  # Equation 6.
        f_c = (attention @ values).transpose(1, 2).flatten(2)  # Equation 7.
        f_c = self.first_norm(f_c + f_gq)  # Equation 8.
        return self.widen(self.second_norm(f_c + self.fc_c(f_c))), attention  # Equation 9.


class TXStack(nn.Module):
    """The layers share their keys and values, and each one's query is guided afresh."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        width = settings.key_width or settings.width
        self.conv_k = nn.Linear(settings.components, width)  # Equation 4.
        self.conv_v = nn.Linear(settings.components, width)  # Equation 5.
        self.layers = nn.ModuleList(TXLayer(settings) for _ in range(settings.tx_layers))
        self.guide = Guide(settings)

    def forward(
        self, f_q: Tensor, f_s: Tensor, f_w: Tensor, cells: Tensor, covered: Tensor, inside: Tensor
    ) -> tuple[Tensor, Tensor]:
        """f_C, and the last layer's attention, averaged over its heads."""
        if not self.layers:
            return torch.zeros_like(f_q), torch.zeros_like(covered[:, 0]).softmax(2)
        keys, values = self.conv_k(cells), self.conv_v(cells)
        f_c = f_q
        for layer in self.layers:
            f_c, attention = layer(self.guide(f_c, f_s, f_w), keys, values, covered, inside)
        return f_c, attention.mean(1)
