"""Layers that DETR and SigLIP share."""

from torch import Tensor, nn
from torch.nn import functional


class Dense(nn.Linear):
    """A linear layer that exports as one Gemm whatever the input's rank, so it can be quantised."""

    def forward(self, tokens: Tensor) -> Tensor:
        rows = functional.linear(tokens.reshape(-1, self.in_features), self.weight, self.bias)
        return rows.reshape(*tokens.shape[:-1], self.out_features)


class Attention(nn.Module):
    """Multi-head attention over (batch, tokens, width)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj = Dense(width, width)
        self.k_proj = Dense(width, width)
        self.v_proj = Dense(width, width)
        self.out_proj = Dense(width, width)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        queries, keys, values = (
            projected.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for projected in (self.q_proj(queries), self.k_proj(keys), self.v_proj(values))
        )
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        output: Tensor = self.out_proj(attended.transpose(1, 2).flatten(2))
        return output
