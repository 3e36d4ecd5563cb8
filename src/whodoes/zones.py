"""Named areas of a frame, and the parts of events that happen inside them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from whodoes.boxes import Floats
from whodoes.errors import InputError, UsageError
from whodoes.event import Event, Position

Polygons: TypeAlias = Mapping[str, Sequence[Sequence[float]]]

MAX_CORNERS = 1000
# In seconds: a step outside that is passed over, and a step inside.
BRIEF_ABSENCE, BRIEF_VISIT = 1.0, 0.3
_FORM = 'Give "NAME=X,Y X,Y X,Y ...", the corners in pixels of the upright frame.'


@dataclass(frozen=True, eq=False)
class Zone:
    """`corners` are (n, 2), in order around it."""

    name: str
    corners: Floats

    @property
    def hull(self) -> Floats:
        return np.concatenate([self.corners.min(0), self.corners.max(0)])

    def contains(self, points: Floats) -> np.ndarray:
        """For (..., 2) points, by the even-odd rule."""
        x, y = points[..., 0], points[..., 1]
        inside = np.zeros(x.shape, bool)
        for (x1, y1), (x2, y2) in zip(self.corners, np.roll(self.corners, 1, 0), strict=True):
            if y1 != y2:
                inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        return inside

    def holds(self, boxes: Floats) -> np.ndarray:
        """A person is inside by the middle or the feet, so a zone may be a desk or a floor."""
        x, top, bottom = (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 1], boxes[:, 3]
        points = [np.stack([x, top + share * (bottom - top)], 1) for share in (0.5, 0.97)]
        return np.asarray(self.contains(np.array(points)).any(0))

    def check_within(self, width: int, height: int) -> None:
        low, high = self.hull[:2].clip(0), np.minimum(self.hull[2:], (width, height))
        grid = np.stack(np.meshgrid(*np.linspace(low, high, 66)[1:-1].T), 2)
        if (low >= high).any() or not self.contains(grid).any():
            raise InputError(
                f"zone {self.name}", f"it is outside the {width}x{height} frame. {_FORM}"
            )


def make_zones(polygons: Polygons | None) -> list[Zone]:
    return [_zone(name, corners) for name, corners in (polygons or {}).items()]


def parse_polygons(texts: Iterable[str]) -> Polygons:
    """Each text is a name, "=", and numbers between any commas, spaces, semicolons or brackets."""
    polygons: dict[str, list[list[float]]] = {}
    for text in texts:
        name, _, rest = (part.strip() for part in text.rpartition("="))
        try:
            numbers = [float(word) for word in re.findall(r"[^\s,;\[\]()]+", rest)]
        except ValueError:
            raise UsageError(f"zone {text}: its corners are not numbers. {_FORM}") from None
        if not name or len(numbers) % 2:
            raise UsageError(
                f"zone {text}: it lacks {'an X or a Y' if name else 'a name'}. {_FORM}"
            )
        if name in polygons:
            raise UsageError(f"zone {name}: it is given twice. Give each zone its own name.")
        polygons[name] = [numbers[at : at + 2] for at in range(0, len(numbers), 2)]
    return polygons


def _zone(name: str, polygon: Sequence[Sequence[float]]) -> Zone:
    try:
        corners = np.array(polygon, float).reshape(len(polygon), 2)
    except (TypeError, ValueError):
        raise UsageError(f"zone {name}: its corners are not pairs of numbers. {_FORM}") from None
    if not 3 <= len(corners) <= MAX_CORNERS:
        problem = f"it has {len(corners)} corners, and needs from 3 to {MAX_CORNERS}"
    elif not (np.abs(corners) < 1e6).all():
        problem = "a corner is far outside any frame"
    elif np.abs(corners).max() <= 1:
        problem = "its corners are all between 0 and 1"
    elif np.linalg.matrix_rank(corners - corners[0], 1e-6) < 2:
        problem = "its corners lie on one line"
    elif len(corners) == 4 and _crossed(corners):
        problem = "its sides cross, so its corners are not in order around it"
    else:
        return Zone(name, corners)
    raise UsageError(f"zone {name}: {problem}. {_FORM}")


def _crossed(corners: Floats) -> bool:
    """A bow tie turns twice each way."""
    sides = np.roll(corners, -1, 0) - corners
    following = np.roll(sides, -1, 0)
    turns = np.sign(sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0])
    return bool((turns > 0).sum() == (turns < 0).sum() == 2)


class Visits:
    """When each person of one video was in each zone."""

    def __init__(self, zones: Sequence[Zone]) -> None:
        self._zones = zones
        self._known: set[int] = set()
        self._visits = defaultdict[tuple[int, str], list[list[float]]](list)

    def add(self, positions: Iterable[Position]) -> None:
        """In order of time."""
        people = [one for one in positions if one.is_person]
        if not people:
            return
        boxes = np.array([one.box for one in people])
        inside = np.array([zone.holds(boxes) for zone in self._zones]).T.tolist()
        for person, flags in zip(people, inside, strict=True):
            for zone, within in zip(self._zones, flags, strict=True):
                visits = self._visits.get((person.target, zone.name))
                if visits and not within:
                    visits[-1][1] = min(visits[-1][1], person.time)
                elif visits and within and person.time - visits[-1][1] < BRIEF_ABSENCE:
                    visits[-1][1] = math.inf
                elif within:
                    since = person.time if person.target in self._known else -math.inf
                    self._visits[person.target, zone.name].append([since, math.inf])
            self._known.add(person.target)

    def inside(self, event: Event) -> Iterator[Event]:
        """An event for each stretch of it in each zone."""
        for zone in self._zones:
            for start, end in self._visits.get((event.person, zone.name), ()):
                part = event.during(start, end)
                if part and part.end - part.start >= min(BRIEF_VISIT, event.end - event.start):
                    yield replace(part, zone=zone.name)
