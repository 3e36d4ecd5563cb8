"""Section 3.3: each pair's guided query searches the feature map."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.guidance import guide
from whodoes.gtnet.settings import GTNetSettings


class TXLayer(nn.Module):
    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.heads = settings.tx_heads
        # How much each head prefers the person's cells and the object's. Keys hold no position,
        # so without this two people who look alike would attend to the same places.
        starts = torch.tensor([[4.0, 0.0], [0.0, 4.0], [3.0, 3.0], [1.0, 1.0]])
        self.focus = nn.Parameter(starts.repeat(self.heads, 1)[: self.heads].clone())
        self.first_norm = nn.LayerNorm(settings.width)
        self.fc_c = nn.Sequential(
            nn.Linear(settings.width, settings.width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.width, settings.width),
        )
        self.second_norm = nn.LayerNorm(settings.width)

    def forward(
        self, f_gq: Tensor, keys: Tensor, values: Tensor, covered: Tensor, inside: Tensor
    ) -> tuple[Tensor, Tensor]:
        """f_C, and the attention as (batch, heads, pairs, cells).

        `covered` is (batch, 2, pairs, cells), for the person and the object.
        """
        queries, keys, values = (
            torch.unflatten(part, 2, (self.heads, -1)).transpose(1, 2)
            for part in (f_gq, keys, values)
        )
        logits = (queries / queries.shape[3] ** 0.5) @ keys.transpose(2, 3)
        prior = (self.focus @ covered.flatten(2)).reshape(logits.shape)
        attention = (logits + prior + 1e4 * (inside[:, None, None] - 1)).softmax(3)  # Equation 6.
        f_c = (attention @ values).transpose(1, 2).flatten(2)  # Equation 7.
        f_c = self.first_norm(f_c + f_gq)  # Equation 8.
        return self.second_norm(f_c + self.fc_c(f_c)), attention  # Equation 9.


class TXStack(nn.Module):
    """The layers share their keys and values, and each one's query is guided afresh."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.conv_k = nn.Linear(settings.components, settings.width)  # Equation 4.
        self.conv_v = nn.Linear(settings.components, settings.width)  # Equation 5.
        self.layers = nn.ModuleList(TXLayer(settings) for _ in range(settings.tx_layers))

    def forward(
        self, f_q: Tensor, f_s: Tensor, f_w: Tensor, cells: Tensor, covered: Tensor, inside: Tensor
    ) -> tuple[Tensor, Tensor]:
        """f_C, and the last layer's attention, averaged over its heads."""
        keys, values = self.conv_k(cells), self.conv_v(cells)
        f_c = f_q
        for layer in self.layers:
            f_c, attention = layer(guide(f_c, f_s, f_w), keys, values, covered, inside)
        return f_c, attention.mean(1)
