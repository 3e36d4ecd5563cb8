"""The part of the frame that is watched for motion: all of it, or what lies around the zones."""

import math
from collections.abc import Sequence

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.timeline import change
from whodoes.zones import Zone

# In pixels around a zone, for the rest of whoever stands in it: left, above, right and below.
SURROUNDINGS = np.array([-48, -160, 48, 48])
# With zones, a thumbnail's cell is at most this many pixels wide, so that distant people show.
ZONE_CELL = 10
# About how many pixels of a zone the detector sees at once.
ZONE_VIEW = 300_000


class Gaze:
    def __init__(self, width: int, height: int, zones: Sequence[Zone] = ()) -> None:
        self.size, self.zones = np.array([width, height], float), zones
        self.regions = [geometry.clipped(zone.hull + SURROUNDINGS, width, height) for zone in zones]
        self.view_area = min(width * height, ZONE_VIEW if zones else math.inf)
        corners = np.array(self.regions if zones else [[0, 0, width, height]])
        self._low, self._high = corners[:, :2].min(0).astype(int), corners[:, 2:].max(0).astype(int)
        span, self._grid = self._high - self._low, np.array([change.COLUMNS, change.ROWS])
        self._watched: np.ndarray | bool = True
        if zones:
            self._grid = np.maximum(self._grid, np.minimum(span // ZONE_CELL, 3 * self._grid))
            centres = np.stack(np.meshgrid(*map(np.arange, self._grid)), 2) + 0.5
            centres = self._low + centres * span / self._grid
            self._watched = np.any([zone.contains(centres) for zone in zones], 0)

    def thumbnail(self, pixels: Pixels) -> Floats:
        (left, top), (right, bottom), (columns, rows) = self._low, self._high, self._grid
        return change.thumbnail(pixels[top:bottom, left:right], rows, columns)

    def stirred(self, before: Floats, after: Floats) -> int:
        """How many watched cells differ between two thumbnails."""
        return int((change.changed_cells(before, after) & self._watched).sum())

    def cells(self, box: Floats) -> tuple[slice, slice]:
        """The rows and columns of a thumbnail that a box touches: at least one of each."""
        start, end = (box.reshape(2, 2) - self._low) / (self._high - self._low) * self._grid
        low = np.floor(start).clip(0, self._grid - 1).astype(int)
        high = np.ceil(end).clip(low + 1, self._grid).astype(int)
        return slice(low[1], high[1]), slice(low[0], high[0])
