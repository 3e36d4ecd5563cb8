"""What speaks for a box: its credence, its colours and its place."""

from collections.abc import Iterator

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.scene import Scene
from whodoes.track.crops import padded

STRIPES, LEVELS = 3, 4
CROWDING, SMALLNESS, SMALL_SIDE = 3, 3, 0.1
# The part of a box that is seldom background, as shares of it.
_ACROSS, _DOWN = np.linspace(0.25, 0.75, 12), np.linspace(0.1, 0.9, 12 * STRIPES)


def credence(scene: Scene, view_area: float) -> Floats:
    """The logit of each box's score, less what DETR's mistakes on small and crowded people cost.

    `view_area` is how much of the frame DETR sees at once, in pixels.
    """
    boxes = np.reshape([one.box for one in scene.boxes], (-1, 4))
    scores = np.clip([one.score or 0 for one in scene.boxes], 1e-3, 0.9995)
    labels = np.array([one.label for one in scene.boxes])
    areas = geometry.areas(boxes).clip(1)
    shared = geometry.intersections(boxes[:, None], boxes) / np.minimum(areas[:, None], areas)
    better = (labels[:, None] == labels) & (scores[:, None] < scores)
    crowded = (shared * better).max(1, initial=0)
    small = (1 - np.sqrt(areas / view_area) / SMALL_SIDE).clip(0)
    return np.asarray(np.log(scores / (1 - scores)) - CROWDING * crowded - SMALLNESS * small)


def colours(pixels: Pixels, boxes: Floats) -> Floats:
    """Unit vectors whose products say how alike two boxes' stripes are in colour, from 0 to 1."""
    height, width = pixels.shape[:2]
    sizes = geometry.sizes(boxes)
    xs = (boxes[:, :1] + sizes[:, :1] * _ACROSS).astype(int).clip(0, width - 1)
    ys = (boxes[:, 1:2] + sizes[:, 1:] * _DOWN).astype(int).clip(0, height - 1)
    samples = pixels[ys[:, :, None], xs[:, None]].reshape(len(boxes), STRIPES, 144, 3) / 255
    # Brightness and two hues, each spread softly over its levels.
    bright = samples.mean(-1)
    hues = (samples[..., [0, 2]] - samples[..., 1:2]) / (bright[..., None] + 0.15)
    places = np.stack([np.sqrt(bright), *(0.5 + hues.transpose(3, 0, 1, 2))], -1).clip(0, 1)
    near = (1 - np.abs(places[..., None] * LEVELS - np.arange(LEVELS + 1))).clip(0)
    both = near[..., 1, :, None] * near[..., 2, None, :]
    counts = near[..., 0, :].swapaxes(-1, -2) @ both.reshape(*both.shape[:3], (LEVELS + 1) ** 2)
    return np.asarray(np.sqrt(counts / (144 * STRIPES)).reshape(len(boxes), STRIPES * 125))


def closeness(expected: Floats, found: Floats, slack: Floats) -> Floats:
    """(tracks, detections) from 0 to 1. `slack` is how far each track may be off, in its sizes."""
    own = np.array([padded(size) for size in geometry.sizes(expected)]).reshape(-1, 1, 2)
    other = np.array([padded(size) for size in geometry.sizes(found)]).reshape(1, -1, 2)
    apart = (geometry.centres(expected)[:, None] - geometry.centres(found)) / ((own + other) / 2)
    grown = np.log(own / other) * (0.4, 1)
    spread = slack[:, None]
    distance = (apart**2).sum(2) / spread**2 + (grown**2).sum(2) / (0.25 + 0.2 * spread) ** 2
    return np.asarray(np.exp(-distance / 2))


def best_pairs(affinity: Floats, floor: float) -> Iterator[tuple[int, int]]:
    """Rows and columns, each at most once, best first."""
    rows, columns = np.nonzero(affinity >= floor)
    taken_rows, taken_columns = set(), set()
    for at in np.argsort(-affinity[rows, columns], kind="stable"):
        row, column = int(rows[at]), int(columns[at])
        if row not in taken_rows and column not in taken_columns:
            taken_rows.add(row)
            taken_columns.add(column)
            yield row, column
