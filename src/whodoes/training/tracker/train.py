"""`whodoes train tracker`: from tracks to a model folder."""

import shutil
from pathlib import Path
from typing import Any

import torch

from whodoes.runtime.network import Hardware
from whodoes.training.loop import checkpoint_folder, fit
from whodoes.training.tracker.corpus import ClipSource, read_corpus
from whodoes.training.tracker.episodes import Episodes
from whodoes.training.tracker.recipes import Recipe
from whodoes.training.tracker.rollout import Rollout
from whodoes.training.tracker.save import save_model


def train_tracker(labels: Path, out: Path, recipe: Recipe, hardware: Hardware) -> None:
    """Run again after a kill, it goes on from the last finished epoch."""
    corpus = read_corpus(labels)
    source = ClipSource(corpus)
    torch.set_num_threads(hardware.cores)
    torch.manual_seed(recipe.seed)
    solved = recipe.network.filters == "solved"
    trainer: Any = Episodes(recipe, source, hardware) if solved else Rollout(recipe, source)
    trainer.to(hardware.device)
    tracks = [(one.name, one.first_frame, one.boxes.tobytes()) for one in corpus.tracks]
    checkpoints = checkpoint_folder(out, (recipe, tracks, corpus.photos))
    checkpoint = checkpoints / "tracker.safetensors"
    fit(trainer, trainer.batches, trainer.loss, recipe.schedule, recipe.seed, checkpoint)
    save_model(out, trainer.estimator, recipe, corpus.sources)
    shutil.rmtree(checkpoints.parent)
