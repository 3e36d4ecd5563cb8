"""A labelled track, and the text files of numbers that data sets keep tracks in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.datasets.lines import check_size, placed_lines
from whodoes.errors import InputError
from whodoes.media.listing import natural

# Over nine hours at 30 frames a second.
MAX_FRAME = 10**6


@dataclass(frozen=True)
class Track:
    """`boxes` is (frames, 4) from `first_frame` on, with NaN where the target is hidden."""

    name: str
    video: Path
    first_frame: int
    boxes: Floats

    @property
    def end(self) -> int:
        return self.first_frame + len(self.boxes)


def from_first_box(name: str, video: Path, first_frame: int, boxes: Floats) -> list[Track]:
    """One track, or none if there is no box. A box without an area marks a hidden target."""
    boxes = np.where((geometry.sizes(boxes) > 0).all(1, keepdims=True), boxes, np.nan)
    starts = np.flatnonzero(np.isfinite(boxes[:, 0]))[:1].tolist()
    return [Track(name, video, first_frame + start, boxes[start:]) for start in starts]


def from_frames(name: str, video: Path, boxes: Mapping[int, Sequence[float]]) -> list[Track]:
    """Likewise, from the boxes of some frames."""
    first = min(boxes)
    table = np.full((max(boxes) - first + 1, 4), np.nan)
    table[np.array(list(boxes)) - first] = list(boxes.values())
    return from_first_box(name, video, first, table)


def placed_fields(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each line's fields, between commas or spaces."""
    check_size(path)
    for place, line in placed_lines(path):
        if line := line.rstrip(", "):
            yield place, re.split(r"\s*,\s*|\s+", line)


def numbers(place: str, fields: Sequence[str]) -> list[float]:
    """NaN is allowed: VOT marks a hidden target with it."""
    try:
        found = [float(field) for field in fields]
    except ValueError as error:
        raise InputError(place, f"{error}. Give numbers between commas or spaces.") from None
    if any(abs(number) >= 1e9 for number in found):
        raise InputError(place, "a number there is over 1e9. Mend it.")
    return found


def frame_index(place: str, number: float, first: int) -> int:
    """From a format that counts frames from `first`."""
    if not (number.is_integer() and first <= number < MAX_FRAME):
        raise InputError(
            place, f"{number:.15g} is no frame. Count from {first}, under {MAX_FRAME}."
        )
    return int(number) - first


def add_box(place: str, boxes: dict[int, list[float]], frame: int, box: list[float]) -> None:
    if box[2] < box[0] or box[3] < box[1]:
        raise InputError(place, "its box has a negative size. Check the order of the columns.")
    if boxes.setdefault(frame, box) is not box:
        raise InputError(place, "this target is in this frame twice. Keep one.")


def from_corner_and_size(box: Sequence[float], origin: int) -> list[float]:
    """From x, y, width and height, in pixels that count from `origin`."""
    x, y, width, height = box
    return [x - origin, y - origin, x - origin + width, y - origin + height]


def folders_with(root: Path, pattern: str, depth: int) -> list[Path]:
    """The folders that hold such a file, at the least depth that has any."""
    for level in range(depth + 1):
        found = {file.parents[pattern.count("/")] for file in root.glob("*/" * level + pattern)}
        if found:
            return sorted(found, key=lambda folder: natural(str(folder)))
    return []
