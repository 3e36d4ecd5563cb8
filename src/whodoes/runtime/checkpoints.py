"""Pretrained weights by the names that `whodoes.pretrained` gives its parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from safetensors import safe_open

from whodoes.boxes import Floats
from whodoes.runtime import hub

BATCH_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Checkpoint:
    """One network inside a hub file. `prefixes` maps the start of our names to the file's."""

    file: hub.HubFile
    prefixes: Mapping[str, str]

    def tensor(self, name: str) -> Floats:
        ours = next(prefix for prefix in self.prefixes if name.startswith(prefix))
        layer, _, part = (self.prefixes[ours] + name.removeprefix(ours)).rpartition(".")
        # Opened for each tensor, so that the pages read so far do not add up in memory.
        with safe_open(self.file.fetch(), "numpy") as stored:
            names = set(stored.keys())
            norm = re.sub(r"conv(\d)$", r"bn\1", layer).replace("downsample.0", "downsample.1")
            if f"{norm}.running_var" in names:
                variance, mean, weight, bias = (
                    stored.get_tensor(f"{norm}.{statistic}")
                    for statistic in ("running_var", "running_mean", "weight", "bias")
                )
                gain = weight / np.sqrt(variance + BATCH_NORM_EPSILON)
                kernel = stored.get_tensor(f"{layer}.weight") * gain[:, None, None, None]
                found = kernel if part == "weight" else bias - mean * gain
            elif (joined := f"{layer.rpartition('.')[0]}.in_proj_{part}") in names and (
                role := re.search(r"\.([qkv])_proj$", layer)
            ):
                found = np.split(stored.get_tensor(joined), 3)["qkv".index(role[1])]
            else:
                found = stored.get_tensor(f"{layer}.{part}")
        return np.asarray(found, np.float32)


def _tower(root: str) -> dict[str, str]:
    embeddings = {f"{kind}_embedding": f"{root}.embeddings.{kind}_embedding" for kind in _EMBEDDED}
    return embeddings | {"layers.": f"{root}.encoder.layers.", "": f"{root}."}


_EMBEDDED = ("patch", "position")

CHECKPOINTS = {
    "detr": Checkpoint(
        hub.DETR,
        {
            "backbone.": "model.backbone.conv_encoder.model.",
            "encoder_": "model.encoder.",
            "decoder_": "model.decoder.",
            "box_": "bbox_predictor.",
            "class_": "class_",
            "": "model.",
        },
    ),
    "resnet18": Checkpoint(hub.RESNET18, {"": ""}),
    "siglip-image": Checkpoint(hub.SIGLIP, _tower("vision_model")),
    "siglip-pooling": Checkpoint(hub.SIGLIP, {"": "vision_model.head."}),
    "siglip-text": Checkpoint(hub.SIGLIP, _tower("text_model")),
}
