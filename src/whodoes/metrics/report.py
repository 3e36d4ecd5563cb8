"""The parts of a report that the scorers of photos share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from whodoes.metrics.bootstrap import interval, mean_of_present
from whodoes.metrics.ranking import ClassScore

Report: TypeAlias = dict[str, Any]


def mean_scores(groups: Mapping[str, Sequence[ClassScore]]) -> Report:
    """Each group's mean AP under its own key, with its interval and its mean curve."""
    rounds = {
        key: mean_of_present(np.array([one.rounds for one in own]))
        for key, own in groups.items()
        if own
    }
    return {
        **{key: float(rounds[key][0]) if key in rounds else None for key in groups},
        "intervals": {key: interval(own, most=100) for key, own in rounds.items()},
        "precision_curves": {
            key: np.mean([one.precisions for one in groups[key]], 0).round(4).tolist()
            for key in rounds
        },
    }


def class_row(score: ClassScore) -> Report:
    return {
        "ap": score.ap,
        "pairs": len(score.truths.hit),
        "predictions": len(score.guesses.hit),
        "recall": float(100 * score.truths.hit.mean()),
    }


@dataclass(frozen=True)
class Scored:
    """`classes` are those of the protocol's first setting. `unknown` counts links by name."""

    report: Report
    classes: dict[str, ClassScore]
    unknown: Mapping[str, int]
