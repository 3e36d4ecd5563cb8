"""DETR-R50 (Carion et al.), for inference."""

import math

import torch
from torch import Tensor, nn

from whodoes.pretrained.layers import Attention, Dense
from whodoes.pretrained.resnet import ResNet

WIDTH = 256
HEADS = 8
LAYERS = 6


def sine_positions(rows: int, columns: int) -> Tensor:
    """DETR's position code for each cell of a grid: (rows * columns, WIDTH)."""
    rates = torch.tensor([10000 ** (-step / (WIDTH // 4)) for step in range(WIDTH // 4)])

    def code(count: int) -> Tensor:
        steps = torch.arange(1, count + 1, dtype=torch.float32)
        angles = (steps * (2 * math.pi) / steps[-1])[:, None] * rates
        return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)

    down = code(rows)[:, None].expand(-1, columns, -1)
    across = code(columns)[None].expand(rows, -1, -1)
    return torch.cat([down, across], 2).flatten(0, 1)


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = Attention(WIDTH, HEADS)
        self.self_attn_layer_norm = nn.LayerNorm(WIDTH)
        self.fc1 = Dense(WIDTH, 2048)
        self.fc2 = Dense(2048, WIDTH)
        self.final_layer_norm = nn.LayerNorm(WIDTH)

    def mix(self, tokens: Tensor, positions: Tensor) -> Tensor:
        placed = tokens + positions
        mixed: Tensor = self.self_attn_layer_norm(tokens + self.self_attn(placed, placed, tokens))
        return mixed

    def feed_forward(self, tokens: Tensor) -> Tensor:
        output: Tensor = self.final_layer_norm(tokens + self.fc2(self.fc1(tokens).relu()))
        return output


class DecoderLayer(EncoderLayer):
    def __init__(self) -> None:
        super().__init__()
        self.encoder_attn = Attention(WIDTH, HEADS)
        self.encoder_attn_layer_norm = nn.LayerNorm(WIDTH)

    def read(self, tokens: Tensor, positions: Tensor, keys: Tensor, memory: Tensor) -> Tensor:
        found = self.encoder_attn(tokens + positions, keys, memory)
        output: Tensor = self.encoder_attn_layer_norm(tokens + found)
        return output


class Detr(nn.Module):
    """Pictures as uint8 (batch, height, width, 3) to class probabilities, boxes and features.

    Boxes are centre and size as shares of the picture. The features, channels last at stride 32,
    are the encoder's output beside the backbone's.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet((3, 4, 6, 3), bottleneck=True)
        self.input_projection = nn.Conv2d(2048, WIDTH, 1)
        self.query_position_embeddings = nn.Embedding(100, WIDTH)
        self.encoder = [EncoderLayer() for _ in range(LAYERS)]
        self.decoder = [DecoderLayer() for _ in range(LAYERS)]
        self.encoder_layers = nn.ModuleList(self.encoder)
        self.decoder_layers = nn.ModuleList(self.decoder)
        self.decoder_layernorm = nn.LayerNorm(WIDTH)
        self.class_labels_classifier = Dense(WIDTH, 92)
        self.box_layers = nn.ModuleList([Dense(WIDTH, WIDTH), Dense(WIDTH, WIDTH), Dense(WIDTH, 4)])

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        appearance = self.backbone(pictures.float())[-1]
        batch, _, rows, columns = appearance.shape
        memory = self.input_projection(appearance).flatten(2).transpose(1, 2)
        positions = sine_positions(rows, columns)
        for encoder in self.encoder:
            memory = encoder.feed_forward(encoder.mix(memory, positions))

        keys = memory + positions
        queries = self.query_position_embeddings.weight.expand(batch, -1, -1)
        tokens = torch.zeros_like(queries)
        for decoder in self.decoder:
            tokens = decoder.mix(tokens, queries)
            tokens = decoder.feed_forward(decoder.read(tokens, queries, keys, memory))
        tokens = self.decoder_layernorm(tokens)

        first, second, last = self.box_layers
        boxes = last(second(first(tokens).relu()).relu()).sigmoid()
        grids = [memory.unflatten(1, (rows, columns)), appearance.permute(0, 2, 3, 1)]
        return self.class_labels_classifier(tokens).softmax(2), boxes, torch.cat(grids, 3)
