"""Made-up detections for scenes that have boxes and no photo.

Such labels list only the objects that are used, exactly. A network trained on them believes every
box. So each true box borrows the real detections of a similar box from a real photo, misses and
doubles included, and each scene borrows the idle objects of a similar scene.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.detect.proposals import Proposals
from whodoes.training.interactions.corpus import Labelled
from whodoes.vocabulary import PERSON

OWNED_IOU = 0.25
NEIGHBOURS = 16


def _shape(boxes: Floats, scene: Labelled) -> Floats:
    longer = max(scene.scene.width, scene.scene.height)
    return np.asarray(np.log(geometry.sizes(boxes).clip(1) / longer))


def _lead(scene: Labelled) -> Floats:
    boxes = scene.truth.boxes[scene.actors]
    return np.asarray(boxes[geometry.areas(boxes).argmax()])


def _topic(scene: Labelled, boxes: list[int]) -> Floats:
    """Which kinds of object are about, and the lead's shape."""
    kinds = np.zeros(len(scene.objects))
    kinds[scene.truth.labels[boxes]] = 2
    kinds[PERSON] = 0
    return np.concatenate([kinds, _shape(_lead(scene), scene)])


def _relative(found: Proposals, box: Floats, scale: Floats) -> Proposals:
    boxes = (found.boxes - np.tile(geometry.centres(box), 2)) / np.tile(scale.clip(1), 2)
    return replace(found, boxes=boxes)


def _placed(found: Proposals, box: Floats, scale: Floats, side: int) -> Proposals:
    boxes = found.boxes if side > 0 else found.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
    return replace(found, boxes=boxes * np.tile(scale, 2) + np.tile(geometry.centres(box), 2))


def _reach(box: Floats) -> Floats:
    return np.full(2, np.sqrt(geometry.areas(box)))


class Simulator:
    def __init__(self, seen: Sequence[tuple[Labelled, Proposals]]) -> None:
        shapes, topics = defaultdict(list), []
        self._clouds: dict[int, list[Proposals]] = defaultdict(list)
        self._idle: list[Proposals] = []
        for scene, found in seen:
            truth = scene.truth
            overlaps = geometry.iou_table(found.boxes, truth.boxes)
            overlaps *= (found.labels == PERSON)[:, None] == (truth.labels == PERSON)
            owners = np.where(overlaps.max(1) >= OWNED_IOU, overlaps.argmax(1), -1)
            for index in scene.used.union(truth.people.tolist()):
                box, label = truth.boxes[index], int(truth.labels[index])
                cloud = _relative(found[np.flatnonzero(owners == index)], box, geometry.sizes(box))
                self._clouds[label].append(cloud)
                shapes[label].append(_shape(box, scene))
            idle = np.flatnonzero(~np.isin(owners, list(scene.used)) & (found.labels != PERSON))
            self._idle.append(_relative(found[idle], _lead(scene), _reach(_lead(scene))))
            topics.append(_topic(scene, list(range(len(truth)))))
        self._shapes = {label: np.array(values) for label, values in shapes.items()}
        self._topics = np.array(topics)
        self._similar: dict[int, tuple[list[Sequence[int]], Sequence[int]]] = {}

    def _neighbours(self, scene: Labelled) -> tuple[list[Sequence[int]], Sequence[int]]:
        """The lenders for each of a scene's boxes, and for the scene."""
        if id(scene) not in self._similar:
            boxes: list[Sequence[int]] = []
            for label, shape in zip(
                scene.truth.labels, _shape(scene.truth.boxes, scene), strict=True
            ):
                distances = np.abs(self._shapes.get(label, np.zeros((0, 2))) - shape).sum(1)
                boxes.append(np.argsort(distances)[:NEIGHBOURS].tolist())
            topic = _topic(scene, list(scene.used))
            lacking = (topic[:-2] - self._topics[:, :-2]).clip(0).sum(1)
            distances = lacking + np.abs(topic[-2:] - self._topics[:, -2:]).sum(1)
            self._similar[id(scene)] = boxes, np.argsort(distances)[:NEIGHBOURS].tolist()
        return self._similar[id(scene)]

    def detect(self, scene: Labelled, generator: np.random.Generator) -> Proposals:
        truth, (box_lenders, scene_lenders) = scene.truth, self._neighbours(scene)
        side = 1 if generator.random() < 0.5 else -1
        idle = self._idle[scene_lenders[int(generator.integers(len(scene_lenders)))]]
        parts = [_placed(idle, _lead(scene), _reach(_lead(scene)), side)]
        for index, (box, lenders) in enumerate(zip(truth.boxes, box_lenders, strict=True)):
            # A kind that few photos show would be learned as those few detections.
            if (lender := int(generator.integers(NEIGHBOURS))) < len(lenders):
                cloud = self._clouds[int(truth.labels[index])][lenders[lender]]
                parts.append(_placed(cloud, box, geometry.sizes(box), side))
            else:
                score = 1 - generator.random(1) ** 5
                parts.append(replace(truth[np.array([index])], scores=score))
        found = Proposals.join(parts)
        inside = geometry.clipped(found.boxes, scene.scene.width, scene.scene.height)
        kept = geometry.areas(inside) > 0.4 * geometry.areas(found.boxes)
        return replace(found, boxes=inside)[np.flatnonzero(kept)]
