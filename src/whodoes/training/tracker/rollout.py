"""Training with predicted filters, as in the paper: the network moves its own attention."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from whodoes.hart import loss
from whodoes.hart.memory import MemoryEstimator
from whodoes.hart.network import HART
from whodoes.hart.state import LSTMEstimator, Seen, corners
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.track.crops import cut
from whodoes.training.tracker.corpus import ClipSource
from whodoes.training.tracker.recipes import Recipe


class Rollout(nn.Module):
    """A batch is the seed of its clips."""

    def __init__(self, recipe: Recipe, source: ClipSource) -> None:
        super().__init__()
        self.recipe, self.source = recipe, source
        self.hart = HART(recipe.network)
        stored = CHECKPOINTS["resnet18"]
        v1 = self.hart.v1
        v1.load_state_dict({name: torch.tensor(stored.tensor(name)) for name in v1.state_dict()})
        used = recipe.losses
        factors = used.tracking, used.spatial, used.appearance * recipe.network.dorsal
        self.weights = loss.LossWeights(factors, used.learned_weights)
        # Buffers, so that a resumed run keeps its place in the curriculum.
        self.length: Tensor
        self.overlaps: Tensor
        self.since: Tensor
        self.register_buffer("length", torch.tensor(recipe.curriculum.shortest))
        self.register_buffer("overlaps", torch.zeros(2))
        self.register_buffer("since", torch.tensor(0))

    @property
    def estimator(self) -> LSTMEstimator | MemoryEstimator:
        return self.hart.estimator

    def batches(self, epoch: int, generator: np.random.Generator) -> Sequence[int]:
        mean = float(self.overlaps[0] / self.overlaps[1].clamp_min(1))
        length = self.recipe.curriculum.after(int(self.length), mean)
        if length != self.length and epoch - self.since >= self.recipe.curriculum.patience:
            self.length.fill_(length)
            self.since.fill_(epoch)
        self.overlaps.zero_()
        count = self.recipe.frames // (int(self.length) * self.recipe.schedule.batch_size)
        return [int(seed) for seed in generator.integers(2**31, size=max(count, 1))]

    def loss(self, seed: int) -> Tensor:
        generator, device = np.random.default_rng(seed), self.length.device
        gaps = np.ones(int(self.length) - 1, int)
        clips = [self.source.draw(gaps, generator) for _ in range(self.recipe.schedule.batch_size)]
        boxes = torch.tensor(np.stack([clip[1] for clip in clips], 1), device=device).float()
        sizes = torch.tensor([clip[0][0].shape[1::-1] for clip in clips], device=device).float()
        frame = torch.cat([0 * sizes, sizes], 1)

        def see(time: int, attention: Tensor) -> Seen:
            pictures, windows = [clip[0][time] for clip in clips], attention.detach().cpu().numpy()
            crop = cut(pictures, windows, self.recipe.network.glimpse)
            crops, xs, ys = (
                torch.tensor(crop[name], device=device) for name in ("crops", "xs", "ys")
            )
            return self.hart.see(crops, xs, ys, attention, sizes)

        low, high = boxes[0].chunk(2, 1)
        attention = corners((low + high) / 2, (high - low) * self.recipe.network.context)
        state, terms, filters = self.estimator.start(see(0, attention)), [], []
        for time in range(1, len(boxes)):
            assert isinstance(self.estimator, LSTMEstimator)
            estimate = self.estimator.step(see(time, attention), state)
            origin, span = (
                attention[:, :2].repeat(1, 2),
                (attention[:, 2:] - attention[:, :2]).repeat(1, 2),
            )
            present = boxes[time, :, 0].isfinite()
            truth, box = boxes[time].nan_to_num(), origin + span * estimate.box
            losses = [
                loss.tracking_loss(box, truth),
                loss.spatial_attention_loss(attention, truth, frame),
                loss.appearance_loss(estimate.mask, ((truth - origin) / span).detach()),
                loss.iou(box, truth).detach(),
            ]
            terms.append(torch.stack(losses, 1)[present])
            filters.append(estimate.detail)
            attention, state = origin + span * estimate.attention, estimate.state
        every = torch.cat(terms)
        self.overlaps += torch.tensor([every[:, 3].sum().item(), len(every)], device=device)
        total: Tensor = self.weights(every[:, :3].sum(0) / max(len(every), 1))
        penalty = loss.regulariser(self.estimator.parameters(), torch.cat(filters))
        return total + self.recipe.regularisation * penalty
