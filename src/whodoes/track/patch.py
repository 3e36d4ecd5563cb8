"""A target's own pixels, which find it again for a frame or two at a fraction of HART's cost."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels

# About how many cells lie along a box's side, and how many cells away it is looked for.
CELLS, REACH = 20, 3
# In grey levels, as a standard deviation: a plainer patch matches anywhere.
MIN_CONTRAST = 4
_MEAN = np.full(6, 1 / 12, np.float32)


class Patch:
    """The greys in a box, on a grid of whole pixels."""

    def __init__(self, frame: Pixels, box: Floats) -> None:
        size, centre = geometry.sizes(box).tolist(), geometry.centres(box)
        self._steps = [math.ceil(side / CELLS) for side in size]
        self._counts = [math.ceil(side / math.ceil(side / CELLS)) for side in size]
        self._offset = centre - (middle := np.floor(centre))
        greys = self._greys(frame, middle, 0).ravel()
        greys -= greys.mean()
        length = np.sqrt(greys @ greys)
        self._pattern = greys / length if length >= MIN_CONTRAST * greys.size**0.5 else None

    def find(self, frame: Pixels, expected: Floats, floor: float) -> Floats | None:
        """The box's centre, if a place near the `expected` one correlates from `floor` up."""
        if self._pattern is None:
            return None
        middle, side = np.rint(expected - self._offset), 2 * REACH + 1
        greys = self._greys(frame, middle, REACH)
        shape = side, side, *self._counts[::-1]
        places = as_strided(greys, shape, greys.strides * 2).reshape(side * side, -1)
        places = places - places.mean(1, keepdims=True)
        likeness = places @ self._pattern / np.sqrt(np.vecdot(places, places) + 1)
        row, column = divmod(int(likeness.argmax()), side)
        table = likeness.reshape(side, side)
        if table[row, column] < floor or {row, column} & {0, side - 1}:
            return None
        across = column + _summit(*table[row, column - 1 : column + 2].tolist())
        down = row + _summit(*table[row - 1 : row + 2, column].tolist())
        return np.asarray(middle + self._offset + (np.array([across, down]) - REACH) * self._steps)

    def _greys(self, frame: Pixels, middle: Floats, margin: int) -> Floats:
        """Each cell is the mean of four of its pixels. Past an edge, the last pixel repeats."""
        xs, ys = (
            int(at) + np.arange(-2 * margin - count, count + 2 * margin) * step // 2
            for at, count, step in zip(middle, self._counts, self._steps, strict=True)
        )
        left, right = (min(max(x, 0), frame.shape[1] - 1) for x in (xs[0], xs[-1]))
        rows = frame[np.minimum(np.maximum(ys, 0), len(frame) - 1), left : right + 1]
        samples = rows.take(xs - left, 1, mode="clip")
        pairs = np.add(samples[::2], samples[1::2], dtype=np.float32)
        return np.asarray(pairs.reshape(len(pairs), -1, 6) @ _MEAN)


def _summit(before: float, peak: float, after: float) -> float:
    """Of the parabola through three neighbours, in cells from the middle one."""
    return (after - before) / (4 * peak - 2 * before - 2 * after + 1e-9)
