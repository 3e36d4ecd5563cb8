"""Each target's path, and from it a position in every frame."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.event import Position
from whodoes.timeline.follow import Follower, Point
from whodoes.vocabulary import is_person


@dataclass(eq=False)
class Trail:
    """`points` are certain. The `follower` has gone on from the last of them."""

    number: int
    label: str
    since: float
    points: list[Point]
    follower: Follower
    colours: Floats
    # The time of the last detection under its own label, and that detection's score.
    named: tuple[float, float]
    # The user's own identity for it.
    given_id: int | None = None
    # For a thing, the person who last did something with it.
    keeper: int | None = None
    # The time of the first look that missed it, if the last one did.
    missed: float | None = None
    # Spans in which neither the detector nor the tracker saw it.
    hidden: list[tuple[float, float]] = field(default_factory=list)
    ended: bool = False

    @property
    def is_person(self) -> bool:
        return is_person(self.label)

    def straight_on(self, time: float) -> Floats:
        """Where it would be if it had kept the speed that it had when it was last detected."""
        return Follower(None, self.points[-1], self.follower.first_velocity).expected(
            max(time, self.points[-1].time)
        )


def bent(path: list[Point], start: Point, reached: Point, truth: Floats) -> list[Point]:
    """A tracked path from `start`, with the error that it had `reached` spread along it."""
    span = reached.time - start.time
    return [
        point._replace(box=point.box + (truth - reached.box) * (point.time - start.time) / span)
        for point in path
    ]


class Ledger:
    """Gives out positions in the order of frames, as soon as no later look can change them."""

    def __init__(self, frame_size: Floats) -> None:
        self._size = frame_size
        self._stamps: deque[tuple[int, float]] = deque()
        self._trails: list[Trail] = []

    def add_frames(self, stamps: Iterable[tuple[int, float]]) -> None:
        self._stamps.extend(stamps)

    def add_trail(self, trail: Trail) -> None:
        self._trails.append(trail)

    def first_waiting(self) -> float | None:
        return self._stamps[0][1] if self._stamps else None

    def settle(self, until: float) -> Iterator[Position]:
        until = min([until, *(one.points[-1].time for one in self._trails if not one.ended)])
        stamps = []
        while self._stamps and self._stamps[0][1] <= until:
            stamps.append(self._stamps.popleft())
        if stamps:
            positions = [one for trail in self._trails for one in self._positions(trail, stamps)]
            yield from sorted(positions, key=lambda one: (one.frame, one.target))
        for trail in self._trails:
            del trail.points[: max(0, bisect_right(trail.points, until, key=lambda p: p.time) - 1)]
            trail.hidden = [span for span in trail.hidden if span[1] > until]
        self._trails = [one for one in self._trails if not one.ended or one.points[-1].time > until]

    def _positions(self, trail: Trail, stamps: list[tuple[int, float]]) -> Iterator[Position]:
        known = [point.time for point in trail.points]
        stamps = [stamp for stamp in stamps if known[0] <= stamp[1] <= known[-1]]
        times = [time for _, time in stamps]
        values = np.array([[*point.box, point.score] for point in trail.points])
        rows = np.stack([np.interp(times, known, column) for column in values.T], 1)
        boxes = geometry.clipped(rows[:, :4], *self._size).round(2).tolist()
        for (frame, time), box, score in zip(stamps, boxes, rows[:, 4].tolist(), strict=True):
            visible = not any(start < time < end for start, end in trail.hidden)
            score = round(score if visible else min(score, 0.4), 4)
            yield Position(frame, time, trail.number, trail.label, tuple(box), score, visible)
