"""Captions that stay inside the picture and off each other."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageDraw, ImageFont

from whodoes import boxes as geometry
from whodoes.boxes import Floats

PADDING = 3
# The places that are tried around the best one, as shares of the picture's shorter side.
_SPREAD = np.linspace(-1, 1, 40) * 0.6


class Captions:
    """`busy` boxes are covered only where nothing better is near."""

    def __init__(
        self,
        pen: ImageDraw.ImageDraw,
        size: Sequence[int],
        font: ImageFont.FreeTypeFont,
        busy: Floats,
    ) -> None:
        self._pen, self._font, self._busy = pen, font, busy
        self._frame = np.array(size, float)
        self._taken = np.zeros((0, 4))
        self._texts: list[tuple[str, str]] = []

    def add(self, text: str, box: Floats, colour: str) -> None:
        """Find a place by the box, and draw a line to it if it is not close."""
        lines = text.split("\n")
        width = max(map(self._font.getlength, lines))
        size = np.array([width, len(lines) * line_height(self._font)]) + 2 * PADDING
        place = self._best_place(size, box)
        anchor = geometry.centres(place).clip(box[:2], box[2:])
        start = anchor.clip(place[:2], place[2:])
        if np.abs(anchor - start).max() > PADDING:
            self._pen.line([*start, *anchor], colour, 2)
        self._taken = np.vstack([self._taken, place])
        self._texts.append((text, colour))

    def draw(self) -> None:
        """Last of all, so that no line crosses a caption."""
        for place, (text, colour) in zip(self._taken, self._texts, strict=True):
            self._pen.rounded_rectangle(place.tolist(), PADDING, colour, "black")
            for number, line in enumerate(text.split("\n")):
                top = place[1] + PADDING + number * line_height(self._font)
                self._pen.text((place[0] + PADDING, top), line, "black", self._font)

    def _best_place(self, size: Floats, box: Floats) -> Floats:
        """Of a grid of places. Each cost is a sum or a product of one across and one down."""
        others, shorter = np.vstack([self._taken, self._busy]), self._frame.min()
        low, high, size = box[:2, None], box[2:, None], size[:, None]
        liked = low - size * [[0], [1]]
        starts = np.hstack([liked, low, high, high - size, low - size, liked + _SPREAD * shorter])
        starts = starts.clip(0, (self._frame[:, None] - size).clip(0))
        ends = starts + size
        gaps = np.maximum(low - ends, starts - high).clip(0)
        across, down = (3 * gaps + 0.3 * np.abs(starts - liked)) / shorter
        wide, tall = (
            np.minimum(ends[..., None], others.T[2:, None])
            - np.maximum(starts[..., None], others.T[:2, None])
        ).clip(0)
        weights = np.repeat([50, 0.5], [len(self._taken), len(self._busy)]) / size.prod()
        cost = down[:, None] + across + tall * weights @ wide.T
        row, column = divmod(int(cost.argmin()), len(cost))
        return np.array([starts[0, column], starts[1, row], ends[0, column], ends[1, row]])


def line_height(font: ImageFont.FreeTypeFont) -> int:
    return round(1.2 * font.size)
