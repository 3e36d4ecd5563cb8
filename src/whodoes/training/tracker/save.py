"""A trained estimator as a model folder."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from whodoes.hart.glimpse import Glimpse, cell_centres
from whodoes.hart.memory import MemoryEstimator
from whodoes.hart.settings import COARSE_CHANNELS, COARSE_STRIDE, FINE_CHANNELS
from whodoes.hart.state import LSTMEstimator, Seen
from whodoes.runtime import hub
from whodoes.runtime.folder import write_model
from whodoes.track.model import TrackerDescription
from whodoes.track.sweep import ZOOM
from whodoes.training.export import blank_weights, weightless_graph
from whodoes.training.tracker.recipes import Recipe

OUTPUTS = {
    "start": ["first_state"],
    "step": ["box", "next_attention", "presence", "peak", "mask", "next_state"],
    "glance": ["box", "next_attention", "presence", "peak", "mask"],
    "search": ["centres"],
}


class Method(nn.Module):
    """One of an estimator's methods as a module. A glance is a step that keeps no state."""

    def __init__(self, estimator: LSTMEstimator | MemoryEstimator, name: str) -> None:
        super().__init__()
        self.estimator, self.name = estimator, name

    def forward(self, inputs: dict[str, Tensor]) -> Any:
        fine, coarse, place, *others = inputs.values()
        outputs = getattr(self.estimator, self.name.replace("glance", "step"))(
            Seen(fine, coarse, place), *others
        )
        return outputs[: len(OUTPUTS[self.name])] if isinstance(outputs, tuple) else outputs


def example_inputs(method: Method, batch: int) -> dict[str, Tensor]:
    settings = method.estimator.settings

    def seen(pixels: int) -> dict[str, Tensor]:
        side = pixels // COARSE_STRIDE
        return {
            "fine": torch.rand(batch, FINE_CHANNELS, 2 * side, 2 * side),
            "coarse": torch.rand(batch, COARSE_CHANNELS, side, side),
            "place": torch.rand(batch, 4),
        }

    if method.name == "start":
        return seen(settings.glimpse)
    state = {"state": method.estimator.start(Seen(**seen(settings.glimpse))).detach()}
    if method.name == "search":
        return seen(settings.glimpse * ZOOM) | state
    side = settings.glance if method.name == "glance" else settings.glimpse
    return seen(side) | state | {"rates": torch.rand(batch, 2), "pull": torch.rand(batch, 1)}


def glimpse_inputs(rows: int, columns: int) -> dict[str, Tensor]:
    return {
        "crops": torch.randint(256, (2, rows, columns, 3), dtype=torch.uint8),
        "xs": torch.arange(columns).repeat(2, 1) + 0.5,
        "ys": torch.arange(rows).repeat(2, 1) + 0.5,
        "attention": torch.rand(2, 4) + torch.tensor([0, 0, columns - 1, rows - 1]),
        "places": cell_centres(rows - 4, torch.zeros(1)),
    }


def export_glimpse() -> onnx.ModelProto:
    free = {"crops": (0, 1, 2), "xs": (0, 1), "ys": (0, 1), "attention": (0,), "places": (0,)}
    return weightless_graph(Glimpse(), glimpse_inputs(11, 13), ["glimpses"], free)


def save_model(
    folder: Path, estimator: LSTMEstimator | MemoryEstimator, recipe: Recipe, data: list[str]
) -> None:
    graphs, fills = {"glimpse": export_glimpse()}, {"glimpse": list[str]()}
    weights: dict[str, np.ndarray] = {}
    for name, outputs in OUTPUTS.items():
        if name in ("start", "step") or isinstance(estimator, MemoryEstimator):
            method = Method(estimator.cpu(), name).eval()
            inputs = example_inputs(method, batch=3)
            free = dict.fromkeys(inputs, (0,))
            graphs[name] = weightless_graph(method, inputs, outputs, free, as_dict=True)
            needed = blank_weights(graphs[name], method)
            weights, fills[name] = weights | needed, list(needed)
    description = TrackerDescription(
        built_on={hub.RESNET18.repository: hub.RESNET18.revision},
        recipe=recipe.model_dump(exclude={"network", "habits"}),
        data=data,
        network=recipe.network,
        habits=recipe.habits,
        graphs=fills,
    )
    files = {f"{name}.onnx": graph.SerializeToString() for name, graph in graphs.items()}
    write_model(folder, description, weights, files)
