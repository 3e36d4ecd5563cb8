"""A pretrained network, ready to run: its graph on the CPU, or its source module on a GPU."""

from pathlib import Path
from typing import TYPE_CHECKING

from whodoes.errors import ModelError
from whodoes.runtime.batching import Batched
from whodoes.runtime.network import GPU_BATCH, Graph, Hardware, Network
from whodoes.runtime.store import cached_graph

if TYPE_CHECKING:
    from torch import nn


def load_pretrained(name: str, hardware: Hardware) -> Network:
    """One of `CHECKPOINTS`. Only its first use on a machine needs the hub."""
    if hardware.on_gpu:
        from whodoes.pretrained.sources import SOURCES, filled_source

        return _on_gpu(filled_source(name), hardware, SOURCES[name].batches)
    return cached_graph(name, hardware.cores)


def load_backbone(name: str, graph: Path, hardware: Hardware) -> Network:
    """An ImageNet backbone: its exported `graph`, or on a GPU its source."""
    if hardware.on_gpu:
        from whodoes.pretrained.backbones import build_backbone

        return _on_gpu(build_backbone(name, graph), hardware)
    try:
        return Graph(graph, hardware.cores)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{graph}: cannot be loaded. Copy or train the model again.") from error


def _on_gpu(module: "nn.Module", hardware: Hardware, batches: bool = True) -> Network:
    from whodoes.runtime.gpu import SourceModule

    source = SourceModule(module, hardware.device, half=True)
    return Batched(source, GPU_BATCH) if batches else source
