"""Captions that stay inside the picture and off each other."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageDraw, ImageFont

from whodoes import boxes as geometry
from whodoes.boxes import Floats

PADDING = 3
PLACES_ACROSS = 40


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
        room = (self._frame - size).clip(0)
        liked = np.array([box[0], box[1] - size[1]])
        across, down = (
            np.concatenate(
                [
                    [liked[axis], box[axis], box[axis + 2], box[axis + 2] - size[axis]],
                    [box[axis] - size[axis]],
                    liked[axis] + np.linspace(-1, 1, PLACES_ACROSS) * 0.6 * self._frame.min(),
                ]
            ).clip(0, room[axis])
            for axis in (0, 1)
        )
        corners = np.stack(np.meshgrid(across, down), 2).reshape(-1, 2)
        places = np.concatenate([corners, corners + size], 1)
        gaps = np.maximum(box[:2] - places[:, 2:], places[:, :2] - box[2:]).clip(0).sum(1)
        cost = (3 * gaps + 0.3 * np.abs(corners - liked).sum(1)) / self._frame.min()
        for boxes, weight in ((self._taken, 50), (self._busy, 0.5)):
            cost += weight * geometry.intersections(places[:, None], boxes).sum(1) / size.prod()
        return np.asarray(places[cost.argmin()])


def line_height(font: ImageFont.FreeTypeFont) -> int:
    return round(1.2 * font.size)
