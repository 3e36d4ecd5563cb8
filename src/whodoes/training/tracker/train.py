"""`whodoes train tracker`: from tracks to a model folder."""

from pathlib import Path
from typing import Any

import torch

from whodoes.runtime.network import Hardware
from whodoes.training.loop import Run
from whodoes.training.tracker.corpus import ClipSource, TrackCorpus
from whodoes.training.tracker.episodes import Episodes
from whodoes.training.tracker.recipes import Recipe
from whodoes.training.tracker.rollout import Rollout
from whodoes.training.tracker.save import save_model


def train_tracker(corpus: TrackCorpus, out: Path, recipe: Recipe, hardware: Hardware) -> None:
    """Run again after a kill, it goes on from the last finished epoch."""
    source = ClipSource(corpus)
    tracks = [(one.name, one.first_frame, one.boxes.tobytes()) for one in corpus.tracks]
    run = Run(out, (recipe, tracks, corpus.photos), hardware, recipe.precision)
    torch.manual_seed(recipe.seed)
    solved = recipe.network.filters == "solved"
    trainer: Any = Episodes(recipe, source, run.hardware) if solved else Rollout(recipe, source)
    trainer.to(run.hardware.device)
    run.fit("tracker", trainer, trainer.batches, trainer.loss, recipe.schedule, recipe.seed)
    run.finish(lambda: save_model(out, trainer.estimator, recipe, corpus.sources))
