"""`whodoes evaluate` for photos: from two files to pair mAP."""

import logging
from pathlib import Path
from typing import Any

from whodoes.datasets.matching import match_photos
from whodoes.datasets.scenes import only_scenes, read_scenes
from whodoes.errors import InputError
from whodoes.metrics.pairs import mean_ap, score_verbs
from whodoes.scene import Scene

log = logging.getLogger(__name__)


def paired_scenes(labels: Path, predictions: Path) -> list[tuple[Scene, Scene | None]]:
    """Each labelled photo with its prediction, if it has one."""
    truths, predicted = (only_scenes(read_scenes(path)) for path in (labels, predictions))
    wanted, offered = ([one.image for one in scenes if one.image] for scenes in (truths, predicted))
    match_photos([], wanted, labels)
    matches = match_photos(wanted, offered, predictions)
    if not matches:
        raise InputError(predictions, f"none of its photos is in {labels}. Check both files.")
    if missing := len(truths) - len(matches):
        log.warning(
            "%s: labelled photos without a result, counted as missed: %d.", predictions, missing
        )
    if extra := len(predicted) - len(matches):
        log.warning("%s: photos without labels, left out: %d.", predictions, extra)
    pairs = [
        (one, predicted[matches[at]] if at in matches else None) for at, one in enumerate(truths)
    ]
    for truth, found in pairs:
        sizes = {f"{one.width}x{one.height}" for one in (truth, found) if one and one.width}
        if len(sizes) > 1:
            raise InputError(
                predictions,
                f"{truth.image} is {' in one file and '.join(sorted(sizes))} in the other. "
                "Give boxes in pixels of the same upright photo.",
            )
    return pairs


def evaluate_pairs(labels: Path, predictions: Path) -> dict[str, Any]:
    pairs = paired_scenes(labels, predictions)
    scores = score_verbs((truth, found or Scene(0, 0)) for truth, found in pairs)
    if not scores:
        raise InputError(labels, "it labels no person with an object. Give the labels first.")
    if silent := [verb for verb, score in scores.items() if not score.predictions]:
        log.warning(
            "%s: no prediction for %s. Check the verbs' names, and detect with --min-score 0.",
            predictions,
            ", ".join(silent),
        )
    return {
        "protocol": "pairs",
        "map": mean_ap(scores),
        "photos": len(pairs),
        "photos_without_result": sum(found is None for _, found in pairs),
        "verbs": {
            verb: {
                "ap": one.average_precision,
                "pairs": one.positives,
                "predictions": one.predictions,
            }
            for verb, one in scores.items()
        },
    }
