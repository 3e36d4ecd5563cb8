"""`whodoes evaluate`."""

from json import dumps
from pathlib import Path
from typing import Any, Literal

from whodoes.cli.options import Overwrite
from whodoes.errors import UsageError
from whodoes.text import printable

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def evaluate(
    labels: Path,
    predictions: Path,
    /,
    *,
    protocol: Literal["pairs", "otb", "got-10k"] | None = None,
    json: bool = False,
    plot: Path | None = None,
    overwrite: Overwrite = False,
) -> None:
    """Score results against labels.

    Parameters
    ----------
    labels
        A .jsonl file of labelled photos or tracks.
    predictions
        A .jsonl file of results. For photos, make it with --min-score 0.
    protocol
        How to score. By default, pairs for photos and otb for tracks.
    json
        Print the scores as JSON.
    plot
        For tracks: a .png, .svg or .pdf file for the success plot.
    """
    from whodoes.datasets.tracks import holds_tracks
    from whodoes.outputs.results import check_new_file

    protocol = protocol or ("otb" if holds_tracks(labels) else "pairs")
    if plot:
        if protocol == "pairs" or plot.suffix.lower() not in PLOT_SUFFIXES:
            raise UsageError(
                f"{plot}: --plot is for tracks, and writes {', '.join(PLOT_SUFFIXES)}."
            )
        check_new_file(plot, overwrite, [labels, predictions])
    if protocol == "pairs":
        from whodoes.batch.evaluate_pairs import evaluate_pairs

        report, table = evaluate_pairs(labels, predictions), _pairs_table
    else:
        from whodoes.batch.evaluate_tracks import evaluate_tracks

        report, table = evaluate_tracks(labels, predictions, protocol), _tracks_table
    print(dumps(report) if json else "\n".join(table(report)))
    if plot:
        from whodoes.drawing.plots import plot_tracking

        plot_tracking(report, predictions.stem, plot)


def _pairs_table(report: dict[str, Any]) -> list[str]:
    rows = (
        f"{printable(verb):20}{score['ap']:6.1f}{score['pairs']:8}"
        for verb, score in report["verbs"].items()
    )
    return [f"{'VERB':20}{'AP':>6}{'PAIRS':>8}", *rows, f"pair mAP {report['map']:.2f}"]


def _tracks_table(report: dict[str, Any]) -> list[str]:
    measures = list(next(iter(report["tracks"].values())))
    rows = (
        f"{printable(name):28}" + "".join(f"{scores[measure]:14.3f}" for measure in measures)
        for name, scores in (*report["tracks"].items(), ("all tracks", report))
    )
    return [f"{'TRACK':28}" + "".join(f"{measure.upper():>14}" for measure in measures), *rows]
