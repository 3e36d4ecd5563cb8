"""Training with solved filters: frames far apart, each seen through a jolted attention.

The attention does not depend on the network, so V1 runs once for each frame, in int8 as in use.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes import boxes as geometry
from whodoes.hart import loss
from whodoes.hart.glimpse import Glimpse, cell_centres
from whodoes.hart.memory import MemoryEstimator
from whodoes.hart.state import Seen, corners
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime.network import Hardware
from whodoes.track.crops import cut
from whodoes.training.tracker.corpus import ClipSource
from whodoes.training.tracker.recipes import Recipe

# The longest gap between the first frame and the second, and between later ones.
FIRST_GAP, LATER_GAP = 150, 12
# Spreads of the attention's shift in box sizes, of its log size, and of each log side besides.
SHIFT, ZOOM, STRETCH = 0.4, 0.09, 0.06
# How often the last frame is looked at away from the target.
ELSEWHERE_SHARE = 0.15
TAUGHT_ERROR = 0.04
FOUND_IOU = 0.3


class Episode(NamedTuple):
    """V1's maps, and the true boxes as shares of the attention: NaN if the target is not in it."""

    fine: Tensor
    coarse: Tensor
    boxes: Tensor


class Episodes(nn.Module):
    def __init__(self, recipe: Recipe, source: ClipSource, hardware: Hardware) -> None:
        super().__init__()
        self.recipe, self.source, self.device = recipe, source, hardware.device
        self.v1 = load_pretrained("resnet18", hardware)
        self.estimator = MemoryEstimator(recipe.network)
        used = recipe.losses
        factors = used.tracking, used.spatial, used.appearance, used.presence
        self.weights = loss.LossWeights(factors, used.learned_weights)
        self._episodes: list[Episode] = []

    def batches(self, _: int, generator: np.random.Generator) -> Sequence[np.ndarray]:
        recipe, size = self.recipe, self.recipe.schedule.batch_size
        count = max(recipe.frames // (recipe.curriculum.longest * size), 1) * size
        self._episodes.clear()
        self._episodes.extend(self._episode(generator) for _ in range(count))
        orders = [generator.permutation(count) for _ in range(recipe.passes)]
        return list(np.reshape(orders, (-1, size)))

    def _episode(self, generator: np.random.Generator) -> Episode:
        length, settings = self.recipe.curriculum.longest, self.recipe.network
        longest = np.array([FIRST_GAP] + [LATER_GAP] * (length - 2))
        frames, boxes = self.source.draw(
            np.rint(longest ** generator.random(length - 1)).astype(int), generator
        )
        known = np.isfinite(boxes[:, 0])
        last_seen = boxes[np.maximum.accumulate(np.arange(length) * known)]
        shifts = generator.normal(0, SHIFT, (length, 2)).clip(-1.1, 1.1)
        zooms = generator.normal(0, ZOOM, (length, 1)) + generator.normal(0, STRETCH, (length, 2))
        shifts[0] = zooms[0] = 0
        if generator.random() < ELSEWHERE_SHARE:
            shifts[-1] *= generator.uniform(2.3, 3.5) / np.abs(shifts[-1]).max()
            boxes[-1] = np.nan
        sizes = geometry.sizes(last_seen)
        attention = geometry.around(
            geometry.centres(last_seen) + shifts * sizes, sizes * settings.context * np.exp(zooms)
        )
        crops = {
            name: torch.tensor(one)
            for name, one in cut(frames, attention, settings.glimpse).items()
        }
        glimpses = Glimpse()(**crops, places=cell_centres(settings.glimpse, crops["xs"]))
        fine, coarse = (torch.tensor(one).half() for one in self.v1(pixels=glimpses.numpy()))
        return Episode(fine, coarse, torch.tensor(geometry.to_shares(boxes, attention)).float())

    def loss(self, chosen: np.ndarray) -> Tensor:
        fine, coarse, boxes = (
            torch.stack([part.to(self.device).float() for part in parts], 1)
            for parts in zip(*(self._episodes[at] for at in chosen), strict=True)
        )
        steps = [(Seen(fine[at], coarse[at], boxes[at]), boxes[at]) for at in range(len(boxes))]
        # One more step shows some clips another's picture, which rarely holds the same thing.
        strangers = len(chosen) // 4
        last = Seen(*(part[-strangers - 1 : -1].flip(0) for part in steps[-1][0]))
        steps.append((last, torch.full_like(last.place, torch.nan)))

        state = self.estimator.start(steps[0][0])
        terms: list[list[Tensor]] = [[], [], [], []]
        for seen, truth in steps[1:]:
            present, truth = truth[:, 0].isfinite(), truth.nan_to_num(0.5)
            low, high = truth.chunk(2, 1)
            errors = TAUGHT_ERROR * torch.randn_like(truth)
            taught = corners(
                (low + high) / 2 + errors[:, :2] * (high - low),
                (high - low + 1e-3) * errors[:, 2:].exp(),
            )
            rates = (0.1 + 0.7 * torch.rand_like(low)) * present[:, None]
            pull = torch.full_like(low[:, :1], self.recipe.habits.pull / 2)
            estimate = self.estimator.step(seen, state[: len(truth)], rates, pull, taught)
            found = present & (loss.iou(estimate.box, truth) > FOUND_IOU)
            terms[0].append(loss.tracking_loss(estimate.box, truth)[found])
            terms[1].append(loss.centre_loss(estimate.detail, truth)[present])
            terms[2].append(loss.appearance_loss(estimate.mask, truth)[present])
            terms[3].append(functional.softplus(torch.where(found, -1, 1) * estimate.presence))
            state = estimate.state
        means = torch.stack([(term := torch.cat(one)).sum() / max(len(term), 1) for one in terms])
        total: Tensor = self.weights(means)
        return total
