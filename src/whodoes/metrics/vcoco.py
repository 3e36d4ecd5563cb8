"""V-COCO's agent AP and role AP, as the official `vsrl_eval.py` computes them.

That script adds 1 to each side of a box. It first takes 1 from the true ones, but not from the
predicted ones, which published methods hand to it as they are. So do we.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from whodoes.metrics.faults import count_faults
from whodoes.metrics.protocol import Judged, Photo, classes_of, marks_of
from whodoes.metrics.ranking import ClassScore, Ranker, all_points
from whodoes.metrics.report import Scored, class_row, mean_scores
from whodoes.metrics.tables import MATCH_IOU, NO_OBJECT, Comparison, LinkTable, claim
from whodoes.vcoco import ACTION_OF, ACTIONS, ROLE_OF

ROLES = tuple(f"{ACTION_OF[verb]}-{role}" for verb, role in ROLE_OF.items())
_ADDED_PIXEL = np.array([0, 0, 1, 1])
_ROLE_NUMBERS = {verb: at for at, verb in enumerate(ROLE_OF)}
_ACTION_NUMBERS = {action: at for at, action in enumerate(ACTIONS)}


def _agents(table: LinkTable, people: Iterable[Hashable]) -> LinkTable:
    """Each person's actions, once each with its best score. `people` says whose each link is."""
    best: dict[tuple[Hashable, str], int] = {}
    for at, (person, verb) in enumerate(zip(people, table.verbs, strict=True)):
        if verb in ACTION_OF:
            best.setdefault((person, ACTION_OF[verb]), at)
    return replace(
        table.only(np.array(list(best.values()), int)),
        objects=np.full(len(best), NO_OBJECT),
        verbs=np.array([action for _, action in best], object),
    )


def _judge(truth: LinkTable, guess: LinkTable, numbers: Mapping[str, int], lenient: bool) -> Judged:
    """`lenient` is scenario 2: where the true object is missing, any object will do."""
    truth = truth.only((classes_of(truth.verbs, numbers) >= 0) & ~truth.unlabelled[truth.people])
    guess = guess.only(classes_of(guess.verbs, numbers) >= 0)
    both = Comparison(truth, replace(guess, boxes=guess.boxes + _ADDED_PIXEL))
    closest, overlap, unlabelled = both.closest_people()
    own = both.same_verb & (closest[:, None] == truth.people) & (overlap >= MATCH_IOU)[:, None]
    fits = np.maximum(both.object_overlaps, lenient & ~truth.has_object)
    guessed, true = (classes_of(table.verbs, numbers) for table in (guess, truth))
    return Judged(both, guessed, true, claim(fits * own), ~unlabelled)


def _judge_agents(photo: Photo) -> Judged:
    """Some detectors repeat a person's box for each pair, so equal boxes are one person."""
    truth, guess = photo.truth, photo.guess
    guess = _agents(guess, map(tuple, guess.boxes[guess.people].tolist()))
    return _judge(_agents(truth, truth.people.tolist()), guess, _ACTION_NUMBERS, lenient=False)


def score_vcoco(photos: Sequence[Photo]) -> Scored:
    rank = Ranker(len(photos), max(len(ROLES), len(ACTIONS)), all_points, wrong_first=True)

    def roles(lenient: bool) -> dict[str, ClassScore]:
        judged = (_judge(one.truth, one.guess, _ROLE_NUMBERS, lenient) for one in photos)
        return {ROLES[at]: score for at, score in rank(*marks_of(judged)).items()}

    judged = map(_judge_agents, photos)
    actions = {ACTIONS[at]: score for at, score in rank(*marks_of(judged)).items()}
    strict, lenient = roles(lenient=False), roles(lenient=True)
    groups = {}
    for key, scores in (("scenario_1", strict), ("scenario_2", lenient), ("agent", actions)):
        groups[key] = [score for name, score in scores.items() if not name.startswith("point")]
        groups[f"{key}_with_point"] = list(scores.values())
    report = mean_scores(groups) | {
        "scenario_1_by_role": {name: score.ap for name, score in strict.items()},
        "scenario_2_by_role": {name: score.ap for name, score in lenient.items()},
        "agent_by_action": {name: score.ap for name, score in actions.items()},
        "roles": {name: class_row(score) for name, score in strict.items()},
        "actions": {name: class_row(score) for name, score in actions.items()},
        "failures": count_faults(groups["scenario_1"]),
    }
    verbs = (verb for photo in photos for verb in photo.guess.verbs)
    return Scored(report, strict, Counter(verb for verb in verbs if verb not in ACTION_OF))
