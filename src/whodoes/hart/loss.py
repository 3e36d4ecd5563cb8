"""HART's losses. Each takes a batch of boxes and gives a value for each."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes.hart.appearance import box_mask, offsets

EPSILON = 1e-8
# The attention may cover the whole frame, and its loss must stay finite there.
MAX_FRAME_SHARE = 0.99


def area(boxes: Tensor) -> Tensor:
    return (boxes[:, 2:] - boxes[:, :2]).clamp_min(0).prod(1)


def intersection(first: Tensor, second: Tensor) -> Tensor:
    low, high = (
        torch.maximum(first[:, :2], second[:, :2]),
        torch.minimum(first[:, 2:], second[:, 2:]),
    )
    return area(torch.cat([low, high], 1))


def iou(first: Tensor, second: Tensor) -> Tensor:
    shared = intersection(first, second)
    return shared / (area(first) + area(second) - shared + EPSILON)


def tracking_loss(box: Tensor, truth: Tensor) -> Tensor:
    return -(iou(box, truth) + EPSILON).log()


def spatial_attention_loss(attention: Tensor, truth: Tensor, frame: Tensor) -> Tensor:
    """The attention should cover the box, and little of the frame."""
    covered = intersection(attention, truth) / (area(truth) + EPSILON)
    return -(covered + EPSILON).log() - (-iou(attention, frame).clamp_max(MAX_FRAME_SHARE)).log1p()


def appearance_loss(mask: Tensor, truth: Tensor) -> Tensor:
    """Cross entropy of the mask's logits with tau. Foreground and background weigh alike."""
    tau = box_mask(truth, mask.shape[1])
    sides = ((tau, mask), (1 - tau, -mask))
    first, second = (
        (shares * functional.softplus(-logits)).sum((1, 2)) / shares.sum((1, 2)).clamp_min(1)
        for shares, logits in sides
    )
    return (first + second) / 2


def centre_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """For solved filters, in the spatial attention loss's place: the peak is on the centre."""
    side = logits.shape[1]
    across, down = offsets((truth[:, :2] + truth[:, 2:]) / 2, side)
    shares = (1 - across.abs() * side).relu() * (1 - down.abs() * side).relu()
    return -(shares.flatten(1) * logits.flatten(1).log_softmax(1)).sum(1)


def regulariser(parameters: Iterable[Tensor], psi: Tensor) -> Tensor:
    """R(D, theta). `psi` holds the dynamic filters of every step, a row each."""
    return sum((weight.square().sum() for weight in parameters), psi.mean(0).square().sum()) / 2


class LossWeights(nn.Module):
    """The learned lambdas. R(lambda) is -sum(log lambda): the slides' sign drives them to zero."""

    def __init__(self, factors: Sequence[float], learned: bool) -> None:
        """A loss whose factor is 0 is left out."""
        super().__init__()
        self.factors = factors
        self.roots = nn.Parameter(torch.ones(len(factors)), requires_grad=learned)

    def forward(self, losses: Tensor) -> Tensor:
        weights, factors = self.roots.square() + EPSILON, losses.new_tensor(self.factors)
        return (factors * (weights * losses - weights.log())).sum()
