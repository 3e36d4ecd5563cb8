"""The labelled scenes that a model is trained on."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from whodoes.boxes import gaps
from whodoes.detect.given import read_given
from whodoes.detect.proposals import Proposals
from whodoes.scene import Interaction, Scene
from whodoes.vocabulary import (
    OBJECT_NEEDED_VERBS,
    OTHER,
    PERSON,
    SEVERAL_OBJECT_VERBS,
    VERBS,
    Objects,
)

# A verb has several objects at a time if this share of those who do it have.
SEVERAL_SHARE = 0.05


@dataclass(frozen=True)
class Labelled:
    """`photo` is None when only the boxes exist. `given` holds boxes to use for the detector's."""

    scene: Scene
    photo: Path | None
    objects: Objects
    model_labelled: bool = False
    given: Scene | None = None

    @cached_property
    def truth(self) -> Proposals:
        boxes = self.scene.boxes
        labels = np.array([self.objects.index(box.label) for box in boxes], np.int64)
        labels[[link.person.index for link in self.scene.interactions]] = PERSON
        corners = np.array([box.box for box in boxes], np.float32).reshape(-1, 4)
        return Proposals(corners, labels, np.ones(len(boxes), np.float32))

    @cached_property
    def actors(self) -> list[int]:
        """The people whose actions are labelled."""
        return [int(index) for index in self.truth.people if not self.scene.boxes[index].unlabelled]

    @cached_property
    def used(self) -> set[int]:
        """The boxes that are the object of an interaction."""
        return {link.object.index for link in self.scene.interactions if link.object}

    @property
    def number(self) -> int:
        """Fixed by the photo's name, so a photo stays on its side as a data set grows."""
        return zlib.crc32(self.photo.name.encode(errors="replace")) if self.photo else 0

    def held_out(self, share: float) -> bool:
        return bool(self.photo) and not self.model_labelled and self.number % 100 < share * 100

    def given_proposals(self, odds: float) -> Proposals | None:
        if self.given is None:
            return None
        size = self.scene.width, self.scene.height
        return read_given(self.given, *size, self.objects, odds).proposals


@dataclass(frozen=True)
class Corpus:
    path: Path
    scenes: list[Labelled]
    verbs: tuple[str, ...]
    objects: Objects
    sources: list[str]

    def links(self) -> Iterator[tuple[Labelled, Interaction]]:
        return ((one, link) for one in self.scenes for link in one.scene.interactions)

    def seen_together(self) -> np.ndarray:
        """(labels, verbs): which kinds of object each verb has in the labels."""
        seen = np.zeros((len(self.objects), len(self.verbs)), bool)
        for one, link in self.links():
            if link.object is not None:
                seen[one.truth.labels[link.object.index], self.verbs.index(link.verb)] = True
        return seen

    def reach(self) -> float:
        """In person sizes: how far away the objects of verbs that are not built in may be."""
        links = (link for _, link in self.links() if link.verb not in VERBS)
        boxes = np.array([(link.person.box, link.object.box) for link in links if link.object])
        return 1.25 * float(np.quantile(gaps(*boxes.swapaxes(0, 1)), 0.95)) if len(boxes) else 0

    def objectless_verbs(self) -> tuple[str, ...]:
        """Those that are labelled without an object, or with one that no detector here names."""
        alone = {
            link.verb
            for one, link in self.links()
            if link.object is None or one.truth.labels[link.object.index] == OTHER
        }
        return tuple(verb for verb in self.verbs if verb in alone - OBJECT_NEEDED_VERBS)

    def several_object_verbs(self) -> tuple[str, ...]:
        each = Counter(
            (link.verb, id(one), link.person.index) for one, link in self.links() if link.object
        )
        doers = Counter(verb for verb, *_ in each)
        several = Counter(verb for (verb, *_), count in each.items() if count > 1)
        own = (verb for verb in several if several[verb] >= SEVERAL_SHARE * doers[verb])
        return *SEVERAL_OBJECT_VERBS, *sorted(set(own).difference(VERBS))
