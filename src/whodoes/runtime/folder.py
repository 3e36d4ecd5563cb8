"""A model on disk: a description, weights, and a weightless graph that the weights fill."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from whodoes.errors import ModelError, first_problem
from whodoes.runtime.network import Graph
from whodoes.runtime.store import DATA

MODELS = DATA / "models"
FORMAT = 2
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE = "graph.onnx"
_REMEDY = "Copy the whole model folder again, or train it again."


class Description(BaseModel):
    """What every model says about itself. `built_on` maps hub repositories to revisions."""

    format: int = FORMAT
    kind: str
    built_on: dict[str, str] = {}
    recipe: dict[str, Any] = {}
    data: list[str] = []
    scores: dict[str, float] = {}


Described = TypeVar("Described", bound=Description)


def kind_of(folder: str | Path) -> str | None:
    """None if it is no model's folder."""
    with suppress(OSError, ValidationError):
        text = Path(folder, DESCRIPTION_FILE).read_text("utf-8-sig", "replace")
        return Description.model_validate_json(text).kind
    return None


class ModelFolder:
    """`name` is a shipped model of that kind, or a folder."""

    def __init__(self, name: str | Path, kind: str) -> None:
        shipped = sorted(path.name for path in (MODELS / kind).glob("*/"))
        self.kind = kind
        self.path = MODELS / kind / name if name in shipped else Path(name)
        if not (self.path / DESCRIPTION_FILE).is_file():
            raise ModelError(
                f"{name}: no such model. Use {', '.join(shipped)}, "
                f"or a folder that `whodoes train {kind}` wrote."
            )

    def description(self, schema: type[Described]) -> Described:
        path = self.path / DESCRIPTION_FILE
        try:
            text = path.read_text("utf-8-sig", "replace")
            head = Description.model_validate_json(text)
            from_json(text, allow_inf_nan=False)
            if head.format > FORMAT:
                raise ModelError(f"{path}: format {head.format} is too new. Upgrade whodoes.")
            if head.kind != self.kind:
                raise ModelError(f"{path}: its kind is {head.kind}. Give a model of {self.kind}.")
            return schema.model_validate_json(text)
        except ValidationError as error:
            raise ModelError(f"{path}: {first_problem(error)}. {_REMEDY}") from None
        except ValueError:
            raise self.damaged("a number in it is not finite") from None

    def damaged(self, problem: str) -> ModelError:
        return ModelError(f"{self.path / DESCRIPTION_FILE}: {problem}. {_REMEDY}")

    def name(self) -> str:
        """With the start of its weights' hash, which tells one training from another."""
        digest = hashlib.sha256((self.path / WEIGHTS_FILE).read_bytes()).hexdigest()
        return f"{self.path.resolve().name}@{digest[:12]}"

    def weights(self) -> dict[str, NDArray[Any]]:
        try:
            return load_file(self.path / WEIGHTS_FILE)
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{self.path / WEIGHTS_FILE}: cannot be read. {_REMEDY}") from error

    def graph(
        self, weights: Mapping[str, NDArray[Any]], threads: int, name: str = GRAPH_FILE
    ) -> Graph:
        try:
            return Graph((self.path / name).read_bytes(), threads, weights)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"{self.path / name}: cannot be loaded. {_REMEDY}") from error


def write_model(
    folder: Path,
    description: Description,
    weights: Mapping[str, NDArray[Any]],
    graphs: Mapping[str, bytes],
    outdated: Iterable[str] = (),
) -> None:
    files = {
        **graphs,
        WEIGHTS_FILE: save(dict(weights)),
        DESCRIPTION_FILE: f"{description.model_dump_json(indent=1)}\n".encode(),
    }
    write_files(folder, files, outdated)


def write_files(folder: Path, files: Mapping[str, bytes], outdated: Iterable[str]) -> None:
    """Every file is written aside before any is replaced, so a full disk harms no older model.

    The `outdated` are files that an older model may have left.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.partial").write_bytes(content)
    for name in files:
        (folder / f"{name}.partial").replace(folder / name)
    for name in set(outdated) - set(files):
        (folder / name).unlink(missing_ok=True)
