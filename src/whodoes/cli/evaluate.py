"""`whodoes evaluate`."""

from json import dumps
from pathlib import Path
from typing import Literal

from whodoes.cli.options import Overwrite
from whodoes.errors import UsageError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
PHOTO_PROTOCOLS = ("pairs", "vcoco", "hico-det")


def evaluate(
    labels: Path,
    predictions: Path,
    /,
    *,
    protocol: Literal["pairs", "vcoco", "hico-det", "otb", "got-10k", "kitti", "kth"] | None = None,
    split: str | None = None,
    json: bool = False,
    out: Path | None = None,
    plot: Path | None = None,
    overwrite: Overwrite = False,
) -> None:
    """Score results against labels.

    Parameters
    ----------
    labels
        A file of labelled photos or tracks, or a data set's folder.
    predictions
        A file of results. For photos, make it with --min-score 0.
    protocol
        How to score. By default, the data set's own way; else pairs for photos and otb for tracks.
    split
        The part of a data set. By default, its test split.
    json
        Print the scores as JSON.
    out
        A .csv, .jsonl or .parquet file for the table of classes or tracks.
    plot
        A .png, .svg or .pdf file for the precision-recall or success plots.
    """
    from whodoes.datasets.tracks import holds_tracks
    from whodoes.outputs.results import check_new_file, check_results_file
    from whodoes.outputs.scores import score_lines, write_classes

    for path in (labels, predictions):
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder. Check the path.")
    check_results_file(out, overwrite, [labels, predictions])
    if plot:
        if plot.suffix.lower() not in PLOT_SUFFIXES:
            raise UsageError(f"{plot}: unknown format. End it in {', '.join(PLOT_SUFFIXES)}.")
        check_new_file(plot, overwrite, [labels, predictions])
    scored = None
    if protocol in PHOTO_PROTOCOLS or not (protocol or holds_tracks(labels)):
        from whodoes.batch.evaluate_photos import evaluate_photos

        scored = evaluate_photos(labels, predictions, protocol, split)
        report = scored.report
    else:
        from whodoes.batch.evaluate_tracks import evaluate_tracks

        report = evaluate_tracks(labels, predictions, protocol, split)
    print(dumps(report) if json else "\n".join(score_lines(report)))
    if out:
        write_classes(report, out)
    if plot:
        from whodoes.drawing.plots import plot_precision_recall, plot_tracking

        if scored:
            plot_precision_recall(scored, predictions.stem, plot)
        else:
            plot_tracking(report, predictions.stem, plot)
