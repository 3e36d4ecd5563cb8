"""A pretrained network, ready to run: its graph on the CPU, or its source module on a GPU."""

from pathlib import Path

from whodoes.errors import ModelError
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.runtime.network import Graph, Hardware, Network, SourceModule
from whodoes.runtime.store import cached_graph


def load_pretrained(name: str, hardware: Hardware) -> Network:
    """One of `CHECKPOINTS`. Only its first use on a machine needs the hub."""
    if hardware.on_gpu:
        from whodoes.pretrained.sources import SOURCES

        return SourceModule(SOURCES[name].build(), CHECKPOINTS[name].tensor, hardware.device)
    return cached_graph(name, hardware.cores)


def load_backbone(name: str, graph: Path, hardware: Hardware) -> Network:
    """An ImageNet backbone: its exported `graph`, or on a GPU its source."""
    if hardware.on_gpu:
        from whodoes.pretrained.backbones import build_backbone

        return SourceModule(build_backbone(name, graph), None, hardware.device)
    try:
        return Graph(graph, hardware.cores)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{graph}: cannot be loaded. Copy or train the model again.") from error
