"""From judged predictions to each class's average precision, with a bootstrap over photos."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from whodoes.boxes import Floats, Indices
from whodoes.metrics.bootstrap import weights
from whodoes.metrics.tables import Flags

# From recall and the precision envelope at each hit, as (hits, rounds), to AP in each round.
Summary: TypeAlias = Callable[[Floats, Floats], Floats]

CURVE_RECALLS = np.linspace(0, 1, 101)
# As the official code has them: three are a little over 0.3, 0.6 and 0.7.
ELEVEN_RECALLS = np.linspace(0, 1, 11)


def all_points(recall: Floats, envelope: Floats) -> Floats:
    return np.asarray(100 * (np.diff(recall, axis=0, prepend=0) * envelope).sum(0))


def eleven_points(recall: Floats, envelope: Floats) -> Floats:
    # Each hit's precision stands for the levels that it is the first to reach.
    reached = np.searchsorted(ELEVEN_RECALLS, recall, side="right")
    return all_points(reached / len(ELEVEN_RECALLS), envelope)


@dataclass(frozen=True)
class Marks:
    """A row for each predicted link that counts, or for each true one.

    `hit` says that it is right, or was found. `faults` says otherwise why not.
    """

    photos: Indices
    classes: Indices
    scores: Floats
    hit: Flags
    faults: Indices

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def only(self, rows: Indices | Flags) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def by_class(self, count: int, wrong_first: bool) -> Iterator[Self]:
        """Each class's rows, best first. Ties keep their order, or rank the wrong ones first."""
        order = np.lexsort((self.hit & wrong_first, -self.scores, self.classes))
        ends = np.bincount(self.classes, minlength=count).cumsum()
        return (self.only(rows) for rows in np.split(order, ends[:-1]))


@dataclass(frozen=True)
class ClassScore:
    """`rounds` holds the AP in percent, then that of each bootstrap round, or NaN."""

    guesses: Marks
    truths: Marks
    rounds: Floats
    precisions: Floats

    @property
    def ap(self) -> float:
        return float(self.rounds[0])


class Ranker:
    """All that it scores shares one bootstrap, so that means over classes can be taken."""

    def __init__(self, photos: int, classes: int, summary: Summary, wrong_first: bool) -> None:
        # Small counts, of which millions of rows are gathered.
        self._weights, self._classes = weights(photos).astype(np.uint8), classes
        self._summary, self._wrong_first = summary, wrong_first

    def __call__(self, guesses: Marks, truths: Marks) -> dict[int, ClassScore]:
        """For each class that has a true link."""
        parts = (marks.by_class(self._classes, self._wrong_first) for marks in (guesses, truths))
        return {
            at: self._score(own, true)
            for at, (own, true) in enumerate(zip(*parts, strict=True))
            if len(true.hit)
        }

    def _score(self, guesses: Marks, truths: Marks) -> ClassScore:
        positives = self._weighed(truths.photos, np.array([len(truths.photos)]))
        # Precision matters only at hits, so the predictions up to each hit are summed at once.
        ranks = self._weighed(guesses.photos, 1 + np.flatnonzero(guesses.hit)).cumsum(0)
        found = self._weights[guesses.photos[guesses.hit]].cumsum(0, float)
        curve = found / positives.clip(1), envelope(found / ranks.clip(1))
        precisions = np.append(curve[1][:, 0], 0)[np.searchsorted(curve[0][:, 0], CURVE_RECALLS)]
        rounds = np.where(positives[0] > 0, self._summary(*curve), np.nan)
        return ClassScore(guesses, truths, rounds, precisions)

    def _weighed(self, photos: Indices, ends: Indices) -> Floats:
        """The sum of the photos' weights in each stretch of the list: (ends, rounds)."""
        sums = np.empty((len(ends), self._weights.shape[1]), np.uint32)
        for row, stretch in zip(sums, np.split(photos, ends), strict=False):
            self._weights.take(stretch, 0).sum(0, np.uint32, row)
        return sums.astype(float)


def envelope(precision: Floats) -> Floats:
    """The best precision at each recall or above."""
    return np.asarray(np.maximum.accumulate(precision[::-1])[::-1])
