"""Cutting the attention's part out of a frame, at a cost that does not follow the frame's size."""

from collections.abc import Sequence

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels

# A crop holds at most this many samples for each of the glimpse's pixels.
OVERSAMPLING = 1.5
# In pixels, for the tails of the outermost Gaussians.
MARGIN = 2
# A smaller or thinner box is followed together with some of its surroundings.
MIN_SIDE = 8
MAX_ASPECT = 3


def padded(size: Floats) -> Floats:
    return np.asarray(np.maximum(size, max(MIN_SIDE, size.max() / MAX_ASPECT)))


def cut(frames: Sequence[Pixels], attention: Floats, side: int) -> dict[str, np.ndarray]:
    """The inputs of a glimpse of side x side pixels, from a frame for each attention box.

    A large window is sampled sparsely. Past a frame's edge, its last pixel repeats.
    """
    extents, centres = geometry.sizes(attention) + 2 * MARGIN, geometry.centres(attention)
    steps = np.ceil(extents / (side * OVERSAMPLING)).astype(int)
    counts = np.ceil(extents / steps).max(0).astype(int) + 1
    middles = np.floor(centres).astype(int)
    xs, ys = (
        middles[:, [axis]] + (np.arange(count) - count // 2) * steps[:, [axis]]
        for axis, count in enumerate(counts)
    )
    crops = np.empty((len(frames), counts[1], counts[0], 3), np.uint8)
    for crop, frame, columns, rows in zip(crops, frames, xs, ys, strict=True):
        columns, rows = columns.clip(0, frame.shape[1] - 1), rows.clip(0, frame.shape[0] - 1)
        frame[rows, columns[0] : columns[-1] + 1].take(columns - columns[0], 1, crop, "clip")
    return {
        "crops": crops,
        "xs": xs.astype(np.float32) + 0.5,
        "ys": ys.astype(np.float32) + 0.5,
        "attention": attention.astype(np.float32),
    }
