"""Which frames GTNet looks at: by how much moves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whodoes.timeline.shots import Moment

# The share of the looks that follow motion. The rest is saved up for doubts.
REGULAR_SHARE = 0.75
# Under this many changed cells a scene is still, and from that many it gets the whole rate.
STILL_CELLS, BUSY_CELLS = 2, 60
# In regular gaps: the first wait in a still scene, which doubles up to the second.
STILL_GAP, LONGEST_GAP = 8, 32
# The same: the wait after a stir, and the least that earns the end of a shot a look.
STIR_GAP, LAST_GAP = 0.25, 0.5
# A segment holds no more frames than this.
MAX_MOMENTS = 24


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
        self._cells, self._patience = 0, STILL_GAP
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
            due = self._cells >= STILL_CELLS and moment.time - self._due_from >= self._wait()
            due |= moment.time - self._looked.time >= self._gap * self._patience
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
            in_vain = self._looked and self._cells < STILL_CELLS
            self._patience = min(2 * self._patience, LONGEST_GAP) if in_vain else STILL_GAP
            self._looked, self._due_from = moments[-1], moments[-1].time
        return Segment(moments, look, still, self._cells >= BUSY_CELLS)
