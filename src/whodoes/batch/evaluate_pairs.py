"""Pair mAP of two files, and their photos side by side, for scripts."""

from pathlib import Path
from typing import Any

from whodoes.batch.evaluate_photos import evaluate_photos, match_results
from whodoes.datasets.labels import read_labels
from whodoes.scene import Scene


def paired_scenes(labels: Path, predictions: Path) -> list[tuple[Scene, Scene | None]]:
    """Each labelled photo with its prediction, if it has one."""
    truth, found = read_labels(labels), read_labels(predictions)
    matches = match_results(truth, labels, found.photos, predictions)
    return [
        (one, found.scenes[matches[at]] if at in matches else None)
        for at, one in enumerate(truth.scenes)
    ]


def evaluate_pairs(labels: Path, predictions: Path) -> dict[str, Any]:
    return evaluate_photos(labels, predictions, "pairs").report
