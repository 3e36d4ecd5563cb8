"""Box geometry. A box is [x1, y1, x2, y2] in continuous pixels of the upright picture."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Corners: TypeAlias = tuple[float, float, float, float]
Floats: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.integer]
Pixels: TypeAlias = NDArray[np.uint8]


def sizes(boxes: Floats) -> Floats:
    """Width and height of (..., 4) boxes."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Floats) -> Floats:
    return np.asarray(sizes(boxes).clip(0).prod(-1))


def around(centre: Floats, size: Floats) -> Floats:
    """Boxes from centres and sizes, each (..., 2)."""
    return np.concatenate([centre - size / 2, centre + size / 2], -1)


def clipped(boxes: Floats, width: float, height: float) -> Floats:
    return boxes.clip(0, np.array([width, height, width, height], boxes.dtype))


def to_shares(boxes: Floats, window: Floats) -> Floats:
    """Boxes in pixels, as shares of a window's width and height."""
    return np.asarray((boxes - np.tile(window[..., :2], 2)) / np.tile(sizes(window), 2))


def from_shares(shares: Floats, window: Floats) -> Floats:
    return np.asarray(shares * np.tile(sizes(window), 2) + np.tile(window[..., :2], 2))


def mirrored(boxes: Floats, width: float) -> Floats:
    return np.asarray(boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0], np.float32)


def intersections(first: Floats, second: Floats) -> Floats:
    """Shared area of boxes, element by element, with broadcasting."""
    low = np.maximum(first[..., :2], second[..., :2])
    return np.asarray((np.minimum(first[..., 2:], second[..., 2:]) - low).clip(0).prod(-1))


def unions(first: Floats, second: Floats) -> Floats:
    """The smallest box around both, element by element."""
    low = np.minimum(first[..., :2], second[..., :2])
    return np.concatenate([low, np.maximum(first[..., 2:], second[..., 2:])], -1)


def gaps(first: Floats, second: Floats) -> Floats:
    """How far boxes are apart, element by element, in the first's size. 0 if they touch."""
    between = np.maximum(first[..., :2] - second[..., 2:], second[..., :2] - first[..., 2:])
    return np.asarray(between.max(-1).clip(0) / np.sqrt(areas(first)).clip(1e-3))


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union, element by element, with broadcasting. Empty boxes give 0."""
    shared = intersections(first, second)
    return np.asarray(shared / np.maximum(areas(first) + areas(second) - shared, 1e-12))


def iou_table(first: Floats, second: Floats) -> Floats:
    """IoU of each of (n, 4) boxes with each of (m, 4): (n, m)."""
    return iou(first[:, None], second[None])


def coverage(boxes: Floats, rows: int, columns: int) -> Floats:
    """The share of each cell of a grid that each box covers: (n, rows * columns).

    The boxes are given as shares of the grid's width and height.
    """

    def along(low: Floats, high: Floats, count: int) -> Floats:
        edges = np.arange(count, dtype=np.float32)
        start = np.maximum(low[:, None] * count, edges)
        return np.asarray((np.minimum(high[:, None] * count, edges + 1) - start).clip(0))

    down, across = along(boxes[:, 1], boxes[:, 3], rows), along(boxes[:, 0], boxes[:, 2], columns)
    return (down[:, :, None] * across[:, None]).reshape(len(boxes), rows * columns)
