"""Rebuild the shipped weightless graphs and their int8 ranges.

python -m whodoes.training.graphs FOLDER_OF_PHOTOS [NAME...]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import save_file

from whodoes.boxes import Floats, Pixels
from whodoes.detect.proposals import detector_input
from whodoes.media.photo import Photo, read_photo
from whodoes.pretrained.sources import SOURCES
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.runtime.network import Graph, usable_cores
from whodoes.runtime.quantise import fill
from whodoes.runtime.store import GRAPHS
from whodoes.training.export import weightless_graph

CALIBRATION_PHOTOS = 48
CLIPPED_SHARE = 1e-5

QUANTISED: dict[str, Callable[[Photo], Pixels | Floats]] = {
    "detr": lambda photo: detector_input(photo, photo.frame, 640 * 480),
    "resnet18": lambda photo: photo.crop(photo.frame, (224, 224)).astype(np.float32),
    "siglip-image": lambda photo: photo.crop(photo.frame, (224, 224)),
}
# These set box corners and class scores directly, and cost almost nothing.
LEFT_IN_FLOAT = ("box_layers", "class_labels")


def convolution_tensors(graph: onnx.GraphProto) -> list[str]:
    """The tensors inside a stack of convolutions. A ReLU and what feeds it count as one."""
    nodes = list(graph.node)
    places = [place for place, node in enumerate(nodes) if node.op_type == "Conv"]
    if len(places) < 2:
        return []
    rectified = {node.input[0] for node in nodes if node.op_type == "Relu"}
    return [nodes[places[0]].input[0]] + [
        node.output[0]
        for node in nodes[: places[-1] + 1]
        if node.op_type in ("Conv", "Relu", "MaxPool") and node.output[0] not in rectified
    ]


def calibrate(model: onnx.ModelProto, pictures: Iterable[Pixels | Floats]) -> dict[str, Floats]:
    """The ranges that `fill` takes, from a filled float graph, which is changed."""
    products = {
        node.input[1]: node.input[0]
        for node in model.graph.node
        if node.op_type == "Gemm" and not node.input[1].startswith(LEFT_IN_FLOAT)
    }
    tensors = convolution_tensors(model.graph)
    watched = sorted({*products.values(), *tensors})
    model.graph.ClearField("output")
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in watched)
    graph = Graph(model.SerializeToString(), usable_cores())
    seen = defaultdict(list)
    for picture in pictures:
        values = dict(
            zip(watched, graph(**{model.graph.input[0].name: picture[None]}), strict=True)
        )
        for weight, rows in products.items():
            seen[weight].append(np.abs(values[rows]).max(0))
        for name in tensors:
            seen[name].append(np.quantile(values[name], [CLIPPED_SHARE, 1 - CLIPPED_SHARE]))
    ranges = {weight: np.max(seen[weight], 0) for weight in products}
    for name in tensors:
        low, high = np.transpose(seen[name])
        ranges[name] = np.array([min(np.quantile(low, 0.1), 0), np.quantile(high, 0.9)])
    return {name: span.astype(np.float32) for name, span in ranges.items()}


def rebuild(photos: Path, names: Sequence[str]) -> None:
    for name in names or SOURCES:
        source = SOURCES[name]
        model = weightless_graph(source.build(), source.example, source.outputs, source.free_axes)
        (GRAPHS / f"{name}.onnx").write_bytes(model.SerializeToString())
        if name in QUANTISED:
            fill(model, CHECKPOINTS[name].tensor, {})
            paths = sorted(photos.iterdir())[:CALIBRATION_PHOTOS]
            ranges = calibrate(model, (QUANTISED[name](read_photo(path)) for path in paths))
            save_file(ranges, GRAPHS / f"{name}.ranges.safetensors")


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]), sys.argv[2:])
