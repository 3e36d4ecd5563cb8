"""Pair mAP: V-COCO's role AP over the pairs whose object is visible."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Corners
from whodoes.scene import Interaction, Scene
from whodoes.vocabulary import PERSON, object_index

MATCH_IOU = 0.5


@dataclass(frozen=True)
class VerbScore:
    average_precision: float
    positives: int
    predictions: int


def judge(truth: Scene, predicted: Scene) -> Iterator[tuple[Interaction, bool]]:
    """Each predicted pair that counts, best first, and whether it is right.

    A prediction goes to the person that it overlaps most, and does not count if that person is
    unlabelled. It is right if both boxes match and no better prediction took that true pair.
    """
    links = [link for link in predicted.interactions if link.object is not None]
    if truth.verbs is not None:
        links = [link for link in links if link.verb in truth.verbs]
    links.sort(key=lambda link: -confidence(link))
    table = geometry.iou_table(_corners(predicted), _corners(truth))
    actors = {link.person.index for link in truth.interactions}
    people = [
        box for box in truth.boxes if object_index(box.label) == PERSON or box.index in actors
    ]
    closest = [
        max(((row[box.index], box.index) for box in people), default=(0.0, -1)) for row in table
    ]
    waiting = defaultdict(set)
    for person, verb, thing in _true_pairs(truth):
        waiting[person, verb].add(thing)
    for link in links:
        overlap, person = closest[link.person.index]
        if overlap > 0 and truth.boxes[person].unlabelled:
            continue
        assert link.object is not None
        row, things = table[link.object.index], waiting[person, link.verb]
        best, thing = max(((row[thing], thing) for thing in things), default=(0.0, -1))
        right = bool(min(overlap, best) >= MATCH_IOU)
        if right:
            things.remove(thing)
        yield link, right


def confidence(link: Interaction) -> float:
    """A label, which has no score, is certain."""
    return 1.0 if link.score is None else link.score


def _corners(scene: Scene) -> geometry.Floats:
    corners: list[Corners] = [found.box for found in scene.boxes]
    return np.array(corners, float).reshape(-1, 4)


def _true_pairs(truth: Scene) -> set[tuple[int, str, int]]:
    return {
        (link.person.index, link.verb, link.object.index)
        for link in truth.interactions
        if link.object is not None and not link.person.unlabelled
    }


def average_precision(scores: geometry.Floats, right: np.ndarray, positives: int) -> float:
    """Area under the precision envelope, in percent. Ties rank the wrong ones first."""
    ranked = right[np.lexsort((right, -scores))].astype(bool)
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    return float(100 * np.maximum.accumulate(precision[::-1])[::-1][ranked].sum() / positives)


def score_verbs(photos: Iterable[tuple[Scene, Scene]]) -> dict[str, VerbScore]:
    """From (truth, prediction) for each photo, the score of each verb that has a true pair."""
    positives: Counter[str] = Counter()
    verdicts = defaultdict(list)
    for truth, predicted in photos:
        positives.update(verb for _, verb, _ in _true_pairs(truth))
        for link, right in judge(truth, predicted):
            verdicts[link.verb].append((confidence(link), right))
    scores = {}
    for verb, count in sorted(positives.items()):
        confidences, hits = np.array(verdicts[verb], float).reshape(-1, 2).T
        scores[verb] = VerbScore(average_precision(confidences, hits, count), count, len(hits))
    return scores


def mean_ap(scores: dict[str, VerbScore]) -> float:
    return sum(score.average_precision for score in scores.values()) / max(len(scores), 1)
