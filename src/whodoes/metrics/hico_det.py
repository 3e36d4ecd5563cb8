"""HICO-DET's mAP, as the official MATLAB code computes it.

That code counts pixels from 1 and adds 1 to each side, which is our continuous IoU.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from whodoes import hico
from whodoes.boxes import Indices
from whodoes.metrics.faults import count_faults
from whodoes.metrics.protocol import Judged, Photo, classes_of, marks_of
from whodoes.metrics.ranking import Ranker, eleven_points
from whodoes.metrics.report import Scored, class_row, mean_scores
from whodoes.metrics.tables import Comparison, LinkTable, claim
from whodoes.vocabulary import OBJECTS, object_index

NAMES = tuple(f"{one.verb} {one.object}" for one in hico.ALL)
_OBJECT_OF = np.array([object_index(one.object) for one in hico.ALL])
_NUMBERS = {(one.verb, object_index(one.object)): at for at, one in enumerate(hico.ALL)}
# By label index, the last being no object.
_OBJECT_NAMES = (*OBJECTS, "(another object)", "(no object)")


def _classes(table: LinkTable) -> Indices:
    return classes_of(zip(table.verbs, table.object_labels.tolist(), strict=True), _NUMBERS)


@lru_cache(2**14)
def _stray_name(verb: str, label: int) -> str:
    return f"{verb} {_OBJECT_NAMES[label]}" if verb in hico.VERBS else verb


def _judge(photos: Sequence[Photo], unknown: Counter[str]) -> Iterator[Judged]:
    """A prediction takes the true pair of its class whose worse box fits it best."""
    for photo in photos:
        guessed, true = _classes(photo.guess), _classes(photo.truth)
        strays = photo.guess.verbs[guessed < 0], photo.guess.object_labels[guessed < 0].tolist()
        unknown.update(map(_stray_name, *strays))
        both = Comparison(photo.truth.only(true >= 0), photo.guess.only(guessed >= 0))
        guessed, true = guessed[guessed >= 0], true[true >= 0]
        fits = np.minimum(both.person_overlaps, both.object_overlaps) * (guessed[:, None] == true)
        yield Judged(both, guessed, true, claim(fits), np.ones(len(guessed), bool))


def score_hico_det(photos: Sequence[Photo]) -> Scored:
    unknown = Counter[str]()
    guesses, truths = marks_of(_judge(photos, unknown))
    shows = np.zeros((len(photos), len(OBJECTS)), bool)
    shows[truths.photos, _OBJECT_OF[truths.classes]] = True
    for at, photo in enumerate(photos):
        shows[at, [object_index(name) for name in photo.known_objects]] = True
    rank = Ranker(len(photos), len(hico.ALL), eleven_points, wrong_first=False)
    default = rank(guesses, truths)
    known = rank(guesses.only(shows[guesses.photos, _OBJECT_OF[guesses.classes]]), truths)
    groups = {
        f"{setting}_{part}": [
            one for at, one in scores.items() if (hico.ALL[at] in hico.RARE) in rare
        ]
        for setting, scores in (("default", default), ("known_object", known))
        for part, rare in (("full", (True, False)), ("rare", (True,)), ("non_rare", (False,)))
    }
    classes = {
        NAMES[at]: class_row(score)
        | {"known_object_ap": known[at].ap, "rare": hico.ALL[at] in hico.RARE}
        for at, score in default.items()
    }
    report = mean_scores(groups) | {"classes": classes, "failures": count_faults(default.values())}
    return Scored(report, {NAMES[at]: score for at, score in default.items()}, unknown)
