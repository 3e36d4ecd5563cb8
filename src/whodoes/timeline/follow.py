"""HART between two looks, forwards or backwards, on no more frames than the motion needs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.runtime.lazy import Lazy
from whodoes.timeline.change import changed_cells
from whodoes.timeline.shots import Moment
from whodoes.track.crops import padded
from whodoes.track.patch import Patch
from whodoes.track.target import Target, padded_box
from whodoes.track.tracker import Tracker

# A target is tracked again once it should have moved this share of its size, or after this long.
STRIDE, LONGEST_STEP = 0.4, 0.33
# Seconds for which a hidden target is expected on its way.
PATIENCE = 1.0
UNMOVED_SHARE = 0.02
# In seconds: how quickly the velocity follows.
VELOCITY_TIME = 0.45
# HART keeps what it has learned of a target while it agrees this well with the detector.
AGREEING_IOU = 0.75
# A target's own pixels stand in for HART while they correlate this well from moment to moment,
# for up to this many seconds after a network saw it.
SLIDE_LIKENESS, LONGEST_SLIDE = 0.7, 1.5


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
    target: Target | None = None
    path: list[Point] = field(default_factory=list)
    lost: bool = False
    _tried: float | None = None
    _thumbnail: Floats | None = None
    _patch: Patch | None = None

    def __post_init__(self) -> None:
        self.first_velocity = self.velocity
        # The last word of a network, from which it may slide on until a slide fails.
        self._checked, self._sliding = self.last, True

    def expected(self, time: float) -> Floats:
        seconds = np.clip(time - self.last.time, -2 * PATIENCE, 2 * PATIENCE)
        velocity = np.zeros(2) if self.velocity is None else self.velocity
        return np.asarray(self.last.box + np.tile(velocity * seconds, 2))

    def corrected(self, now: Moment, point: Point, velocity: Floats | None) -> "Follower":
        """The follower that goes on from a detection."""
        own = self.target and not self.lost and self.last.time == now.time
        known = geometry.sizes(np.array(self.target.sighting.box) if self.target else point.box)
        held = geometry.around(geometry.centres(self.last.box), known)
        agrees = own and geometry.iou(held, point.box) >= AGREEING_IOU
        return Follower(now, point, velocity, self.target if agrees else None)

    def needs_tracking(
        self, moment: Moment, final: bool, pixels: Callable[[Moment], Pixels]
    ) -> bool:
        """Not if its part of the picture has not changed, or if its pixels have only slid."""
        if self._thumbnail is None and self.origin:
            self._thumbnail = self.origin.thumbnail
        if self._thumbnail is not None and not self.lost:
            cells = moment.gaze.cells(self.last.box)
            changed = changed_cells(self._thumbnail[cells], moment.thumbnail[cells])
            if changed.mean() <= UNMOVED_SHARE:
                self._reach(self.last._replace(time=moment.time))
                return False
        self._sliding = self._sliding and self._slide(moment, pixels)
        if self._sliding:
            return False
        waited = abs(moment.time - (self.last.time if self._tried is None else self._tried))
        if self.lost:
            centre = geometry.centres(self.expected(moment.time))
            gone = (centre != centre.clip(0, moment.gaze.size)).any()
            if gone or abs(moment.time - self.last.time) > PATIENCE:
                return False
        if final or self.velocity is None or waited >= LONGEST_STEP:
            return True
        moved = np.abs(self.velocity) * waited / padded(geometry.sizes(self.last.box))
        return bool(moved.max() >= STRIDE)

    def _slide(self, moment: Moment, pixels: Callable[[Moment], Pixels]) -> bool:
        if abs(moment.time - self._checked.time) > LONGEST_SLIDE:
            return False
        if self._patch is None:
            assert self.origin is not None
            self._patch = Patch(pixels(self.origin), padded_box(self.last.box))
        expected = geometry.centres(self.expected(moment.time))
        if (centre := self._patch.find(pixels(moment), expected, SLIDE_LIKENESS)) is None:
            return False
        box = geometry.around(centre, geometry.sizes(self.last.box))
        self._see(moment, pixels(moment), box, self.last.score)
        return True

    def track(self, tracker: Tracker, moment: Moment, pixels: dict[Moment, Pixels]) -> None:
        """HART starts only when a target first moves. `pixels` then holds its origin's too."""
        if self.target is None:
            assert self.origin is not None
            centre = geometry.centres(self._checked.box).clip(1, moment.gaze.size - 1)
            box = geometry.around(centre, np.maximum(geometry.sizes(self._checked.box), 2))
            self.target = tracker.start(pixels[self.origin], box)
        self.target.aim(geometry.centres(self.expected(moment.time)))
        (seen,) = tracker.update([self.target], pixels[moment], sweep=False)
        self.origin, self._tried, self.lost = None, moment.time, not seen.visible
        if seen.visible:
            self._see(moment, pixels[moment], np.array(seen.box), seen.score)
            self._checked, self._sliding = self.last, True

    def _see(self, moment: Moment, pixels: Pixels, box: Floats, score: float) -> None:
        self._thumbnail, self._tried = moment.thumbnail, moment.time
        self._patch = Patch(pixels, padded_box(box))
        self._reach(Point(moment.time, box, score))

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


class Carrier:
    """Takes followers through moments, each on a core of its own."""

    def __init__(self, tracker: Lazy[Tracker], workers: int) -> None:
        self._tracker, self._pool = tracker, ThreadPoolExecutor(workers)

    def __call__(self, followers: Sequence[Follower], moments: Sequence[Moment]) -> None:
        """In the order of `moments`. The last of them is never skipped."""
        for moment in moments:
            converted, final = cache(lambda one: one.frame.convert()), moment is moments[-1]
            due = [one for one in followers if one.needs_tracking(moment, final, converted)]
            if due:
                origins = {one.origin for one in due if one.origin and one.target is None}
                pixels = {one: converted(one) for one in (moment, *origins)}
                job = self._tracker(), moment, pixels
                others = [self._pool.submit(one.track, *job) for one in due[1:]]
                due[0].track(*job)
                for other in others:
                    other.result()
