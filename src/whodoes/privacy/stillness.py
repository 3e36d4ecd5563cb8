"""A part of a video that has stopped changing is not searched again: it keeps the boxes it had."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from PIL import Image

from whodoes.boxes import Floats
from whodoes.detect.zoom import Lens
from whodoes.privacy.masks import search_lenses

# In the pixels of the closest lens: smaller than any person that the detector finds.
CELL = 4
# One cell that is off by this share of the picture's contrast is a change.
CHANGE = 0.05
# So is this share of its own level, and a little noise: a lamp must not hide what is dim.
OWN_CHANGE, NOISE = 0.1, 2


class Part(NamedTuple):
    """A lens on one frame. If it is `due`, its one search has yet to be made."""

    lens: Lens
    due: bool
    searches: list[Future[Floats]]

    def boxes(self) -> Floats:
        return np.concatenate([search.result() for search in self.searches])


class Stillness:
    """A still part is searched in `tries` frames, in case the detector blinks, and keeps all."""

    def __init__(self, tries: int) -> None:
        self._tries = tries
        # For each lens: its cells when they last changed, and the searches since.
        self._since: dict[bytes, tuple[np.ndarray, list[Future[Floats]]]] = {}

    def parts(self, picture: Image.Image) -> list[Part]:
        """Of the next frame."""
        lenses = search_lenses(picture)
        side = max(1, int(CELL / max(lens.scale for lens in lenses)))
        cells = np.asarray(picture.reduce(side), np.int16)
        limit, parts = CHANGE * np.ptp(cells), []
        for lens in lenses:
            left, top, right, bottom = (lens.box // side).astype(int).clip(0)
            now, key = cells[top : bottom + 1, left : right + 1], lens.box.tobytes()
            allowed = np.minimum(limit, NOISE + OWN_CHANGE * now.max(-1, keepdims=True))
            if key not in self._since or (np.abs(now - self._since[key][0]) > allowed).any():
                self._since[key] = now.copy(), []
            searches = self._since[key][1]
            if due := len(searches) < self._tries:
                searches.append(Future())
            parts.append(Part(lens, due, searches[-1:] if due else searches))
        return parts
