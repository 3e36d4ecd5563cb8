"""One followed thing: what is remembered of it, and what is said about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Corners, Floats
from whodoes.errors import InputError
from whodoes.media.photo import PhotoSource
from whodoes.track.crops import padded
from whodoes.track.model import Habits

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
    usual_peak: float = 0
    # In pixels a frame.
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    windows: Iterator[Floats] | None = field(default=None)

    def update(self, frame: PhotoSource) -> Sighting:
        return self.tracker.update([self], frame)[0]

    def __repr__(self) -> str:
        return f"Target({self.sighting})"

    def move(self, estimate: Estimate, habits: Habits, sure: bool) -> None:
        """Go to the estimate. The centre stays in the frame, and the size within the frame's."""
        if sure and self.sighting.visible:
            step = geometry.centres(estimate.box) - geometry.centres(self.box)
            self.velocity += habits.velocity_rate * (step - self.velocity)
        old = geometry.sizes(self.box)
        wanted = geometry.sizes(estimate.box)
        size = old * (wanted / old) ** (habits.size_rate * sure)
        size = size.clip(SMALLEST_SIDE, self.frame_size * self.padding)
        self.box = geometry.around(geometry.centres(estimate.box).clip(0, self.frame_size), size)
        span = geometry.sizes(estimate.attention) * size / wanted
        self.attention = geometry.around(
            geometry.centres(estimate.attention).clip(0, self.frame_size), span
        )

    def coast(self, habits: Habits) -> None:
        """Look next where the target is heading."""
        centre = (geometry.centres(self.attention) + self.velocity).clip(0, self.frame_size)
        self.attention = geometry.around(centre, geometry.sizes(self.attention))
        self.velocity *= habits.momentum

    def learn(self, estimate: Estimate, habits: Habits) -> None:
        rate = max(1 / self.frames_learned, habits.peak_rate)
        self.usual_peak += rate * (estimate.peak - self.usual_peak)
        self.state = estimate.state
        self.frames_learned += 1

    def report(self, score: float) -> None:
        box, visible = self.sighting.box, score >= 0.5
        if visible:
            own = geometry.around(
                geometry.centres(self.box), geometry.sizes(self.box) / self.padding
            )
            x1, y1, x2, y2 = geometry.clipped(own, *self.frame_size).round(2).tolist()
            box, self.windows = (x1, y1, x2, y2), None
        self.sighting = Sighting(box, score, visible)


def padded_box(box: Floats) -> Floats:
    return geometry.around(geometry.centres(box), padded(geometry.sizes(box)))
