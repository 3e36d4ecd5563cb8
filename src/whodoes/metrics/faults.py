"""Why a prediction is wrong, and why a true interaction is missed: the first cause that holds."""

from collections.abc import Iterable

import numpy as np

from whodoes.boxes import Indices
from whodoes.metrics.ranking import ClassScore
from whodoes.metrics.tables import MATCH_IOU, Comparison, Flags, LinkTable

FAULTS = ("person_box", "object_box", "pairing", "verb", "object_class", "duplicate")
PERSON_BOX, OBJECT_BOX, PAIRING, VERB, OBJECT_CLASS, DUPLICATE = range(len(FAULTS))


def find_faults(both: Comparison, same_class: Flags) -> tuple[Indices, Indices]:
    """A place in FAULTS for each predicted link, and for each true one, were it to fail."""
    matches, guess, truth = both.overlaps >= MATCH_IOU, both.guess, both.truth
    same_person = both.person_overlaps >= MATCH_IOU
    same_pair = same_person & (both.object_overlaps >= MATCH_IOU)
    # The person does it, but one side has an object and the other has none.
    half = same_person & both.same_verb & (guess.has_object[:, None] != truth.has_object)
    # How far each prediction gets with each true link: the first fault, or 0 if they are apart.
    progress = np.where(
        same_pair,
        np.where(both.same_verb, np.where(same_class, DUPLICATE, OBJECT_CLASS), VERB),
        0,
    )

    def faults(
        table: LinkTable, others: LinkTable, matches: Flags, progress: Indices, half: Flags
    ) -> Indices:
        """Each matrix has a row for each box or link of `table`."""
        found = np.maximum(progress.max(1, initial=0), np.where(table.has_object, PAIRING, VERB))
        seen = np.asarray(matches.any(1))
        found[~seen[table.objects] | (half.any(1) & (found <= VERB))] = OBJECT_BOX
        found[~np.asarray(matches[:, others.humans].any(1))[table.people]] = PERSON_BOX
        return np.asarray(found, np.int8)

    return (
        faults(guess, truth, matches, progress, half),
        faults(truth, guess, matches.T, progress.T, half.T),
    )


def count_faults(scores: Iterable[ClassScore]) -> dict[str, dict[str, int]]:
    """Of the predictions, only each class's best count: as many as it has true links.

    The rest are nearly all wrong, and hardly move the AP.
    """
    wrong, missed = np.zeros((2, len(FAULTS)), int)
    for one in scores:
        best = one.guesses.only(np.arange(len(one.guesses.hit))[: len(one.truths.hit)])
        wrong += np.bincount(best.faults[~best.hit], minlength=len(FAULTS))
        missed += np.bincount(one.truths.faults[~one.truths.hit], minlength=len(FAULTS))
    return {
        "wrong": dict(zip(FAULTS, wrong.tolist(), strict=True)),
        "missed": dict(zip(FAULTS, missed.tolist(), strict=True)),
    }
