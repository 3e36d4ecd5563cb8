"""`whodoes evaluate`."""

from json import dumps
from pathlib import Path
from typing import Literal

from whodoes.text import printable


def evaluate(
    labels: Path, predictions: Path, /, *, protocol: Literal["pairs"] = "pairs", json: bool = False
) -> None:
    """Score results against labels.

    Parameters
    ----------
    labels
        A .jsonl file of labels.
    predictions
        A .jsonl file of results. For photos, make it with --min-score 0.
    protocol
        How to score.
    json
        Print the scores as JSON.
    """
    from whodoes.batch.evaluate import evaluate_pairs

    report = evaluate_pairs(labels, predictions)
    if json:
        print(dumps(report))
        return
    print(f"{'VERB':20}{'AP':>6}{'PAIRS':>8}")
    for verb, score in report["verbs"].items():
        print(f"{printable(verb):20}{score['ap']:6.1f}{score['pairs']:8}")
    print(f"pair mAP {report['map']:.2f}")
