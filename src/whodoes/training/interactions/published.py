"""The published design in one stage, on photos that are read as they are needed."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from whodoes.detect.pairing import Inputs
from whodoes.training.interactions.looks import Look, Request
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.trainer import Seen, Trainer
from whodoes.training.loop import Run

AUGMENTED_SHARE = 0.5

# A photo, and the seed of its change, if it is changed.
Choice: TypeAlias = tuple[Seen, int | None]


def changes(one: Seen, recipe: Recipe) -> list[int | None]:
    """The seeds of a photo's kept versions. They follow from its name, whatever the run's seed."""
    first = one.labelled.number * recipe.copies
    return [None, *(range(first, first + recipe.copies) if recipe.augment else ())]


def request(one: Seen, change: int | None) -> Request:
    assert one.labelled.photo is not None
    return one.labelled.photo, one.look.proposals, change


def fit_whole(
    trainer: Trainer, run: Run, stage: str, seen: Sequence[Seen], see: Callable[[Request], Look]
) -> None:
    recipe = trainer.recipe

    def choose(one: Seen, generator: np.random.Generator) -> Choice:
        if not recipe.augment or generator.random() >= AUGMENTED_SHARE:
            return one, None
        seed = int(generator.integers(2**31))
        return one, changes(one, recipe)[1 + seed % recipe.copies] if recipe.copies else seed

    def batches(generator: np.random.Generator) -> list[list[Choice]]:
        drawn = [choose(seen[at], generator) for at in generator.permutation(len(seen))]
        size = recipe.vision.batch_size
        return [drawn[start : start + size] for start in range(0, len(drawn), size)]

    def sample(one: Seen, change: int | None) -> Inputs:
        look = see(request(one, change))
        own = trainer.sampler.sample(one.labelled, one.look.proposals, False, look.proposals)
        return trainer.with_pixels(own, look)

    trainer.fit(run, stage, batches, recipe.vision, lambda batch: [sample(*one) for one in batch])
