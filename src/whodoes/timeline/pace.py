"""Which frames GTNet looks at: by how much moves, and again wherever its answers leave doubt."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whodoes.scene import Scene
from whodoes.timeline.shots import Moment
from whodoes.vocabulary import BRIEF_VERBS

# The share of the looks that follow motion. The rest is saved up for doubts.
REGULAR_SHARE = 0.75
# Under this many changed cells a scene is still, and from that many it gets the whole rate.
STILL_CELLS, BUSY_CELLS = 2, 60
# In regular gaps: the longest wait in a still scene, after a stir, and at the end of a shot.
STILL_GAP, STIR_GAP, LAST_GAP = 8, 0.25, 0.5
# A segment holds no more frames than this.
MAX_MOMENTS = 24
# The most looks that are saved up, and their closest spacing, in looks at the whole rate.
SAVINGS, DENSEST = 8, 0.2
MOTION_DOUBT, CHANGE_DOUBT, BRIEF_DOUBT = 0.5, 0.9, 1.4
SURE_BOX = 0.9


@dataclass(frozen=True)
class Segment:
    """Moments of one shot. The last gets a `look`, or is `still`: the same as the last look."""

    moments: list[Moment]
    look: bool = False
    still: bool = False
    busy: bool = False


class Pace:
    """Ends segments by the pictures alone, so that looks can run ahead of the tracker."""

    def __init__(self, rate: float) -> None:
        self._gap = 1 / (rate * REGULAR_SHARE)
        self._moments: list[Moment] = []
        self._looked: Moment | None = None
        self._due_from = 0.0
        self._cells = 0
        self.boxes_given = False

    def add(self, moment: Moment) -> Iterator[Segment]:
        if moment.cut:
            yield from self.flush()
            self._looked = None
        self._keep(moment)
        if self._looked is None:
            self._cells, due = 0, True
        else:
            self._cells = moment.gaze.stirred(self._looked.thumbnail, moment.thumbnail)
            due = moment.time - self._due_from >= self._wait()
            due |= moment.time - self._looked.time >= self._gap * STILL_GAP
        if due and self._can_look():
            yield self._end(look=True)
        elif self._looked and self._cells < STILL_CELLS and len(self._moments) == 1:
            self._due_from = max(self._due_from, moment.time - self._gap * (1 - STIR_GAP))
            yield self._end(still=True)
        elif moment.given or moment.cut:
            yield self._end()

    def flush(self) -> Iterator[Segment]:
        """The rest of a shot."""
        if self._moments:
            waited = self._moments[-1].time - self._due_from
            yield self._end(look=waited >= LAST_GAP * self._wait() and self._can_look())

    def _can_look(self) -> bool:
        return bool(self._moments[-1].given) or not self.boxes_given

    def _wait(self) -> float:
        return self._gap * float(np.clip((BUSY_CELLS / max(self._cells, 1)) ** 0.6, 1, STILL_GAP))

    def _keep(self, moment: Moment) -> None:
        self._moments.append(moment)
        if len(self._moments) > MAX_MOMENTS:
            times = np.array([one.time for one in self._moments])
            dropped = self._moments.pop(at := int((times[2:] - times[:-2]).argmin()) + 1)
            self._moments[at].skipped[:0] = dropped.stamps

    def _end(self, look: bool = False, still: bool = False) -> Segment:
        moments, self._moments = self._moments, []
        if look:
            self._looked, self._due_from = moments[-1], moments[-1].time
        return Segment(moments, look, still, self._cells >= BUSY_CELLS)


class Savings:
    """Looks that a quiet stretch did not need, to spend where there is doubt."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._saved = float(SAVINGS)
        self._time: float | None = None

    def grant(self, time: float, span: float, doubt: float, most: int) -> int:
        """How many more looks a span that ends at `time` gets. The last few go only to doubts."""
        if math.isinf(self._rate):
            return 0
        earned = max(0, time - (time if self._time is None else self._time))
        self._time = max(time, self._time or time)
        self._saved = min(SAVINGS, self._saved + earned * self._rate * (1 - REGULAR_SHARE))
        parts = span * doubt * self._saved / SAVINGS * self._rate / DENSEST
        count = max(0, min(int(parts) - 1, int(self._saved), most))
        self._saved -= count
        return count


def doubt(before: Scene, after: Scene, min_score: float, moving: bool, missing: bool) -> float:
    """How much may have gone unseen between two looks. `missing` is true if a track is lost."""

    def sure_things(scene: Scene) -> Counter[str]:
        return Counter(one.label for one in scene.boxes if (one.score or 1) >= SURE_BOX)

    def deeds(scene: Scene, floor: float) -> set[tuple[str, str]]:
        links = (link for link in scene.interactions if (link.score or 0) >= floor)
        return {(link.verb, link.object.label) for link in links if link.object}

    if not (before.interactions or after.interactions):
        return 0
    if any(verb in BRIEF_VERBS for verb, _ in deeds(before, 0) | deeds(after, 0)):
        return BRIEF_DOUBT
    hinted = deeds(before, 0) | deeds(after, 0)
    unsure = hinted - (deeds(before, min_score) & deeds(after, min_score))
    if unsure or missing or sure_things(before) != sure_things(after):
        return CHANGE_DOUBT
    return MOTION_DOUBT * moving
