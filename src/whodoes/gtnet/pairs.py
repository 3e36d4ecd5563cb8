"""Moving between values per box (batch, boxes, width) and per pair (batch, pairs, width).

`pairs` is (batch, pairs, 2): the box index of the person, then of the object. Box 0 is the null
object, and a pair (0, 0) is padding.
"""

import torch
from torch import Tensor, nn


def take(values: Tensor, index: Tensor) -> Tensor:
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[2]))


def both(values: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """The person's and the object's value, for each pair."""
    return take(values, pairs[..., 0]), take(values, pairs[..., 1])


def group_max(values: Tensor, index: Tensor, boxes: int) -> Tensor:
    """For each pair, the maximum over the pairs that have the same box in `index`."""
    lowest = values.new_full((values.shape[0], boxes, values.shape[2]), -1e4)
    spread = index[..., None].expand_as(values)
    return lowest.scatter_reduce(1, spread, values, "amax").gather(1, spread)


def rival_maxima(values: Tensor, pairs: Tensor, boxes: int) -> tuple[Tensor, Tensor]:
    """Maxima over each pair's person and over its object. Nobody competes for the null object."""
    of_object = torch.where(pairs[..., 1:] > 0, group_max(values, pairs[..., 1], boxes), values)
    return group_max(values, pairs[..., 0], boxes), of_object


class PairLinear(nn.Module):
    """FC(person ‖ object), computed once for each box and not for each pair."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.person = nn.Linear(inputs, outputs)
        self.object = nn.Linear(inputs, outputs, bias=False)

    def forward(self, people: Tensor, objects: Tensor, pairs: Tensor) -> Tensor:
        return take(self.person(people), pairs[..., 0]) + take(self.object(objects), pairs[..., 1])
