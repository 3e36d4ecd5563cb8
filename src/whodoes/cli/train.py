"""`whodoes train`."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from whodoes.cli.options import Device, Overwrite, Threads, Words
from whodoes.errors import ModelError, UsageError, missing_extra

if TYPE_CHECKING:
    from whodoes.runtime.network import Hardware

log = logging.getLogger(__name__)


def train(
    kind: Literal["interactions", "tracker"],
    labels: Path | None = None,
    /,
    *,
    out: Path | None = None,
    preset: str | None = None,
    split: str | None = None,
    boxes: Annotated[list[Path] | None, Parameter(consume_multiple=(0, 1), json_list=False)] = None,
    detector: str | None = None,
    config: Path | None = None,
    changes: Annotated[Words | None, Parameter(name="--set")] = None,
    backbone: str | None = None,
    glove: Path | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    show_settings: Annotated[bool, Parameter(show_default=False)] = False,
    overwrite: Overwrite = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> None:
    """Train a model. The same command goes on from where a killed one stopped.

    Parameters
    ----------
    kind
        What to train.
    labels
        A labels file, or a data set's folder.
    out
        The model's folder.
    preset
        For interactions: teach, which adds to the default model and is taken if none is named; or
        default, fast, no-pixels or paper, which start afresh. For a tracker: default or paper.
    split
        The part of a data set. By default, its training split.
    boxes
        Your own detector's boxes, whose classes the model then knows. Without a file: the labels'.
    detector
        A transformers object detector to use for DETR: a hub name or a folder.
    config
        A TOML file of settings.
    changes
        KEY=VALUE: one setting, which overrules the file. Repeat it for more.
    backbone
        The network that gives GTNet its features, such as resnet152 or any of timm's.
    glove
        For the paper's GTNet: a text file of GloVe vectors.
    epochs
        The epochs of each stage.
    show_settings
        Print the settings as TOML, and train nothing.
    """
    require_training("Training")
    from whodoes.runtime.folder import DESCRIPTION_FILE, WEIGHTS_FILE
    from whodoes.runtime.network import Hardware
    from whodoes.training.presets import choose_recipe
    from whodoes.training.settings import as_toml, parse_flags

    flags = {"backbone": backbone, "glove": glove, "epochs": epochs, "seed": seed}
    given = {name: value for name, value in flags.items() if value is not None}
    preset, recipe = choose_recipe(kind, preset, config, given | parse_flags(changes or []))
    if show_settings:
        print(f'preset = "{preset}"', *as_toml(recipe), sep="\n")
        return
    if labels is None or out is None:
        raise UsageError(f"name the labels and a folder: whodoes train {kind} LABELS --out FOLDER")
    if not overwrite and any((out / name).exists() for name in (DESCRIPTION_FILE, WEIGHTS_FILE)):
        raise UsageError(f"{out}: it holds a model. Add --overwrite to replace it.")
    if out.is_file():
        raise UsageError(f"{out}: it is a file. Name a folder for the model.")
    hardware = Hardware(threads, device)
    if kind == "interactions":
        own = None if boxes is None else boxes[0] if boxes else labels
        _train_interactions(labels, split, own, out, recipe, hardware, detector)
    elif boxes is not None or detector:
        raise UsageError("a tracker needs no detector. Leave out --boxes and --detector.")
    else:
        from whodoes.training.tracker.corpus import read_corpus
        from whodoes.training.tracker.train import train_tracker

        train_tracker(read_corpus(labels, split), out, recipe, hardware)
    log.info("Wrote the model. Use it with --model %s", out)


def require_training(purpose: str) -> None:
    if not all(map(find_spec, ("torch", "onnxscript", "accelerate"))):
        raise ModelError(missing_extra(purpose, "train"))


def _train_interactions(
    labels: Path,
    split: str | None,
    boxes: Path | None,
    out: Path,
    recipe: Any,
    hardware: "Hardware",
    detector: str | None,
) -> None:
    from whodoes.training.interactions.reading import read_corpus
    from whodoes.training.interactions.recipes import LessonRecipe

    if boxes and detector:
        raise UsageError("--boxes and --detector both give the boxes. Leave one out.")
    corpus = read_corpus(labels, split, boxes)
    if isinstance(recipe, LessonRecipe):
        from whodoes.training.lessons.teach import teach

        teach(corpus, out, recipe, hardware, detector)
    else:
        from whodoes.training.interactions.train import train_interactions

        train_interactions(corpus, out, recipe, hardware, detector)
