"""What the scorers of photos share: from each judged photo to the marks of them all."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whodoes.boxes import Indices
from whodoes.metrics.faults import find_faults
from whodoes.metrics.ranking import Marks
from whodoes.metrics.tables import Comparison, Flags, LinkTable


@dataclass(frozen=True)
class Photo:
    """`checked` lists the verbs that its labels cover, and `known_objects` what it shows."""

    truth: LinkTable
    guess: LinkTable
    checked: Collection[str] | None = None
    known_objects: Collection[str] = ()


@dataclass(frozen=True)
class Judged:
    """`taken` is the true link that each predicted one found, or -1. Only the `counted` count."""

    both: Comparison
    guess_classes: Indices
    true_classes: Indices
    taken: Indices
    counted: Flags


def marks_of(photos: Iterable[Judged]) -> tuple[Marks, Marks]:
    """The predicted links and the true ones of all the photos."""
    guesses, truths = [], []
    for at, one in enumerate(photos):
        guess, truth = one.both.guess, one.both.truth
        wrong, missed = find_faults(one.both, one.guess_classes[:, None] == one.true_classes)
        right, found = (one.taken >= 0) & one.counted, np.zeros(len(missed), bool)
        found[one.taken[right]] = True
        marks = Marks(np.full(len(right), at), one.guess_classes, guess.scores, right, wrong)
        guesses.append(marks.only(one.counted))
        truths.append(Marks(np.full(len(found), at), one.true_classes, truth.scores, found, missed))
    return Marks.joined(guesses), Marks.joined(truths)


def classes_of(keys: Iterable[object], numbers: Mapping[Any, int]) -> Indices:
    """Each key's number, or -1."""
    return np.array([numbers.get(key, -1) for key in keys], np.int32)
