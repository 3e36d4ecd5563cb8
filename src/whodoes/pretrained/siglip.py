"""SigLIP 2's base towers (Tschannen et al.), for inference."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes.pretrained.layers import Attention, Dense

WIDTH = 768
HEADS = 12
PATCH = 16
GRID = 14
EPSILON = 1e-6


class Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1 = Dense(WIDTH, 4 * WIDTH)
        self.fc2 = Dense(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        output: Tensor = self.fc2(functional.gelu(self.fc1(tokens), approximate="tanh"))
        return output


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm1 = nn.LayerNorm(WIDTH, EPSILON)
        self.self_attn = Attention(WIDTH, HEADS)
        self.layer_norm2 = nn.LayerNorm(WIDTH, EPSILON)
        self.mlp = Mlp()

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.layer_norm1(tokens)
        tokens = tokens + self.self_attn(normal, normal, normal)
        output: Tensor = tokens + self.mlp(self.layer_norm2(tokens))
        return output


class ImageTower(nn.Module):
    """Pictures as uint8 (batch, 224, 224, 3) to tokens as (batch, 14, 14, WIDTH)."""

    def __init__(self) -> None:
        super().__init__()
        self.patch_embedding = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.position_embedding = nn.Embedding(GRID * GRID, WIDTH)
        self.layers = nn.Sequential(*(Layer() for _ in range(12)))
        self.post_layernorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, pictures: Tensor) -> Tensor:
        patches = self.patch_embedding(pictures.permute(0, 3, 1, 2).float() / 127.5 - 1)
        tokens = patches.flatten(2).transpose(1, 2) + self.position_embedding.weight
        grid: Tensor = self.post_layernorm(self.layers(tokens)).unflatten(1, (GRID, GRID))
        return grid


class PoolingHead(nn.Module):
    """SigLIP's attention pooling, once per region, into the space that phrases live in.

    Takes one picture's tokens (cells, WIDTH) and each region's share of each cell (regions, cells).
    A region that covers everything gives SigLIP's own image embedding.
    """

    def __init__(self) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.attention = Attention(WIDTH, HEADS)
        self.layernorm = nn.LayerNorm(WIDTH, EPSILON)
        self.mlp = Mlp()

    def forward(self, tokens: Tensor, coverage: Tensor) -> Tensor:
        attention, size = self.attention, WIDTH // HEADS
        query = attention.q_proj(self.probe).reshape(HEADS, 1, size) / size**0.5
        # One fixed query: folding it into the key weights spares a whole projection.
        key_weights = (query @ attention.k_proj.weight.reshape(HEADS, size, WIDTH))[:, 0]
        logits = (key_weights @ tokens.T)[:, None] + (coverage + 1e-9).log()
        values = attention.v_proj(tokens).reshape(-1, HEADS, size).transpose(0, 1)
        pooled = attention.out_proj((logits.softmax(2) @ values).transpose(0, 1).flatten(1))
        return functional.normalize(pooled + self.mlp(self.layernorm(pooled)), dim=1)


class TextTower(nn.Module):
    """Looked-up token vectors (batch, 64, WIDTH) to unit phrase vectors (batch, WIDTH).

    The table of token vectors, 786 MB, stays in the checkpoint: callers read the rows they need.
    """

    def __init__(self) -> None:
        super().__init__()
        self.position_embedding = nn.Embedding(64, WIDTH)
        self.layers = nn.Sequential(*(Layer() for _ in range(12)))
        self.final_layer_norm = nn.LayerNorm(WIDTH, EPSILON)
        self.head = Dense(WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        last = self.layers(tokens + self.position_embedding.weight)[:, -1]
        return functional.normalize(self.head(self.final_layer_norm(last)), dim=1)
