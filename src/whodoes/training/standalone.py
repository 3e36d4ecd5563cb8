"""`whodoes export`: a model as ONNX files that need nothing else, each checked against PyTorch."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from safetensors.numpy import save
from torch import Tensor, nn

from whodoes.detect import model as interactions
from whodoes.detect.features import BUILT_IN_BACKBONES
from whodoes.drawing.pictures import matplotlib_file
from whodoes.errors import ModelError
from whodoes.gtnet.lesson import Lesson
from whodoes.gtnet.network import GTNet
from whodoes.hart.glimpse import Glimpse
from whodoes.hart.network import build_estimator
from whodoes.media.photo import read_photo
from whodoes.phrases.book import load_phrasebook
from whodoes.pretrained.backbones import build_backbone
from whodoes.pretrained.sizes import BACKBONE_SIDE
from whodoes.pretrained.sources import SOURCES
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.runtime.folder import DESCRIPTION_FILE, GRAPH_FILE, ModelFolder, write_files
from whodoes.runtime.network import Graph, usable_cores
from whodoes.runtime.quantise import fill
from whodoes.runtime.store import DATA, GRAPHS
from whodoes.track import model as tracker
from whodoes.training.interactions import save as gtnet_files
from whodoes.training.lessons import save as lesson_files
from whodoes.training.tracker import save as hart_files

log = logging.getLogger(__name__)

# As a share of an output's largest value.
TOLERANCE = 2e-3
OWN_PARTS = "backbone", "gtnet", "lesson", "glimpse"


@dataclass(frozen=True)
class Part:
    """A graph, the module that it came from with its weights, and inputs to compare them on."""

    name: str
    graph: Path
    source: nn.Module
    inputs: dict[str, Tensor]
    as_dict: bool = False

    def filled(self) -> onnx.ModelProto:
        model, state = onnx.load(self.graph, load_external_data=False), self.source.state_dict()
        fill(model, lambda name: state[name].numpy(), {})
        return model

    def check(self, graph: bytes) -> float:
        """The largest difference from PyTorch."""
        source = self.source.eval()
        with torch.no_grad():
            expected = source(self.inputs) if self.as_dict else source(**self.inputs)
        expected = expected if isinstance(expected, tuple | list) else [expected]
        outputs = Graph(graph, usable_cores())(**{k: v.numpy() for k, v in self.inputs.items()})
        errors = [
            np.abs(ours - theirs.numpy()).max() / max(theirs.abs().max().item(), 1)
            for ours, theirs in zip(outputs, expected, strict=False)
        ]
        if not (worst := float(np.max(errors))) <= TOLERANCE:
            raise ModelError(
                f"{self.graph}: it differs from its PyTorch source by {worst:.1e}. Train it again."
            )
        return worst


def _loaded(module: nn.Module, weights: Mapping[str, NDArray[Any]], prefix: str = "") -> nn.Module:
    """A model holds only the weights that its graphs read."""
    names = (name for name in module.state_dict() if prefix + name in weights)
    module.load_state_dict({name: torch.tensor(weights[prefix + name]) for name in names}, False)
    return module.eval()


def _picture(width: int, height: int) -> Tensor:
    photo = read_photo(matplotlib_file("sample_data/grace_hopper.jpg"))
    return torch.tensor(photo.crop(photo.frame, (width, height)))[None]


def _pretrained(name: str, **inputs: Tensor) -> Part:
    module = SOURCES[name].build()
    weights = {key: CHECKPOINTS[name].tensor(key) for key in module.state_dict()}
    return Part(name, GRAPHS / f"{name}.onnx", _loaded(module, weights), inputs)


def _interaction_parts(folder: ModelFolder) -> Iterator[Part]:
    model, weights = interactions.InteractionModel(folder.path), folder.weights()
    about, settings = model.description, model.description.network
    yield _pretrained("detr", pictures=_picture(384, 448))
    if model.reads_words:
        yield _pretrained("siglip-image", pictures=_picture(224, 224))
        yield _pretrained(
            "siglip-pooling", tokens=torch.randn(196, 768), coverage=torch.rand(5, 196)
        )
    elif settings.pixels and about.backbone not in BUILT_IN_BACKBONES:
        pictures = {"pictures": _picture(BACKBONE_SIDE, BACKBONE_SIDE)}
        yield Part(
            "backbone",
            model.backbone_graph,
            build_backbone(about.backbone, model.backbone_graph),
            pictures,
        )
    inputs = gtnet_files.example_inputs(settings, 1, 5, 9, len(about.verbs), cells=30)
    inputs["verbs"] = torch.tensor(model.lexicon.verbs)
    yield Part("gtnet", folder.path / GRAPH_FILE, _loaded(GTNet(settings), weights), inputs, True)
    if model.taught:
        labels, verbs = model.taught.possible.shape
        lesson = Lesson(verbs, labels, settings.width, settings.embedding_width)
        _loaded(lesson, weights, interactions.LESSON)
        inputs = lesson_files.example_inputs(lesson, pairs=11, people=2)
        yield Part("lesson", folder.path / interactions.LESSON_FILE, lesson, inputs, True)


def _tables(folder: ModelFolder) -> dict[str, NDArray[Any]]:
    model = interactions.InteractionModel(folder.path)
    lexicon = model.lexicon
    tables = {"words": lexicon.words, "verbs": lexicon.verbs, "possible": lexicon.possible}
    if taught := model.taught:
        book = load_phrasebook()
        weights = np.array([book.description.likeness, *book.description.cues.values()], np.float32)
        tables |= {"phrases": taught.vectors, "judged": taught.possible}
        tables |= {"rivals": book.rivals, "cue_weights": weights}
    return tables


def _tracker_parts(folder: ModelFolder) -> Iterator[Part]:
    about, weights = folder.description(tracker.TrackerDescription), folder.weights()
    yield Part(
        "glimpse", folder.path / "glimpse.onnx", Glimpse(), hart_files.glimpse_inputs(19, 23)
    )
    yield _pretrained("resnet18", pixels=_picture(64, 80).float())
    for name in about.graphs.keys() & hart_files.OUTPUTS:
        method = hart_files.Method(build_estimator(about.network), name)
        _loaded(method, weights)
        inputs = hart_files.example_inputs(method, batch=2)
        yield Part(name, folder.path / f"{name}.onnx", method, inputs, True)


def export_model(folder: ModelFolder, out: Path) -> None:
    """Nothing is written unless every graph agrees with PyTorch."""
    torch.manual_seed(0)
    files, rows = dict[str, bytes](), []
    for part in (_tracker_parts if folder.kind == tracker.KIND else _interaction_parts)(folder):
        model = part.filled()
        files[name := f"{part.name}.onnx"] = model.SerializeToString()
        error = part.check(files[name])
        log.info("%s: within %.0e of PyTorch", name, error)
        ends = (
            ", ".join(map(_signature, side)) for side in (model.graph.input, model.graph.output)
        )
        rows.append(f"| `{name}` | {' | '.join(ends)} | {error:.0e} |\n")
    if folder.kind == interactions.KIND:
        files["tables.safetensors"] = save(_tables(folder))
    guide = (DATA / "export" / f"{folder.kind}.md").read_text("utf-8")
    files["README.md"] = guide.replace("{graphs}\n", "".join(sorted(rows))).encode()
    files["settings.json"] = (folder.path / DESCRIPTION_FILE).read_bytes()
    write_files(
        out, files, (f"{name}.onnx" for name in (*SOURCES, *hart_files.OUTPUTS, *OWN_PARTS))
    )


def _signature(value: onnx.ValueInfoProto) -> str:
    tensor = value.type.tensor_type
    shape = ", ".join(str(axis.dim_value or "*") for axis in tensor.shape.dim)
    return f"`{value.name}` {onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)} ({shape})"
