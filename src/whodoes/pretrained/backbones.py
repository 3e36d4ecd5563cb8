"""ImageNet backbones up to stride 16, as the published GTNet uses them."""

from importlib.util import find_spec
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from whodoes.errors import ModelError, missing_extra
from whodoes.pretrained.resnet import ResNet
from whodoes.pretrained.sizes import BACKBONE_SIDE, BACKBONE_STRIDE
from whodoes.runtime.checkpoints import Checkpoint
from whodoes.runtime.hub import HubFile, hub_errors

# These need no timm: the depths of their first three stages, and their checkpoints' megabytes.
RESNETS = {
    "resnet18": ((2, 2, 2), 47),
    "resnet50": ((3, 4, 6), 102),
    "resnet101": ((3, 4, 23), 179),
    "resnet152": ((3, 8, 36), 242),
}


class ResNetBackbone(nn.Module):
    """Pictures as uint8 (batch, side, side, 3) to cells as (batch, rows, columns, channels)."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        depths, megabytes = RESNETS[name]
        self.body = ResNet(depths, bottleneck=name != "resnet18")
        if pretrained:
            file = HubFile(f"timm/{name}.a1_in1k", "main", "model.safetensors", megabytes)
            stored = Checkpoint(file, {"": ""})
            self.body.load_state_dict(
                {key: torch.tensor(stored.tensor(key)) for key in self.body.state_dict()}
            )

    def forward(self, pictures: Tensor) -> Tensor:
        cells: Tensor = self.body(pictures.float())[-1]
        return cells.permute(0, 2, 3, 1)


class TimmBackbone(nn.Module):
    """The same for any of timm's models, with its own normalisation and, if fixed, its own size."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        if not find_spec("timm"):
            raise ModelError(missing_extra(f"The backbone {name}", "timm"))
        import timm

        with hub_errors(name, "the backbone"):
            strides = timm.create_model(name, features_only=True).feature_info.reduction()
            stage = max(at for at, stride in enumerate(strides) if stride <= BACKBONE_STRIDE)
            self.body = timm.create_model(name, pretrained, features_only=True, out_indices=[stage])
        about = self.body.pretrained_cfg
        self.side = about["input_size"][1] if about.get("fixed_input_size") else BACKBONE_SIDE
        self.mean, self.spread = about["mean"], about["std"]
        self.channels_last = getattr(self.body, "output_fmt", "") == "NHWC"

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.float() / 255
        pixels = (pixels - pixels.new_tensor(self.mean)) / pixels.new_tensor(self.spread)
        pixels = nn.functional.interpolate(pixels.permute(0, 3, 1, 2), self.side, mode="bilinear")
        cells: Tensor = self.body(pixels)[0]
        return cells if self.channels_last else cells.permute(0, 2, 3, 1)


def build_backbone(name: str, graph: Path | None = None) -> nn.Module:
    """With the weights that its exported `graph` holds, or else with the hub's."""
    module = (ResNetBackbone if name in RESNETS else TimmBackbone)(name, pretrained=graph is None)
    if graph is not None:
        stored = onnx.load(graph).graph.initializer
        weights = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in stored}
        # A graph holds only what it reads, and some constants besides.
        module.load_state_dict(weights, strict=False)
    return module.eval()
