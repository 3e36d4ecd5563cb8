"""ResNet stages. Batch norms are folded into the convolutions when a checkpoint is read."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_SPREAD = (58.395, 57.12, 57.375)


class Block(nn.Module):
    """A residual block: ResNet-50's bottleneck, or ResNet-18's two convolutions."""

    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = width * 4 if bottleneck else width
        if bottleneck:
            self.conv1 = nn.Conv2d(inputs, width, 1)
            self.conv2 = nn.Conv2d(width, width, 3, stride, 1)
        else:
            self.conv1 = nn.Conv2d(inputs, width, 3, stride, 1)
            self.conv2 = nn.Conv2d(width, width, 3, 1, 1)
        self.conv3 = nn.Conv2d(width, self.outputs, 1) if bottleneck else None
        reshapes = stride > 1 or inputs != self.outputs
        self.downsample = (
            nn.Sequential(nn.Conv2d(inputs, self.outputs, 1, stride)) if reshapes else nn.Identity()
        )

    def forward(self, features: Tensor) -> Tensor:
        residual = self.conv2(self.conv1(features).relu())
        if self.conv3 is not None:
            residual = self.conv3(residual.relu())
        return torch.relu(residual + self.downsample(features))


class ResNet(nn.Module):
    """RGB in 0..255 as (batch, height, width, 3) to each stage's features, channels first."""

    def __init__(self, depths: Sequence[int], bottleneck: bool) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.stages = [f"layer{number + 1}" for number in range(len(depths))]
        channels = 64
        for number, depth in enumerate(depths):
            blocks: list[Block] = []
            for position in range(depth):
                stride = 2 if number and not position else 1
                blocks.append(Block(channels, 64 << number, stride, bottleneck))
                channels = blocks[-1].outputs
            self.add_module(self.stages[number], nn.Sequential(*blocks))

    def forward(self, pixels: Tensor) -> list[Tensor]:
        # Whole rows at a time: broadcasting over three channels is several times slower.
        mean, spread = (
            pixels.new_tensor(values).repeat(pixels.shape[2])
            for values in (IMAGENET_MEAN, IMAGENET_SPREAD)
        )
        normal = ((pixels.flatten(2) - mean) / spread).reshape(pixels.shape).permute(0, 3, 1, 2)
        features = nn.functional.max_pool2d(self.conv1(normal).relu(), 3, 2, 1)
        outputs = []
        for stage in self.stages:
            features = self.get_submodule(stage)(features)
            outputs.append(features)
        return outputs


class Stem(ResNet):
    """ResNet-18's first two stages: HART's V1."""

    def __init__(self) -> None:
        super().__init__((2, 2), bottleneck=False)
