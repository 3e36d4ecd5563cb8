"""A panorama is looked at in overlapping windows. Any other photo is one window."""

import math
from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices

# Width over height, and height over width, past which a photo is split. One person may be tall.
WIDE, TALL = 3, 5
# In units of the shorter side.
CORE_LENGTH = 1.2
MARGIN = 0.4
MAX_WINDOWS = 16


@dataclass(frozen=True)
class Window:
    """Cores do not overlap: a box belongs to the window whose core holds its centre."""

    box: Floats
    core: Floats

    def owns(self, boxes: Floats) -> Indices:
        centres = geometry.centres(boxes)
        return np.flatnonzero(((centres >= self.core[:2]) & (centres < self.core[2:])).all(1))

    def touches(self, boxes: Floats) -> Indices:
        return np.flatnonzero(
            ((boxes[:, 2:] >= self.box[:2]) & (boxes[:, :2] <= self.box[2:])).all(1)
        )


def split(width: int, height: int) -> list[Window]:
    axis = int(height > width)
    length, breadth = max(width, height), min(width, height)
    count = 1
    if length > breadth * (WIDE, TALL)[axis]:
        count = min(math.ceil(length / (CORE_LENGTH * breadth)), MAX_WINDOWS)
    edges = np.linspace(0, length, count + 1)
    windows = []
    for number in range(count):
        box = np.array([0, 0, width, height], np.float32)
        core = np.array([-np.inf, -np.inf, np.inf, np.inf])
        if number > 0:
            core[axis], box[axis] = edges[number], edges[number] - MARGIN * breadth
        if number < count - 1:
            core[axis + 2], box[axis + 2] = edges[number + 1], edges[number + 1] + MARGIN * breadth
        windows.append(Window(box, core))
    return windows
