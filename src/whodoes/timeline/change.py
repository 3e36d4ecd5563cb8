"""What changed between two frames, judged on thumbnails."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from whodoes.boxes import Floats, Pixels

ROWS, COLUMNS = 72, 128
# Each cell is the mean of this many pixels, squared, which evens out a sensor's noise.
SAMPLES = 4
# In grey levels.
CHANGED_CELL = 14
# For cuts, at half a thumbnail's size: the blocks, and how far one may have moved.
BLOCK_ROWS, BLOCK_COLUMNS, REACH = 6, 8, 4
# A block is explained if what is left after moving it is under this share of its contrast.
RESIDUAL_SHARE = 0.35
NOISE = 3


def thumbnail(pixels: Pixels, rows: int = ROWS, columns: int = COLUMNS) -> Floats:
    """(rows, columns, 3), at a cost that hardly follows the picture's size."""
    down, across = (
        ((np.arange(count * SAMPLES) + 0.5) * length / (count * SAMPLES)).astype(int)
        for count, length in zip((rows, columns), pixels.shape, strict=False)
    )
    samples = Image.fromarray(pixels[down].take(across, 1))
    return np.asarray(samples.reduce(SAMPLES), np.float32)


def changed_cells(first: Floats, second: Floats) -> np.ndarray:
    """A mask as (rows, columns). A drift in exposure changes nothing."""
    gain = np.clip((first.mean() + 1) / (second.mean() + 1), 0.85, 1.18)
    apart = [np.abs(first - second * one) > CHANGED_CELL for one in (1, gain)]
    plain, evened = (one[..., 0] | one[..., 1] | one[..., 2] for one in apart)
    return np.asarray(plain & evened)


def novelty(before: Floats, after: Floats) -> float:
    """The share of a picture that neither motion nor lighting explains. Plain parts abstain."""
    before, after = (
        (one[::2, ::2] + one[1::2, ::2] + one[::2, 1::2] + one[1::2, 1::2]).transpose(2, 0, 1) / 4
        for one in (before, after)
    )
    gain = np.clip((after.mean() + 1) / (before.mean() + 1), 0.6, 1.7)
    gains = (1, gain) if abs(gain - 1) > 0.03 else (1,)
    return min(_unexplained(before * one, after) for one in gains)


def _unexplained(before: Floats, after: Floats) -> float:
    padded = np.pad(before, ((0, 0), (REACH, REACH), (REACH, REACH)), "edge")
    moved = sliding_window_view(padded, after.shape[1:], (1, 2))
    residual = _block_means(np.abs(moved - after[:, None, None]).mean(0)).min((0, 1))
    contrast = _contrast(before) + _contrast(after)
    unexplained = residual > RESIDUAL_SHARE * contrast + NOISE
    voting = unexplained | (contrast > 2 * NOISE)
    return float(unexplained.sum() / max(voting.sum(), voting.size / 4))


def _block_means(values: Floats) -> Floats:
    *rest, _, columns = values.shape
    strips = values.reshape(*rest, -1, BLOCK_ROWS, columns).mean(-2)
    return np.asarray(strips.reshape(*strips.shape[:-1], -1, BLOCK_COLUMNS).mean(-1))


def _contrast(picture: Floats) -> Floats:
    levels = _block_means(picture).repeat(BLOCK_ROWS, 1).repeat(BLOCK_COLUMNS, 2)
    return _block_means(np.abs(picture - levels).mean(0))


def turning_point(times: Sequence[float], patches: Sequence[Floats]) -> float:
    """The time from which a patch looks more like its last state than like its first."""
    stack = np.array(patches).reshape(len(patches), -1)
    leaning = np.abs(stack - stack[-1]).mean(1) - np.abs(stack - stack[0]).mean(1)
    # Where the picture does not tell, the middle is the least wrong.
    leaning += np.interp(times, (times[0], times[-1]), (1, -1))
    return times[int(leaning[:-1].cumsum().argmax()) + 1]
