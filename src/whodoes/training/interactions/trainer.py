"""What GTNet's two designs share in training: the network, its samples and its loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from whodoes.detect.pairing import Inputs, pixel_inputs
from whodoes.gtnet.network import GTNet, Projection
from whodoes.training.interactions.corpus import Labelled
from whodoes.training.interactions.looks import Look
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.samples import Objective, Sampler, collate
from whodoes.training.loop import Run
from whodoes.training.schedule import Schedule


@dataclass(frozen=True)
class Seen:
    """A labelled photo or its mirror image, with its feature map already projected."""

    labelled: Labelled
    mirror: bool
    look: Look


def fit_projection(projection: Projection, looks: Sequence[Look]) -> None:
    """Principal components, half whitened, at unit variance on average."""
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


class Trainer:
    def __init__(self, network: GTNet, sampler: Sampler, recipe: Recipe, device: str) -> None:
        self.network = network.to(device)
        self.sampler = sampler
        self.recipe = recipe
        self.device = device
        self.objective = Objective(len(sampler.verbs), recipe).to(device)

    def score(self, samples: Sequence[Inputs]) -> tuple[Tensor, dict[str, Tensor]]:
        batch = collate(samples, self.device)
        verbs = torch.tensor(self.sampler.lexicon.verbs, device=self.device)
        return self.network.score(batch | {"verbs": verbs}).log_scores, batch

    def with_pixels(self, sample: Inputs, look: Look) -> Inputs:
        roi_size = self.network.settings.roi_size
        return sample | pixel_inputs(look.proposals.boxes, look.features, look.embeddings, roi_size)

    def fit(
        self,
        run: Run,
        stage: str,
        batches: Callable[[np.random.Generator], Sequence[Any]],
        schedule: Schedule,
        load: Callable[[Any], Sequence[Inputs]] | None = None,
    ) -> None:
        run.fit(
            stage,
            nn.ModuleList([self.network, self.objective]),
            lambda _, generator: batches(generator),
            lambda batch: self.objective(*self.score(batch)),
            schedule,
            self.recipe.seed,
            load,
        )
