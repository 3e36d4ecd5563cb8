"""Where to look for a lost target: one window of fixed size a frame, all over the picture."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats

# A window's side, in attentions.
ZOOM = 2
# The size at which each round looks for the target, in units of its last size.
SCALES = (1, 1, 0.75, 1, 1.33)


def windows(box: Floats, frame_size: Floats, context: float) -> Iterator[Floats]:
    """Windows without end, nearest first. They overlap by a box, so one holds the target whole."""
    for scale in cycle(SCALES):
        size = geometry.sizes(box) * scale
        span = size * context * ZOOM
        spare = (frame_size - span).clip(0)
        counts = np.ceil(spare / (span - size)).astype(int) + 1
        across, down = (
            middle + np.linspace(-room, room, count) / 2
            for middle, room, count in zip(frame_size / 2, spare, counts, strict=True)
        )
        centres = np.stack(np.meshgrid(across, down), 2).reshape(-1, 2)
        for at in np.argsort(np.linalg.norm(centres - geometry.centres(box), axis=1)):
            yield geometry.around(centres[at], span)


def best_place(logits: Floats, window: Floats) -> Floats:
    """An attention box around the highest cell of a window's map."""
    cell = np.array(np.unravel_index(logits.argmax(), logits.shape)[::-1])
    span = geometry.sizes(window)
    return geometry.around(window[:2] + (cell + 0.5) / len(logits) * span, span / ZOOM)
