"""Filters that are solved, not predicted: ridge regression on a feature map."""

import torch
from torch import Tensor
from torch.nn import functional


class Correlation:
    """Sliding a size x size filter over a square map, as a linear function of the filter.

    Each member of the batch has its own filter, flattened. No patch is ever unfolded: every tap
    meets every cell in one small product, and the results are shifted into place.
    """

    def __init__(self, features: Tensor, size: int) -> None:
        self.side, self.taps = features.shape[2], size**2
        self._features = features.flatten(2)
        self._cells = self._features.transpose(1, 2)
        if size > 1:
            cells, numbers = self.side**2, torch.arange(self.side, device=features.device)
            along = numbers + torch.arange(size, device=features.device)[:, None] - size // 2
            along = torch.where((along >= 0) & (along < self.side), along, cells)
            # For each tap and cell, the cell under that tap, or one past the last for none.
            under = (along[:, None, :, None] * self.side + along[None, :, None, :]).clamp_max(cells)
            under = under.reshape(self.taps, cells)
            starts = torch.arange(self.taps, device=features.device)[:, None] * cells
            self._forward = torch.where(under < cells, under + starts, self.taps * cells).flatten()
            self._backward = under.flip(0).flatten()

    def _shifted(self, values: Tensor, places: Tensor) -> Tensor:
        chosen = functional.pad(values, (0, 1)).gather(1, places.expand(values.shape[0], -1))
        return torch.unflatten(chosen, 1, (self.taps, -1))

    def __call__(self, filters: Tensor) -> Tensor:
        """The response, as (batch, cells)."""
        products = (torch.unflatten(filters, 1, (self.taps, -1)) @ self._features).flatten(1)
        return self._shifted(products, self._forward).sum(1) if self.taps > 1 else products

    def transposed(self, errors: Tensor) -> Tensor:
        spread = self._shifted(errors, self._backward) if self.taps > 1 else errors[:, None]
        return (spread @ self._cells).flatten(1)


def ridge_step(respond: Correlation, errors: Tensor, stiffness: Tensor, iterations: int) -> Tensor:
    """The d that minimises |respond(d) - errors|^2 + stiffness |d|^2, by conjugate gradients."""

    def square(vector: Tensor) -> Tensor:
        return (vector * vector).sum(1, keepdim=True) + 1e-8

    direction = residual = respond.transposed(errors)
    change, left = torch.zeros_like(residual), square(residual)
    for iteration in range(iterations):
        moved = respond(direction)
        length = left / (square(moved) + stiffness * square(direction))
        change = change + length * direction
        if iteration + 1 < iterations:
            residual = residual - length * (respond.transposed(moved) + stiffness * direction)
            before, left = left, square(residual)
            direction = residual + left / before * direction
    return change
