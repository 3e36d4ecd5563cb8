"""Windows that show parts of a large picture in full detail, and what is found through them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect.proposals import Proposals, merge_duplicates

# In the detector's pixels: a tile's largest size, the overlap of tiles, and a window's least side.
TILE, OVERLAP, LEAST_SIDE = np.array([900, 680]), 128, 400
# Each level of windows sees at most this many times more closely than the one before.
LEVEL_STEP = 3.5
# In the detector's pixels, the size under which a closer window knows better.
SMALL_BOX = 56
EDGE = 3


class Lens(NamedTuple):
    """A box of the picture, which the detector sees at this many pixels."""

    box: Floats
    pixels: int

    @property
    def scale(self) -> float:
        return math.sqrt(self.pixels / float(geometry.areas(self.box)))


def lenses(frame: Floats, regions: Sequence[Floats], pixels: int, scale: float = 1) -> list[Lens]:
    """The whole picture first, then ever closer, until the regions are seen at `scale`."""
    whole = Lens(frame, pixels)
    if whole.scale >= scale:
        return [whole]
    levels = math.ceil(math.log(scale / whole.scale, LEVEL_STEP))
    closer = []
    for level in range(1, levels + 1):
        own = whole.scale * (scale / whole.scale) ** (level / levels)
        for region in _merged(regions):
            size = np.maximum(geometry.sizes(region), LEAST_SIDE / scale)
            size = np.minimum(size, frame[2:])
            centre = geometry.centres(region).clip(size / 2, frame[2:] - size / 2)
            # A region that fits one tile needs no level in between.
            if level == levels or (size * scale).prod() > TILE.prod():
                for tile in _tiles(geometry.around(centre, size), own):
                    closer.append(Lens(tile, max(pixels, round(geometry.areas(tile) * own**2))))
    return closer if len(closer) == 1 and np.allclose(closer[0].box, frame) else [whole, *closer]


def _merged(regions: Sequence[Floats]) -> list[Floats]:
    """Two regions become one if that is no more to look at."""
    merged: list[Floats] = []
    for region in regions:
        for at, other in enumerate(merged):
            both = geometry.unions(region, other)
            if geometry.areas(both) <= geometry.areas(region) + geometry.areas(other):
                merged[at] = both
                break
        else:
            merged.append(region)
    return merged


def _tiles(region: Floats, scale: float) -> Iterator[Floats]:
    size, overlap = geometry.sizes(region), OVERLAP / scale
    counts = np.ceil((size - overlap) / (TILE / scale - overlap)).clip(1).astype(int)
    if (size * scale).prod() <= TILE.prod():
        counts[:] = 1
    side = (size + (counts - 1) * overlap) / counts
    for step in np.ndindex(*counts):
        corner = region[:2] + step * (side - overlap)
        yield np.concatenate([corner, corner + side]).astype(np.float32)


def contained(boxes: Floats, lens: Lens, frame: Floats) -> np.ndarray:
    """Which boxes a window shows whole. One at its edge is cut, unless the picture ends."""
    margin = EDGE / lens.scale
    low = np.where(lens.box[:2] < 1, -np.inf, lens.box[:2] + margin)
    high = np.where(lens.box[2:] > frame[2:] - 1, np.inf, lens.box[2:] - margin)
    return np.asarray(((boxes[:, :2] >= low) & (boxes[:, 2:] <= high)).all(1))


def closest(boxes: Floats, chosen: Sequence[Lens], frame: Floats) -> Indices:
    """For each box, the closest window that shows it whole, and of those the most central."""
    merits = [
        np.where(contained(boxes, lens, frame), 10 * math.log(lens.scale), -np.inf)
        - np.abs(geometry.centres(geometry.to_shares(boxes, lens.box)) - 0.5).max(1)
        for lens in chosen
    ]
    return np.asarray(np.argmax(merits, 0))


def combined(views: Sequence[tuple[Lens, Proposals]], frame: Floats) -> Proposals:
    """One list from what each window found."""
    parts = []
    for lens, found in views:
        kept = contained(found.boxes, lens, frame)
        small = geometry.sizes(found.boxes).max(1, initial=0) * lens.scale < SMALL_BOX
        for other, _ in views:
            if other.scale > 1.5 * lens.scale:
                kept &= ~(small & contained(found.boxes, other, frame))
        parts.append(found[np.flatnonzero(kept)])
    return merge_duplicates(Proposals.join(parts))
