"""Pair mAP: V-COCO's role AP over the pairs whose object is visible."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from whodoes.boxes import Floats
from whodoes.metrics.faults import count_faults
from whodoes.metrics.protocol import Judged, Photo, classes_of, marks_of
from whodoes.metrics.ranking import ClassScore, Ranker, all_points, envelope
from whodoes.metrics.report import Scored, class_row, mean_scores
from whodoes.metrics.tables import MATCH_IOU, Comparison, LinkTable, claim
from whodoes.scene import Interaction, Scene


def _judge(photo: Photo, numbers: Mapping[str, int]) -> Judged:
    """A prediction goes to the person that it overlaps most, unless that one is unlabelled.

    It is right if both boxes match and no better prediction took that true pair.
    """
    truth, guess = photo.truth, photo.guess
    links = zip(truth.people.tolist(), truth.verbs, truth.objects.tolist(), strict=True)
    distinct = list({link: at for at, link in enumerate(links)}.values())
    truth = truth.only(np.array(distinct, int))
    truth = truth.only(truth.has_object & ~truth.unlabelled[truth.people])
    checked = numbers if photo.checked is None else set(photo.checked) & set(numbers)
    guess = guess.only(guess.has_object & np.array([one in checked for one in guess.verbs], bool))
    both = Comparison(truth, guess)
    closest, overlap, unlabelled = both.closest_people()
    own = both.same_verb & (closest[:, None] == truth.people) & (overlap >= MATCH_IOU)[:, None]
    return Judged(
        both,
        classes_of(guess.verbs, numbers),
        classes_of(truth.verbs, numbers),
        claim(both.object_overlaps * own, or_next_best=True),
        ~(unlabelled & (overlap > 0)),
    )


def _score(photos: Sequence[Photo]) -> dict[str, ClassScore]:
    verbs = sorted({verb for photo in photos for verb in photo.truth.verbs})
    if not verbs:
        return {}
    numbers = {verb: at for at, verb in enumerate(verbs)}
    rank = Ranker(len(photos), len(verbs), all_points, wrong_first=True)
    scores = rank(*marks_of(_judge(photo, numbers) for photo in photos))
    return {verbs[at]: score for at, score in scores.items()}


def score_pairs(photos: Sequence[Photo]) -> Scored:
    scores = _score(photos)
    known = {verb for photo in photos for verb in (*photo.truth.verbs, *(photo.checked or ()))}
    paired = (verb for photo in photos for verb in photo.guess.verbs[photo.guess.has_object])
    report = mean_scores({"map": list(scores.values())}) | {
        "verbs": {verb: class_row(score) for verb, score in scores.items()},
        "failures": count_faults(scores.values()),
    }
    return Scored(report, scores, Counter(verb for verb in paired if verb not in known))


def _photo(truth: Scene, predicted: Scene) -> Photo:
    return Photo(LinkTable.of_scene(truth), LinkTable.of_scene(predicted), truth.verbs)


def judge(truth: Scene, predicted: Scene) -> Iterator[tuple[Interaction, bool]]:
    """Each predicted pair that counts, best first, and whether it is right."""
    verbs = {link.verb for link in predicted.interactions}
    judged = _judge(_photo(truth, predicted), dict.fromkeys(verbs, 0))
    for at in np.flatnonzero(judged.counted):
        yield predicted.interactions[judged.both.guess.rows[at]], bool(judged.taken[at] >= 0)


def average_precision(scores: Floats, right: np.ndarray, positives: int) -> float:
    """Area under the precision envelope, in percent. Ties rank the wrong ones first."""
    ranks = 1 + np.flatnonzero(right[np.lexsort((right, -scores))])
    found = np.arange(1, len(ranks) + 1)
    return float(all_points(found / positives, envelope(found / ranks)))
