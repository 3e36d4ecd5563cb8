"""One video's segments, in order, to positions and events."""

from collections.abc import Callable, Sequence

import numpy as np

from whodoes.boxes import Floats
from whodoes.event import Event, Position, Update
from whodoes.runtime.lazy import Lazy
from whodoes.scene import Interaction, Scene
from whodoes.timeline.change import turning_point
from whodoes.timeline.episodes import Deed, Episodes
from whodoes.timeline.gaze import Gaze
from whodoes.timeline.identities import Identities
from whodoes.timeline.pace import Savings, Segment, doubt
from whodoes.timeline.shots import Moment
from whodoes.timeline.trails import Trail
from whodoes.track.tracker import Tracker
from whodoes.zones import BRIEF_ABSENCE, Visits

MAX_THUMBNAILS = 64


class Story:
    """`look` gives the scenes of more moments, when there is doubt."""

    def __init__(
        self,
        look: Callable[[Sequence[Moment]], list[Scene]],
        tracker: Lazy[Tracker],
        gaze: Gaze,
        min_score: float,
        rate: float,
        ids_given: bool,
    ) -> None:
        self._look, self._size, self._min_score, self._rate = look, gaze.size, min_score, rate
        self._identities = Identities(tracker, gaze.size, ids_given)
        self._visits = Visits(gaze.zones) if gaze.zones else None
        self._savings = Savings(rate)
        self._episodes = Episodes(min_score, 0)
        self._scene: Scene | None = None
        self._links: dict[Deed, Interaction] = {}
        self._seen: set[Trail] = set()
        # From the last look, or the last moment that was the same as it, up to now.
        self._thumbnails: list[tuple[float, Floats]] = []
        self._finished: list[Event] = []
        self._positions: list[Position] = []
        self._until = -np.inf

    def add(self, segment: Segment, scene: Scene | None) -> None:
        """`scene` is of the segment's last moment, if that got a look."""
        moments, last = segment.moments, segment.moments[-1]
        if moments[0].cut:
            self.end_shot(moments[0].time)
        self._identities.ledger.add_frames(stamp for one in moments for stamp in one.stamps)
        if scene is None and last.given and self._scene:
            scene = self._look_again(segment, self._scene)
        if scene is not None:
            self._refine(moments, scene, segment.busy)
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
        self._episodes = Episodes(self._min_score, time)
        self._scene, self._thumbnails, self._links = None, [], {}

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

    def _doubt(self, before: Scene, after: Scene, moving: bool) -> float:
        missing = any(one.missed is not None and one.is_person for one in self._identities.trails)
        return doubt(before, after, self._min_score, moving, missing)

    def _look_again(self, segment: Segment, before: Scene) -> Scene | None:
        """With the user's boxes there is no need to look back: a doubt is settled at once."""
        last = segment.moments[-1]
        assert last.given is not None
        after = Scene(before.width, before.height, last.given.detections, before.interactions)
        unsure = self._doubt(before, after, segment.busy)
        span = 2 * (last.time - self._thumbnails[0][0])
        return self._look([last])[0] if self._savings.grant(last.time, span, unsure, 1) else None

    def _refine(self, moments: list[Moment], scene: Scene, moving: bool) -> None:
        count, last = 0, moments[-1]
        if self._scene and not last.given:
            span, unsure = (
                last.time - self._thumbnails[0][0],
                self._doubt(self._scene, scene, moving),
            )
            count = self._savings.grant(last.time, span, unsure, len(moments) - 1)
        if not count:
            self._observe(moments, scene)
            return
        ends = [round(len(moments) * (part + 1) / (count + 1)) for part in range(count + 1)]
        scenes = [*self._look([moments[end - 1] for end in ends[:-1]]), scene]
        for start, end, seen in zip([0, *ends], ends, scenes, strict=False):
            self._refine(moments[start:end], seen, moving)

    def _observe(self, moments: list[Moment], scene: Scene) -> None:
        self._remember(moments)
        trails = self._identities.observe(moments, scene, self._min_score)
        self._scene, self._seen, self._links = scene, set(trails.values()), {}
        for link in reversed(scene.interactions):
            thing = trails.get(link.object.index) if link.object else None
            if link.person.index in trails and (thing or not link.object):
                self._links[trails[link.person.index], link.verb, thing] = link
        self._score(moments[-1])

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
