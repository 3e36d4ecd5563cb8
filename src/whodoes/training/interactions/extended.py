"""The shipped design in two stages: the pixel-free branch on every scene, then the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from whodoes.boxes import mirrored
from whodoes.detect.pairing import Inputs
from whodoes.runtime.lazy import Lazy
from whodoes.training.interactions.corpus import Labelled
from whodoes.training.interactions.looks import Look
from whodoes.training.interactions.samples import by_size, shaken
from whodoes.training.interactions.simulate import Simulator
from whodoes.training.interactions.trainer import Seen, Trainer
from whodoes.training.loop import Run

# Users may bring boxes that are exact and certain.
TRUE_BOX_SHARE = 0.05


def fit_layout(
    trainer: Trainer, run: Run, seen: Sequence[Seen], boxes_only: Sequence[Labelled]
) -> None:
    real = [(one.labelled, one.look.proposals) for one in seen if not one.mirror]
    simulator = Lazy(lambda: Simulator(real))

    def samples(generator: np.random.Generator) -> Iterator[Inputs]:
        yield from (sample for sample, _ in _draw(trainer, seen, generator))
        for labelled in boxes_only:
            exact, mirror = generator.random() < TRUE_BOX_SHARE, generator.random() < 0.5
            found = labelled.truth if exact else simulator().detect(labelled, generator)
            if mirror:
                found = replace(found, boxes=mirrored(found.boxes, labelled.scene.width))
            if len(found.people):
                yield trainer.sampler.sample(labelled, shaken(found, generator), mirror)

    def batches(generator: np.random.Generator) -> list[list[Inputs]]:
        drawn = list(samples(generator))
        return by_size(drawn, drawn, trainer.recipe.layout.batch_size, generator)

    _train_only(trainer, vision=False)
    trainer.fit(run, "layout", batches, trainer.recipe.layout)


def fit_vision(trainer: Trainer, run: Run, stage: str, seen: Sequence[Seen]) -> None:
    def batches(generator: np.random.Generator) -> list[list[tuple[Inputs, Look]]]:
        drawn = list(_draw(trainer, seen, generator))
        samples = [sample for sample, _ in drawn]
        return by_size(drawn, samples, trainer.recipe.vision.batch_size, generator)

    def load(batch: list[tuple[Inputs, Look]]) -> list[Inputs]:
        return [trainer.with_pixels(*one) for one in batch]

    _train_only(trainer, vision=True)
    trainer.fit(run, stage, batches, trainer.recipe.vision, load)


def _draw(
    trainer: Trainer, seen: Sequence[Seen], generator: np.random.Generator
) -> Iterator[tuple[Inputs, Look]]:
    """Each photo once on average, counting its mirror image."""
    for one in seen:
        if generator.random() < 0.5:
            found = shaken(one.look.proposals, generator)
            yield trainer.sampler.sample(one.labelled, found, one.mirror), one.look


def _train_only(trainer: Trainer, vision: bool) -> None:
    for name, weight in trainer.network.named_parameters():
        weight.requires_grad_(name.startswith("vision.") == vision)
