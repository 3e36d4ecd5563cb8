"""`whodoes train`."""

import logging
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, TypeVar

from whodoes.cli.options import Device, Overwrite, Threads
from whodoes.errors import ModelError, UsageError, missing_extra

log = logging.getLogger(__name__)

Recipe = TypeVar("Recipe")


def train(
    kind: Literal["interactions", "tracker"],
    labels: Path,
    /,
    *,
    out: Path,
    preset: str = "default",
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
        A .jsonl file of labels, or the data folder that docs/training.md describes.
    out
        The model's folder.
    preset
        For interactions: default, fast or no-pixels. For a tracker: default or paper.
    """
    if not (find_spec("torch") and find_spec("onnxscript")):
        raise ModelError(missing_extra("Training", "train"))
    from whodoes.runtime.folder import DESCRIPTION_FILE, WEIGHTS_FILE
    from whodoes.runtime.network import Hardware

    if not overwrite and any((out / name).exists() for name in (DESCRIPTION_FILE, WEIGHTS_FILE)):
        raise UsageError(f"{out}: it holds a model. Add --overwrite to replace it.")
    if out.is_file():
        raise UsageError(f"{out}: it is a file. Name a folder for the model.")
    hardware = Hardware(threads, device)
    if kind == "interactions":
        from whodoes.training.interactions.recipes import RECIPES
        from whodoes.training.interactions.train import train_interactions

        train_interactions(labels, out, _chosen(RECIPES, preset), hardware)
    else:
        from whodoes.training.tracker import recipes
        from whodoes.training.tracker.train import train_tracker

        train_tracker(labels, out, _chosen(recipes.RECIPES, preset), hardware)
    log.info("Wrote the model. Use it with --model %s", out)


def _chosen(recipes: Mapping[str, Recipe], preset: str) -> Recipe:
    if preset not in recipes:
        raise UsageError(f"unknown preset {preset!r}: use {', '.join(recipes)}.")
    return recipes[preset]
