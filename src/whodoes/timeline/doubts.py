"""More looks where the answers leave doubt, paid for by what quiet stretches did not need."""

import math
from collections import Counter
from dataclasses import replace

from whodoes.scene import Scene
from whodoes.timeline.episodes import KEEP_SHARE
from whodoes.timeline.pace import Segment
from whodoes.vocabulary import BRIEF_VERBS

# The shares of the look rate, and the most looks saved up, for doubtful answers and lost people.
ANSWER_SHARE, ANSWER_SAVINGS = 0.17, 8
LOST_SHARE, LOST_SAVINGS = 0.04, 2
# The spacing of looks at a doubt of 1 and full savings, in seconds at a look rate of 1.
DENSEST = 0.2
MOTION_DOUBT, CHANGE_DOUBT, BRIEF_DOUBT = 0.5, 0.9, 1.4
SURE_BOX = 0.9


class Savings:
    def __init__(self, rate: float, share: float, most: int) -> None:
        self._rate, self._income, self._most = rate, rate * share, most
        self._saved, self._time = float(most), math.inf

    def grant(self, time: float, span: float, doubt: float, most: int) -> int:
        """How many more looks a span that ends at `time` gets. The last few need much doubt."""
        if math.isinf(self._rate):
            return 0
        self._saved = min(self._most, self._saved + max(0, time - self._time) * self._income)
        self._time = time
        parts = span * doubt * self._saved / self._most * self._rate / DENSEST
        count = max(0, min(int(parts) - 1, int(self._saved), most))
        self._saved -= count
        return count


def split(segment: Segment, more: int) -> list[Segment]:
    """Into equal parts that each end in a look."""
    moments = segment.moments
    ends = [round(len(moments) * (part + 1) / (more + 1)) for part in range(more + 1)]
    spans = zip([0, *ends], ends, strict=False)
    return [replace(segment, moments=moments[start:end], look=True) for start, end in spans]


class Doubts:
    """Reads the looks in order, ahead of the tracker.

    When `asking`, only people raise doubts: any phrase then needs the same frames from a cache.
    """

    def __init__(self, rate: float, min_score: float, asking: bool) -> None:
        self._asking = asking
        self._savings, self._min_score = Savings(rate, ANSWER_SHARE, ANSWER_SAVINGS), min_score
        self._before: Scene | None = None
        self._since = 0.0

    def refined(self, segment: Segment, scene: Scene | None) -> list[Segment]:
        """The segment, or its parts if it deserves more looks. `scene` is of its own look."""
        before = None if segment.moments[0].cut else self._before
        last, parts = segment.moments[-1], [segment]
        if before and scene and not last.given:
            doubt, most = self._doubt(before, scene, segment.busy), len(segment.moments) - 1
            parts = split(
                segment, self._savings.grant(last.time, last.time - self._since, doubt, most)
            )
        elif before and last.given and not (scene or segment.still):
            # With the user's boxes there is no need to look back: a doubt is settled at once.
            doubt = self._doubt(before, replace(before, boxes=last.given.detections), segment.busy)
            if self._savings.grant(last.time, 2 * (last.time - self._since), doubt, 1):
                parts, scene = split(segment, 0), replace(before, boxes=last.given.detections)
        self._before = scene or before
        self._since = last.time if scene or segment.still else self._since
        return parts

    def _doubt(self, before: Scene, after: Scene, busy: bool) -> float:
        if self._asking:
            people = {_sure_things(scene)["person"] for scene in (before, after)}
            return CHANGE_DOUBT if len(people) > 1 else MOTION_DOUBT * (busy and people != {0})
        if not any(one.is_person for one in (*before.boxes, *after.boxes)):
            return 0
        if any(verb in BRIEF_VERBS for verb, _ in _deeds(before, 0) | _deeds(after, 0)):
            return BRIEF_DOUBT
        strong, weak = self._min_score, KEEP_SHARE * self._min_score
        ended, begun = (
            _deeds(a, strong) - _deeds(b, weak) for a, b in ((before, after), (after, before))
        )
        if ended or begun or _sure_things(before) != _sure_things(after):
            return CHANGE_DOUBT
        return MOTION_DOUBT * busy


def _sure_things(scene: Scene) -> Counter[str]:
    return Counter(one.label for one in scene.boxes if (one.score or 1) >= SURE_BOX)


def _deeds(scene: Scene, floor: float) -> set[tuple[str, str]]:
    links = (link for link in scene.interactions if (link.score or 0) >= floor)
    return {(link.verb, link.object.label) for link in links if link.object}
