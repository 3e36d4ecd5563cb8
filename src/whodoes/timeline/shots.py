"""From every frame to the few that are worth a thought, with each cut found to the frame."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from whodoes.boxes import Floats
from whodoes.detect.given import Given
from whodoes.media.video import Frame
from whodoes.timeline import change
from whodoes.timeline.gaze import Gaze

# A cut leaves this share of the picture unexplained, and this much more than the step before did.
CUT_NOVELTY, CUT_RISE = 0.6, 0.3
SAME_SHOT_NOVELTY = 0.3
# A picture that is back within this many seconds was only covered, or lit by a flash.
BLINK = 0.6
# In pixels: more than a thumbnail samples.
OVERVIEW_SIDE = 960


@dataclass(eq=False)
class Moment:
    """`skipped` holds the index and time of each frame since the moment before."""

    frame: Frame
    gaze: Gaze
    given: Given | None = None
    cut: bool = False
    skipped: list[tuple[int, float]] = field(default_factory=list)
    _novelties: dict[int, float] = field(default_factory=dict)

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def stamps(self) -> list[tuple[int, float]]:
        return [*self.skipped, (self.frame.index, self.time)]

    @property
    def thumbnail(self) -> Floats:
        """Of the part that is watched."""
        return self._thumbnails[0]

    @cached_property
    def _thumbnails(self) -> tuple[Floats, Floats]:
        if not self.gaze.zones:
            return (whole := change.thumbnail(self.frame.overview(OVERVIEW_SIDE))), whole
        pixels = self.frame.convert()
        return self.gaze.thumbnail(pixels), change.thumbnail(pixels)

    def novelty(self, before: "Moment") -> float:
        """Of the whole frame."""
        if (index := before.frame.index) not in self._novelties:
            pair = before._thumbnails[1], self._thumbnails[1]
            calm = change.changed_cells(*pair).mean() < 0.1
            self._novelties[index] = 0 if calm else change.novelty(*pair)
        return self._novelties[index]


class Shots:
    """Passes on a moment each `interval` seconds, any with given boxes, and both sides of a cut."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._waiting: list[Moment] = []
        # The last moment passed on, after the frame before it if that is of the same shot.
        self._recent: list[Moment] = []

    def add(self, moment: Moment) -> Iterator[Moment]:
        self._waiting.append(moment)
        return self._sift(final=False)

    def flush(self) -> Iterator[Moment]:
        return self._sift(final=True)

    def _sift(self, final: bool) -> Iterator[Moment]:
        waiting = self._waiting
        while waiting:
            if not self._recent:
                yield self._pass(0, cut=True)
                continue
            last = self._recent[-1]
            due = [one.time - last.time >= self._interval or bool(one.given) for one in waiting]
            if not (any(due) or final):
                return
            at = due.index(True) if any(due) else len(waiting) - 1
            if (jump := self._jump(at)) != 0:
                yield self._pass(at if jump is None else jump - 1)
            elif (back := self._return()) is not None:
                yield self._pass(back)
            elif final or waiting[-1].time - waiting[0].time >= BLINK:
                yield self._pass(0, cut=True)
            else:
                return

    def _jump(self, at: int) -> int | None:
        """The first waiting frame, up to `at`, that does not follow from the one before it."""
        if self._waiting[at].novelty(self._recent[-1]) < CUT_NOVELTY - 0.1:
            return None
        usual = self._recent[-1].novelty(self._recent[0])
        for place, (before, after) in enumerate(pairwise([self._recent[-1], *self._waiting])):
            if place > at:
                break
            if (novelty := after.novelty(before)) >= max(CUT_NOVELTY, usual + CUT_RISE):
                return place
            usual = novelty
        return None

    def _return(self) -> int | None:
        for at, moment in enumerate(self._waiting):
            if moment.time - self._waiting[0].time > BLINK:
                break
            if moment.novelty(self._recent[-1]) < SAME_SHOT_NOVELTY:
                return at
        return None

    def _pass(self, at: int, cut: bool = False) -> Moment:
        *skipped, moment = self._waiting[: at + 1]
        del self._waiting[: at + 1]
        moment.cut, moment.skipped = cut, [(one.frame.index, one.time) for one in skipped]
        self._recent = [moment] if cut else [(skipped or self._recent)[-1], moment]
        return moment
