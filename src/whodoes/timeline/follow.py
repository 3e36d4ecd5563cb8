"""HART between two looks, forwards or backwards, on no more frames than the motion needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.runtime.lazy import Lazy
from whodoes.timeline.change import changed_cells
from whodoes.timeline.shots import Moment
from whodoes.track.crops import padded
from whodoes.track.target import Target
from whodoes.track.tracker import Tracker

# A target is tracked again once it should have moved this share of its size, or after this long.
STRIDE, LONGEST_STEP = 0.35, 0.28
# Seconds for which a hidden target is expected on its way.
PATIENCE = 1.0
UNMOVED_SHARE = 0.02
# In seconds: how quickly the velocity follows.
VELOCITY_TIME = 0.45


class Point(NamedTuple):
    time: float
    box: Floats
    score: float


@dataclass(eq=False)
class Follower:
    """`path` holds the places where the target was seen, from the detection in `origin` on."""

    origin: Moment | None
    last: Point
    # In pixels a second.
    velocity: Floats | None = None
    path: list[Point] = field(default_factory=list)
    lost: bool = False
    _target: Target | None = None
    _tried: float | None = None
    _thumbnail: Floats | None = None

    def expected(self, time: float) -> Floats:
        seconds = np.clip(time - self.last.time, -2 * PATIENCE, 2 * PATIENCE)
        velocity = np.zeros(2) if self.velocity is None else self.velocity
        return np.asarray(self.last.box + np.tile(velocity * seconds, 2))

    def needs_tracking(self, moment: Moment, final: bool) -> bool:
        """A target whose part of the picture has not changed is simply still there."""
        if self._thumbnail is None and self.origin:
            self._thumbnail = self.origin.thumbnail
        if self._thumbnail is not None and not self.lost:
            cells = moment.gaze.cells(self.last.box)
            if (
                changed_cells(self._thumbnail[cells], moment.thumbnail[cells]).mean()
                <= UNMOVED_SHARE
            ):
                self._reach(self.last._replace(time=moment.time))
                return False
        waited = abs(moment.time - (self.last.time if self._tried is None else self._tried))
        centre = geometry.centres(self.expected(moment.time))
        if self.lost and (
            abs(moment.time - self.last.time) > PATIENCE
            or (centre != centre.clip(0, moment.gaze.size)).any()
        ):
            return False
        if final or self.velocity is None or waited >= LONGEST_STEP:
            return True
        moved = np.abs(self.velocity) * waited / padded(geometry.sizes(self.last.box))
        return bool(moved.max() >= STRIDE)

    def take(self, moment: Moment, target: Target) -> None:
        self._tried, self.lost = moment.time, not target.sighting.visible
        if not self.lost:
            self._thumbnail = moment.thumbnail
            self._reach(Point(moment.time, np.array(target.sighting.box), target.sighting.score))

    def _reach(self, point: Point) -> None:
        self.velocity = steered(self.velocity, self.last, point)
        self.last = point
        self.path.append(point)


def steered(velocity: Floats | None, before: Point, after: Point) -> Floats:
    seconds = after.time - before.time
    step = (geometry.centres(after.box) - geometry.centres(before.box)) / seconds
    if velocity is None:
        return np.asarray(step * min(1, abs(seconds) / 0.1))
    return np.asarray(step + (velocity - step) * np.exp(-abs(seconds) / VELOCITY_TIME))


def follow(
    tracker: Lazy[Tracker], followers: Sequence[Follower], moments: Sequence[Moment]
) -> None:
    """Through `moments`, in their order. The last of them is never skipped."""
    for moment in moments:
        due = [one for one in followers if one.needs_tracking(moment, moment is moments[-1])]
        targets = _targets(tracker, due)
        for follower, target in zip(due, targets, strict=True):
            target.aim(geometry.centres(follower.expected(moment.time)))
        if targets:
            tracker().update(targets, moment.frame.convert(), sweep=False)
        for follower, target in zip(due, targets, strict=True):
            follower.take(moment, target)


def _targets(tracker: Lazy[Tracker], followers: Sequence[Follower]) -> list[Target]:
    """HART starts only when a target first moves."""
    for origin in dict.fromkeys(one.origin for one in followers if one.origin):
        pixels = origin.frame.convert()
        for follower in (one for one in followers if one.origin is origin):
            box = follower.last.box
            centre = geometry.centres(box).clip(1, origin.gaze.size - 1)
            box = geometry.around(centre, np.maximum(geometry.sizes(box), 2))
            follower._target, follower.origin = tracker().start(pixels, box), None
    return [one._target for one in followers if one._target]
