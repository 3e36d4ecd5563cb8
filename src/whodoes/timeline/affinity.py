"""Tables of trails against detections: which could continue which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.scene import Detection
from whodoes.timeline import cues
from whodoes.timeline.follow import Follower, Point
from whodoes.timeline.trails import Trail

# How far a trail may be off, in its sizes: if HART holds it, and more for each second if not.
HELD_SLACK, SLACK_GROWTH = 0.3, 0.9
# HART may follow whoever walks in front, so going straight on has this share of the say.
STRAIGHT_SHARE = 0.5
COLOUR_WEIGHT, USUAL_LIKENESS = 3.5, 0.88
# What each point of credence under the full one costs.
WEAKNESS, FULL_CREDENCE = 0.04, 4
# A thing may go by another label for this many seconds, as a cup does by "wine glass".
ALIAS_TIME, ALIAS_IOU, ALIAS_AFFINITY = 1.5, 0.5, 0.3


@dataclass(eq=False)
class Found:
    """A detection on its way to a trail. `keeper` is the person who does something with it."""

    detection: Detection
    point: Point
    colours: Floats
    credence: float
    given_id: int | None
    keeper: Detection | None
    trail: Trail | None = None
    # It has been followed back towards the look before.
    back: Follower | None = None


def overlaps(trails: Sequence[Trail], found: Sequence[Found], time: float) -> Floats:
    expected = np.reshape([one.follower.expected(time) for one in trails], (-1, 4))
    return geometry.iou_table(expected, np.reshape([one.point.box for one in found], (-1, 4)))


def same_label(trails: Sequence[Trail], found: Sequence[Found]) -> np.ndarray:
    seen = [one.detection for one in found]
    same = [[a.label == b.label or (a.is_person and b.is_person) for b in seen] for a in trails]
    return np.array(same, bool).reshape(len(trails), len(found))


def affinities(
    trails: Sequence[Trail], found: Sequence[Found], time: float, size: Floats
) -> Floats:
    """About 1 for the same thing in the place where it was expected, and 0 or less for another."""
    if not (trails and found):
        return np.zeros((len(trails), len(found)))
    expected = geometry.clipped(np.array([one.follower.expected(time) for one in trails]), *size)
    unseen = np.array([time - one.follower.last.time for one in trails])
    place = _nearness(expected, np.array([one.point.box for one in found]), unseen)
    for column, one in enumerate(found):
        if one.back and one.back.path:
            then = one.back.last
            there = np.array([trail.straight_on(then.time) for trail in trails])
            unseen = np.array([then.time - trail.points[-1].time for trail in trails])
            back = _nearness(there, then.box[None], unseen)[:, 0]
            place[:, column] = np.maximum(place[:, column], back)
    coasted = geometry.clipped(np.array([one.straight_on(time) for one in trails]), *size)
    unseen = np.array([time - one.points[-1].time for one in trails])
    straight = _nearness(coasted, np.array([one.point.box for one in found]), unseen)
    place += STRAIGHT_SHARE * (straight - place)
    likeness = np.inner([one.colours for one in trails], [one.colours for one in found])
    affinity = place + np.minimum(COLOUR_WEIGHT * (likeness - USUAL_LIKENESS), 2 * place)
    affinity -= WEAKNESS * (
        FULL_CREDENCE - np.clip([one.credence for one in found], 0, FULL_CREDENCE)
    )
    alias = np.array([[_may_rename(trail, one) for one in found] for trail in trails])
    alias &= overlaps(trails, found, time) >= ALIAS_IOU
    renamed = alias * affinity.clip(max=ALIAS_AFFINITY)
    return np.asarray(np.where(same_label(trails, found), affinity, renamed))


def kept_together(
    trails: Sequence[Trail], found: Sequence[Found], everything: Sequence[Found]
) -> np.ndarray:
    """Whether a match would keep a person and a thing together, given the other's match."""
    by_detection = {one.detection: one for one in everything}
    numbers = np.array([one.number if one.is_person else np.nan for one in trails])
    keepers = np.array([one.keeper for one in trails], float)
    kept = np.zeros((len(trails), len(found)), bool)
    for thing in everything:
        if thing.keeper is None or (person := by_detection.get(thing.keeper)) is None:
            continue
        if person.trail and thing in found:
            kept[:, found.index(thing)] |= keepers == person.trail.number
        elif thing.trail and person in found:
            kept[:, found.index(person)] |= numbers == thing.trail.keeper
    return np.asarray(kept & same_label(trails, found))


def _nearness(expected: Floats, boxes: Floats, unseen: Floats) -> Floats:
    """A trail that has gone `unseen` for some seconds may be farther off, and claims less."""
    slack = HELD_SLACK + SLACK_GROWTH * unseen.clip(0, 1.5)
    return np.asarray(cues.closeness(expected, boxes, slack) * (HELD_SLACK / slack[:, None]) ** 0.3)


def _may_rename(trail: Trail, found: Found) -> bool:
    time, score = trail.named
    things = not (trail.is_person or found.detection.is_person)
    return things and found.point.time - time <= ALIAS_TIME and found.point.score < score + 0.3
