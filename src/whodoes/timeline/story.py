"""One video's segments, in order, to positions and events."""

import numpy as np

from whodoes.boxes import Floats
from whodoes.detector import Detector
from whodoes.event import Event, Position, Update
from whodoes.scene import Interaction, Scene
from whodoes.timeline.change import turning_point
from whodoes.timeline.doubts import LOST_SAVINGS, LOST_SHARE, MOTION_DOUBT, Savings, split
from whodoes.timeline.episodes import Deed, Episodes
from whodoes.timeline.follow import Carrier
from whodoes.timeline.gait import with_gaits
from whodoes.timeline.gaze import Gaze
from whodoes.timeline.identities import Identities
from whodoes.timeline.looks import Looker
from whodoes.timeline.pace import Segment
from whodoes.timeline.shots import Moment
from whodoes.timeline.trails import Trail
from whodoes.zones import BRIEF_ABSENCE, Visits

MAX_THUMBNAILS = 64
# In seconds: far enough on for other noise, and before anything has ended.
RECHECK_AFTER = 0.4


class Story:
    """`looker` gives the scene of another moment, when a person is lost."""

    def __init__(
        self,
        detector: Detector,
        looker: Looker,
        carrier: Carrier,
        gaze: Gaze,
        rate: float,
        ids_given: bool,
    ) -> None:
        self._looker, self._size, self._rate = looker, gaze.size, rate
        self._min_score, self._asking = detector.min_score, detector.asking
        self._conflicts = detector.terms.conflicts
        self._knows_gaits = {"stand", "walk", "run"} <= set(detector.terms.trained)
        self._identities = Identities(carrier, gaze.size, ids_given)
        self._visits = Visits(gaze.zones) if gaze.zones else None
        self._savings = Savings(rate, LOST_SHARE, LOST_SAVINGS)
        self._episodes = Episodes(self._min_score, 0, self._conflicts)
        self._links: dict[Deed, Interaction] = {}
        self._seen: set[Trail] = set()
        # From the last look, or the last moment that was the same as it, up to now.
        self._thumbnails: list[tuple[float, Floats]] = []
        self._finished: list[Event] = []
        self._positions: list[Position] = []
        self._until = -np.inf
        self._recheck: float | None = None
        self._boxes_given = False

    def add(self, segment: Segment, scene: Scene | None) -> None:
        """`scene` is of the segment's last moment, if that got a look."""
        moments, last = segment.moments, segment.moments[-1]
        if moments[0].cut:
            self.end_shot(moments[0].time)
        self._identities.ledger.add_frames(stamp for one in moments for stamp in one.stamps)
        if scene is None and segment.still and self._recheck_due(last):
            self._observe(moments, self._looker.now(last))
            self._recheck = None
        elif scene is not None:
            *earlier, rest = split(segment, self._second_looks(segment))
            for part in earlier:
                self._observe(part.moments, self._looker.now(part.moments[-1]))
            self._observe(rest.moments, scene)
        else:
            self._remember(moments)
            if last.given:
                boxes = Scene(int(self._size[0]), int(self._size[1]), last.given.detections)
                self._identities.observe(moments, boxes, self._min_score)
            else:
                self._identities.carry(moments)
            if segment.still:
                self._score(last)
        self._until = last.time + last.frame.duration
        self._positions += self._identities.ledger.settle(last.time)

    def end_shot(self, time: float | None = None) -> None:
        """At `time`, or where the last frame ends."""
        time = self._until if time is None else time
        self._episodes.end_shot(time)
        self._finished += self._episodes.take_finished()
        self._identities.end_shot()
        self._positions += self._identities.ledger.settle(np.inf)
        self._episodes = Episodes(self._min_score, time, self._conflicts)
        self._thumbnails, self._links, self._seen, self._recheck = [], {}, set(), None

    def news(self, final: bool = False) -> Update:
        finished = [*self._finished, *self._episodes.take_finished()]
        positions, self._finished, self._positions = tuple(self._positions), [], []
        waiting, going_on = self._identities.ledger.first_waiting(), self._episodes.open_events()
        settled = self._until if waiting is None else waiting
        if visits := self._visits:
            # Where a person was is known a little later than what they did.
            visits.add(positions)
            known = np.inf if final else settled - BRIEF_ABSENCE
            self._finished = [one for one in finished if one.end > known]
            finished = [part for one in finished if one.end <= known for part in visits.inside(one)]
            going_on = tuple(
                part for one in (*going_on, *self._finished) for part in visits.inside(one)
            )
        return Update(going_on, tuple(finished), positions, settled)

    def _recheck_due(self, now: Moment) -> bool:
        """A still scene repeats its last look for a long time, so a miss there is checked once."""
        due = self._recheck is not None and now.time >= self._recheck
        return due and bool(now.given) == self._boxes_given

    def _second_looks(self, segment: Segment) -> int:
        """A person whom the last look missed is looked for once more before the next."""
        last = segment.moments[-1]
        lost = any(one.missed is not None and one.is_person for one in self._identities.trails)
        if not lost or last.given or self._asking:
            return 0
        span = last.time - self._thumbnails[0][0]
        return self._savings.grant(last.time, span, MOTION_DOUBT, min(1, len(segment.moments) - 1))

    def _observe(self, moments: list[Moment], scene: Scene) -> None:
        self._remember(moments)
        self._boxes_given, steady = bool(moments[-1].given), self._steady()
        trails = self._identities.observe(moments, scene, self._min_score)
        self._seen, self._links = set(trails.values()), {}
        for link in reversed(scene.interactions):
            thing = trails.get(link.object.index) if link.object else None
            if link.person.index in trails and (thing or not link.object):
                self._links[trails[link.person.index], link.verb, thing] = link
        if self._knows_gaits and len(self._thumbnails) > 1:
            self._links = with_gaits(self._links, self._thumbnails[-2][1], moments[-1].thumbnail)
        self._score(moments[-1])
        self._recheck = moments[-1].time + RECHECK_AFTER if steady - self._steady() else None

    def _steady(self) -> set[Trail | Deed]:
        """Who was seen at the last look, and which open events it bore out."""
        people = {one for one in self._seen if one.is_person}
        return {*people, *(() if self._asking else self._episodes.borne_out())}

    def _remember(self, moments: list[Moment]) -> None:
        self._thumbnails += [(one.time, one.thumbnail) for one in moments]
        if len(self._thumbnails) > MAX_THUMBNAILS:
            del self._thumbnails[1:-1:2]

    def _score(self, now: Moment) -> None:
        times = [time for time, _ in self._thumbnails]

        def turn(box: Floats) -> float:
            cells = now.gaze.cells(box)
            patches = [thumbnail[cells] for _, thumbnail in self._thumbnails]
            return turning_point(times, patches) if len(times) > 1 else now.time

        span = now.time - times[0] or max(1 / self._rate, now.frame.duration)
        links = {
            deed: link
            for deed, link in self._links.items()
            if not any(one and one.ended for one in deed[::2])
        }
        until = now.time + now.frame.duration
        self._episodes.observe(links, self._seen, now.time, until, span, turn)
        del self._thumbnails[:-1]
