"""GTNet in two stages: the pixel-free branch on every scene, then the rest on the photos."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from whodoes.boxes import mirrored
from whodoes.detect.features import FeatureMap
from whodoes.detect.pairing import Inputs, pixel_inputs
from whodoes.gtnet.network import GTNet, Projection
from whodoes.training.interactions.corpus import Labelled
from whodoes.training.interactions.looks import Look, read_look
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.samples import Objective, Sampler, by_size, collate, shaken
from whodoes.training.interactions.simulate import Simulator
from whodoes.training.loop import Schedule, fit

PROJECTION_PHOTOS = 200
# Users may bring boxes that are exact and certain.
TRUE_BOX_SHARE = 0.05


@dataclass(frozen=True)
class Seen:
    """A labelled photo or its mirror image, with its feature map already projected."""

    labelled: Labelled
    mirror: bool
    look: Look


def fit_projection(projection: Projection, files: Sequence[Path]) -> None:
    """Principal components, half whitened, at unit variance on average."""
    chosen = files[:: max(1, len(files) // PROJECTION_PHOTOS)]
    looks = [look for file in chosen if (look := read_look(file))]
    if not looks:
        return
    cells = torch.cat(
        [torch.tensor(look.features.cells).flatten(0, 1)[::2] for look in looks]
    ).float()
    spread = cells.std(0) + 0.3 * cells.std(0).mean()
    variances, axes = torch.linalg.eigh(torch.cov((cells / spread).T))
    kept = projection.axes.shape[1]
    variances, axes = variances[-kept:].clamp_min(1e-6), axes[:, -kept:]
    scales = variances**-0.25 / variances.sqrt().mean().sqrt()
    projection.mean.copy_(cells.mean(0).half())
    projection.axes.copy_((axes * scales / spread[:, None]).half())


def load_seen(
    photos: Sequence[Labelled], files: Sequence[Path], project: Callable[[Tensor], Tensor]
) -> Iterator[Seen]:
    for labelled, file in zip(photos, files, strict=True):
        if look := read_look(file):
            cells = project(torch.tensor(look.features.cells).float()).half().numpy()
            look = replace(look, features=FeatureMap(cells, look.features.view))
            yield Seen(labelled, False, look)
            yield Seen(labelled, True, look.in_mirror(labelled.scene.width))


class Trainer:
    def __init__(self, network: GTNet, sampler: Sampler, recipe: Recipe, device: str) -> None:
        self.network = network.to(device)
        self.sampler = sampler
        self.recipe = recipe
        self.device = device
        self.objective = Objective(len(sampler.verbs), recipe.reverse_weight).to(device)

    def score(self, samples: Sequence[Inputs]) -> tuple[Tensor, dict[str, Tensor]]:
        batch = collate(samples, self.device)
        verbs = torch.tensor(self.sampler.lexicon.verbs, device=self.device)
        return self.network.score(batch | {"verbs": verbs})[0], batch

    def with_pixels(self, sample: Inputs, look: Look) -> Inputs:
        roi_size = self.network.settings.roi_size
        return sample | pixel_inputs(look.proposals.boxes, look.features, look.embeddings, roi_size)

    def fit_layout(
        self, seen: Sequence[Seen], boxes_only: Sequence[Labelled], checkpoint: Path
    ) -> None:
        simulator = Simulator(
            [(one.labelled, one.look.proposals) for one in seen if not one.mirror]
        )

        def samples(generator: np.random.Generator) -> Iterator[Inputs]:
            for one in self._draw(seen, generator):
                found = shaken(one.look.proposals, generator)
                yield self.sampler.sample(one.labelled, found, one.mirror)
            for labelled in boxes_only:
                exact, mirror = generator.random() < TRUE_BOX_SHARE, generator.random() < 0.5
                found = labelled.truth if exact else simulator.detect(labelled, generator)
                if mirror:
                    found = replace(found, boxes=mirrored(found.boxes, labelled.scene.width))
                if len(found.people):
                    yield self.sampler.sample(labelled, shaken(found, generator), mirror)

        self._fit(samples, self.recipe.layout, checkpoint, vision=False)

    def fit_vision(self, seen: Sequence[Seen], checkpoint: Path) -> None:
        def samples(generator: np.random.Generator) -> Iterator[Inputs]:
            for one in self._draw(seen, generator):
                found = shaken(one.look.proposals, generator)
                yield self.with_pixels(
                    self.sampler.sample(one.labelled, found, one.mirror), one.look
                )

        self._fit(samples, self.recipe.vision, checkpoint, vision=True)

    @staticmethod
    def _draw(seen: Sequence[Seen], generator: np.random.Generator) -> Iterator[Seen]:
        """Each photo once on average, counting its mirror image."""
        return (one for one in seen if generator.random() < 0.5)

    def _fit(
        self,
        samples: Callable[[np.random.Generator], Iterator[Inputs]],
        schedule: Schedule,
        checkpoint: Path,
        vision: bool,
    ) -> None:
        for name, weight in self.network.named_parameters():
            weight.requires_grad_(name.startswith("vision.") == vision)
        fit(
            nn.ModuleList([self.network, self.objective]),
            lambda _, generator: by_size(list(samples(generator)), schedule.batch_size, generator),
            lambda batch: self.objective(*self.score(batch)),
            schedule,
            self.recipe.seed,
            checkpoint,
        )
