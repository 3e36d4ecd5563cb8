"""One followed thing: what is remembered of it, and what is said about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Corners, Floats, Pixels
from whodoes.errors import InputError
from whodoes.media.photo import PhotoSource
from whodoes.runtime.network import sigmoid
from whodoes.track.crops import padded
from whodoes.track.model import Habits
from whodoes.track.patch import Patch

if TYPE_CHECKING:
    from whodoes.track.tracker import Tracker

SMALLEST_SIDE = 2


@dataclass(frozen=True, slots=True)
class Sighting:
    """`score` estimates the chance that the box is on the target, which is `visible` from 0.5 up.

    A lost target keeps its last box.
    """

    box: Corners
    score: float
    visible: bool


class Estimate(NamedTuple):
    """The network's word on one attention box, in pixels of the frame."""

    box: Floats
    attention: Floats
    logit: float
    peak: float
    state: Floats
    glimpse: Floats
    mask: Floats


def checked_box(box: Sequence[float] | Floats, frame_size: Floats) -> Floats:
    """The part of a user's box that is in the frame."""
    width, height = frame_size
    remedy = f"Give x1,y1,x2,y2, the corners in pixels of the upright {width:g}x{height:g} frame."
    try:
        corners = np.array(box, float).reshape(4)
    except (TypeError, ValueError):
        raise InputError("the box", f"it is not four numbers. {remedy}") from None
    name = "box " + ",".join(f"{corner:g}" for corner in corners)
    if not np.isfinite(corners).all() or (geometry.sizes(corners) <= 0).any():
        raise InputError(name, f"it is empty or inverted; is it x,y,width,height? {remedy}")
    inside = geometry.clipped(corners, width, height)
    if not geometry.areas(inside):
        raise InputError(name, f"it is outside the frame. {remedy}")
    if corners.max() <= 1 < frame_size.min():
        raise InputError(name, f"its corners are all between 0 and 1. {remedy}")
    return inside


@dataclass(eq=False, repr=False)
class Target:
    """Made by `Tracker.start`. `sighting`, `glimpse` and the foreground `mask` are the latest."""

    tracker: "Tracker"
    habits: Habits
    frame_size: Floats
    sighting: Sighting
    # A thin or tiny box is followed inside a padded one, `padding` times as large.
    box: Floats
    padding: Floats
    attention: Floats
    state: Floats
    glimpse: Floats
    # Logits over the glimpse, from the second frame on.
    mask: Floats | None = None
    frames_learned: int = 1
    frames_lost: int = 0
    glances_left: int = 0
    # Of the last frame, if the network saw it and a glance is due.
    patch: Patch | None = None
    usual_peak: float = 0
    # In pixels a frame.
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    windows: Iterator[Floats] | None = None

    def update(self, frame: PhotoSource) -> Sighting:
        return self.tracker.update([self], frame)[0]

    def __repr__(self) -> str:
        return f"Target({self.sighting})"

    def aim(self, centre: Floats) -> None:
        """Expect the target there in the next frame, however many are skipped, and glance."""
        self.attention = geometry.around(
            centre.clip(0, self.frame_size), geometry.sizes(self.attention)
        )
        self.glances_left = int(self.sighting.visible and self.habits.glances > 0)
        self.patch = None

    def slide(self, frame: Pixels) -> bool:
        """End a frame without the network, if the target has only moved a little."""
        expected, floor = geometry.centres(self.attention), self.habits.slide_likeness
        if self.patch is None or (centre := self.patch.find(frame, expected, floor)) is None:
            return False
        self.patch, self.glances_left = None, self.glances_left - 1
        box, attention = (
            geometry.around(centre, geometry.sizes(one)) for one in (self.box, self.attention)
        )
        self._move(box, attention, visible=True)
        self._report(self.sighting.score)
        return True

    def rates(self) -> tuple[float, float]:
        """Of the filters and the recent template. Early frames count as much as the first."""
        early = 1 / (self.frames_learned + 1)
        return max(early, self.habits.filter_rate), max(early, self.habits.template_rate)

    def foresaw(self, estimate: Estimate) -> bool:
        miss = np.abs(geometry.centres(estimate.box) - geometry.centres(self.attention))
        return bool((miss < self.habits.glance_reach * geometry.sizes(self.box)).all())

    def learn(self, estimate: Estimate) -> None:
        rate = max(1 / self.frames_learned, self.habits.peak_rate)
        self.usual_peak += rate * (estimate.peak - self.usual_peak)
        self.state = estimate.state
        self.frames_learned += 1

    def accept(self, frame: Pixels, estimate: Estimate, logit: float) -> None:
        """End a frame: follow the estimate as far as it is believed."""
        score = round(float(sigmoid(np.array(logit))), 4)
        if logit >= self.habits.follow_logit:
            self._move(estimate.box, estimate.attention, visible=score >= 0.5)
        self._report(score)
        self.patch = Patch(frame, self.box) if self.glances_left else None

    def _report(self, score: float) -> None:
        """And aim the attention at the next frame."""
        box, visible = self.sighting.box, score >= 0.5
        if visible:
            own = geometry.around(
                geometry.centres(self.box), geometry.sizes(self.box) / self.padding
            )
            x1, y1, x2, y2 = geometry.clipped(own, *self.frame_size).round(2).tolist()
            box, self.windows = (x1, y1, x2, y2), None
        self.sighting = Sighting(box, score, visible)
        self.frames_lost = 0 if visible else self.frames_lost + 1
        ahead = (geometry.centres(self.attention) + self.velocity).clip(0, self.frame_size)
        self.attention = geometry.around(ahead, geometry.sizes(self.attention))
        self.velocity *= self.habits.momentum

    def _move(self, box: Floats, attention: Floats, visible: bool) -> None:
        """The centre stays in the frame, and the size within the frame's."""
        habits, centre = self.habits, geometry.centres(box).clip(0, self.frame_size)
        if visible and self.sighting.visible:
            step = centre - geometry.centres(self.box)
            self.velocity += habits.velocity_rate * (step - self.velocity)
        old, wanted = geometry.sizes(self.box), geometry.sizes(box)
        growth = np.log(wanted / old) * visible
        zoom = growth.sum() / 2
        size = old * np.exp(habits.size_rate * zoom + habits.shape_rate * (growth - zoom))
        size = size.clip(SMALLEST_SIDE, self.frame_size * self.padding)
        self.box = geometry.around(centre, size)
        span = geometry.sizes(attention) * size / wanted
        self.attention = geometry.around(geometry.centres(attention), span)


def padded_box(box: Floats) -> Floats:
    return geometry.around(geometry.centres(box), padded(geometry.sizes(box)))
