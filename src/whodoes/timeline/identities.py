"""Lasting identities: each look's detections, matched to what HART carried there."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.scene import Scene
from whodoes.timeline import cues
from whodoes.timeline.affinity import Found, affinities, kept_together, overlaps, same_label
from whodoes.timeline.follow import Carrier, Follower, Point, steered
from whodoes.timeline.shots import Moment
from whodoes.timeline.trails import Ledger, Trail, bent

# Seconds for which a target that the looks miss keeps its identity.
MEMORY = 2.5
# The credence from which a detection starts a trail, and from which a person's continues one.
NEW_CREDENCE, MIN_CREDENCE = 2.6, -1
# What taking part in an interaction adds, for a person. For a thing it is always enough.
ACTIVE_CREDENCE = 2.6
# Frequent looks meet more false boxes, and can wait for a better one: so much for each e-fold.
HASTE = 0.5
# Beside the user's own ids, ours count from here.
FIRST_OWN_ID = 1_000_000
# Over a step this short, a box this well in its place needs no tracker.
SHORT_STEP, EVIDENT_IOU = 0.35, 0.65
SURE_AFFINITY, MIN_AFFINITY, TOGETHER_BONUS = 0.7, 0.2, 0.9
# In seconds: how quickly a trail's colours follow its detections.
COLOUR_TIME = 1.5


class Identities:
    def __init__(self, carrier: Carrier, frame_size: Floats, ids_given: bool) -> None:
        self._carrier, self._size = carrier, frame_size
        self._next_number = FIRST_OWN_ID * ids_given
        self._previous: Moment | None = None
        self.trails: list[Trail] = []
        self.ledger = Ledger(frame_size)

    def carry(self, moments: Sequence[Moment]) -> None:
        """Through moments in which nothing is detected."""
        self._forget(moments[-1].time)
        ours = [one for one in self.trails if one.given_id is None]
        self._carrier([one.follower for one in ours], moments)
        for trail in ours:
            if trail.missed is None:
                trail.points += trail.follower.path
                trail.follower.path = []
        self._previous = moments[-1]

    def observe(
        self, moments: Sequence[Moment], scene: Scene, min_score: float
    ) -> dict[int, Trail]:
        """The trails of a scene's boxes, by index. The scene is of the last of `moments`."""
        now = moments[-1]
        self._forget(now.time)
        found = self._believed(now, scene, min_score)
        by_id = {(one.is_person, one.given_id): one for one in self.trails}
        for one in found:
            if one.given_id is not None:
                one.trail = by_id.get((one.detection.is_person, one.given_id))
        self._match(moments, found)

        for one in sorted(found, key=lambda one: (not one.detection.is_person, one.point.box[0])):
            if one.trail:
                self._continue(one.trail, one, now)
            elif one.credence >= NEW_CREDENCE:
                one.trail = self._begin(one, now)
        trails = {one.detection.index: one.trail for one in found if one.trail}
        for one in found:
            if one.trail and one.keeper and one.keeper.index in trails:
                one.trail.keeper = trails[one.keeper.index].number
        for trail in set(self.trails).difference(trails.values()):
            trail.missed = now.time if trail.missed is None else trail.missed
        self._previous = now
        return trails

    def end_shot(self) -> None:
        self._end(lambda _: True)
        self._previous = None

    def _forget(self, time: float) -> None:
        self._end(lambda one: one.missed is not None and time - one.missed > MEMORY)

    def _end(self, chosen: Callable[[Trail], bool]) -> None:
        for trail in filter(chosen, self.trails):
            missed = np.inf if trail.missed is None else trail.missed
            trail.points += [point for point in trail.follower.path if point.time < missed]
            trail.ended = True
        self.trails = [one for one in self.trails if not one.ended]

    def _believed(self, now: Moment, scene: Scene, min_score: float) -> list[Found]:
        """The user's own boxes are all believed."""
        if not scene.boxes:
            return []
        boxes = np.array([one.box for one in scene.boxes], float)
        credence = (
            np.full(len(boxes), np.inf) if now.given else cues.credence(scene, now.gaze.view_area)
        )
        if len(self.trails):
            since = now.time - max(one.named[0] for one in self.trails)
            credence -= HASTE * max(0, -math.log(since))
        links = [link for link in scene.interactions if link.object]
        strong = [link for link in links if (link.score or 0) >= min_score]
        for one in {one for link in strong for one in (link.person, link.object) if one}:
            credence[one.index] += ACTIVE_CREDENCE if one.is_person else np.inf
        keepers = {link.object: link.person for link in reversed(links)}
        colours = cues.colours(now.frame.convert(), boxes)
        return [
            Found(
                one,
                Point(now.time, boxes[at], 1 if one.score is None else one.score),
                colours[at],
                credence[at],
                now.given.ids[at] if now.given else None,
                keepers.get(one),
            )
            for at, one in enumerate(scene.boxes)
            if credence[at] >= MIN_CREDENCE or not one.is_person
        ]

    def _match(self, moments: Sequence[Moment], everything: list[Found]) -> None:
        """Cheapest first: by place alone, then forwards with HART, then backwards."""
        if self._previous is None:
            return
        time, free = moments[-1].time, [one for one in self.trails if one.given_id is None]
        found = [one for one in everything if one.given_id is None]

        def assign(affinity: Floats, floor: float) -> None:
            for row, column in cues.best_pairs(affinity, floor):
                found[column].trail = free[row]
            taken = {one.trail for one in found}
            free[:] = [one for one in free if one not in taken]
            found[:] = [one for one in found if one.trail is None]

        short = time - self._previous.time <= SHORT_STEP
        evident = overlaps(free, found, time) * same_label(free, found)
        evident *= (evident.sum(0) - evident < 0.3) & (evident.sum(1)[:, None] - evident < 0.3)
        idle = np.array([not one.is_person and one.keeper is None for one in free], bool)
        assign(evident * (idle | short)[:, None], EVIDENT_IOU)

        self._carrier([one.follower for one in free], moments)
        assign(affinities(free, found, time, self._size), SURE_AFFINITY)

        for one in found:
            one.back = Follower(moments[-1], one.point) if one.credence >= NEW_CREDENCE else None
        earlier = [self._previous, *moments[:-1]][::-1]
        self._carrier([one.back for one in found if one.back], earlier)
        for people in (True, False):
            affinity = affinities(free, found, time, self._size)
            # A racket or a ball may be anywhere by now, but is known by who has it.
            together = kept_together(free, found, everything) & ((affinity > 0) | (not people))
            affinity = np.where(together, affinity.clip(0) + TOGETHER_BONUS, affinity)
            assign(affinity * [one.detection.is_person == people for one in found], MIN_AFFINITY)

    def _continue(self, trail: Trail, found: Found, now: Moment) -> None:
        follower, start, point = trail.follower, trail.points[-1], found.point
        velocity, back = follower.velocity, found.back
        if follower.last.time == now.time and geometry.iou(follower.last.box, point.box) > 0.3:
            path = bent(follower.path, start, follower.last, point.box)[:-1]
        else:
            path = [one for one in back.path[::-1] if one.time > start.time] if back else []
            if trail.missed is not None:
                trail.hidden.append((start.time, (path or [point])[0].time))
            velocity = steered(velocity, start, point)
        trail.points += [*path, point]
        trail.follower, trail.missed = follower.corrected(now, point, velocity), None
        rate = min(0.5, (now.time - trail.named[0]) / COLOUR_TIME) * point.score
        trail.colours = trail.colours + rate * (found.colours - trail.colours)
        trail.colours /= np.linalg.norm(trail.colours)
        if trail.is_person or found.detection.label == trail.label:
            trail.named = now.time, point.score

    def _begin(self, found: Found, now: Moment) -> Trail:
        back, point = found.back, found.point
        points = [*(back.path[::-1] if back else []), point]
        if self._previous and points[0].time == self._previous.time:
            # That frame's positions may be out already.
            points[0] = points[0]._replace(time=points[0].time + 1e-6)
        trail = Trail(
            self._next_number if found.given_id is None else found.given_id,
            found.detection.label,
            points[0].time,
            points,
            Follower(now, point, back.velocity if back else None),
            found.colours,
            (now.time, point.score),
            found.given_id,
        )
        self._next_number += found.given_id is None
        self.trails.append(trail)
        self.ledger.add_trail(trail)
        return trail
