"""A photo's interactions as arrays, and the comparison of true ones with predicted ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.datasets.scenes import composed
from whodoes.scene import Scene
from whodoes.vocabulary import PERSON, object_index

Flags: TypeAlias = NDArray[np.bool_]
Entries: TypeAlias = Sequence[Mapping[str, Any]]

MATCH_IOU = 0.5
NO_OBJECT = -1


@dataclass(frozen=True)
class LinkTable:
    """The first three have a row for each box, and the rest for each link, best first.

    `labels` are places in COCO's list, and `rows` the links' places in their record.
    """

    boxes: Floats
    labels: Indices
    unlabelled: Flags
    people: Indices
    objects: Indices
    verbs: NDArray[np.object_]
    scores: Floats
    rows: Indices

    @classmethod
    def of(cls, boxes: Entries, links: Entries) -> Self:
        """From the lists of a record. A label, which has no score, is certain."""
        corners = np.fromiter(chain.from_iterable(map(itemgetter("box"), boxes)), float)
        objects = [NO_OBJECT if (at := link.get("object")) is None else at for link in links]
        scores = [1.0 if (score := link.get("score")) is None else score for link in links]
        table = cls(
            # By columns, which makes tables of overlaps several times quicker.
            np.asfortranarray(corners.reshape(-1, 4)),
            np.fromiter(map(object_index, map(itemgetter("label"), boxes)), np.int8),
            np.fromiter((found.get("unlabelled", False) for found in boxes), bool),
            np.fromiter(map(itemgetter("person"), links), np.intp),
            np.array(objects, np.intp),
            np.fromiter(map(composed, map(itemgetter("verb"), links)), object),
            np.array(scores, float),
            np.arange(len(links)),
        )
        return table.only(np.argsort(-table.scores, kind="stable"))

    @classmethod
    def of_scene(cls, scene: Scene) -> Self:
        record = scene.to_record()
        return cls.of(record["boxes"], record["interactions"])

    def only(self, links: Indices | Flags) -> Self:
        return type(self)(
            *(self.boxes, self.labels, self.unlabelled),
            *(self.people[links], self.objects[links], self.verbs[links]),
            *(self.scores[links], self.rows[links]),
        )

    @property
    def has_object(self) -> Flags:
        return np.asarray(self.objects != NO_OBJECT)

    @property
    def object_labels(self) -> Indices:
        return np.append(self.labels, [NO_OBJECT])[self.objects]

    @property
    def humans(self) -> Indices:
        """The boxes that are people by their label, or because they act."""
        human = self.labels == PERSON
        human[self.people] = True
        return np.flatnonzero(human)


class Comparison:
    """Each matrix has a row for each predicted link and a column for each true one."""

    def __init__(self, truth: LinkTable, guess: LinkTable) -> None:
        self.truth, self.guess = truth, guess
        # By predicted box and true box. The last of each is NO_OBJECT, which matches only itself.
        self.overlaps = np.zeros((len(guess.boxes) + 1, len(truth.boxes) + 1))
        self.overlaps[:-1, :-1] = geometry.iou_table(guess.boxes, truth.boxes)
        self.overlaps[NO_OBJECT, NO_OBJECT] = 1
        self.person_overlaps = self.overlaps[guess.people[:, None], truth.people]
        self.object_overlaps = self.overlaps[guess.objects[:, None], truth.objects]

    @cached_property
    def same_verb(self) -> Flags:
        return np.asarray(self.guess.verbs[:, None] == self.truth.verbs, bool)

    def closest_people(self) -> tuple[Indices, Floats, Flags]:
        """For each predicted link, the true person that it overlaps most, or the first of several.

        With that person's box come the overlap, and whether the person is unlabelled.
        """
        humans, count = self.truth.humans, len(self.guess.people)
        if not len(humans):
            return np.full(count, -1), np.zeros(count), np.zeros(count, bool)
        overlaps = self.overlaps[self.guess.people[:, None], humans]
        closest = humans[overlaps.argmax(1)]
        return closest, overlaps.max(1), self.truth.unlabelled[closest]


def claim(fits: Floats, or_next_best: bool = False) -> Indices:
    """The true link that each predicted one takes, or -1. Better predictions choose first.

    One whose best fit is taken gets nothing, unless it may take its next best.
    """
    taken, free = np.full(len(fits), -1), np.ones(fits.shape[1], bool)
    for row in np.flatnonzero((fits >= MATCH_IOU).any(1)).tolist():
        options = fits[row] * free if or_next_best else fits[row]
        if free[best := options.argmax()] and options[best] >= MATCH_IOU:
            taken[row], free[best] = best, False
    return taken
