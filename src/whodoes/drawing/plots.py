"""Plots of scores: precision against recall for photos, success and precision for tracks."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from whodoes.metrics.ranking import CURVE_RECALLS
from whodoes.metrics.report import Scored
from whodoes.text import printable

MAX_PANELS = 30
PANELS_ACROSS = 6
MAX_TITLE = 26
SHARE = "Share of frames"
# For each curve: its title, what runs across and how far, and the measures that sum it up.
_CURVES = {
    "success_curve": ("Success", "IoU threshold", 1, ("auc", "ao", "mean_iou")),
    "precision_curve": ("Precision", "Centre error threshold (pixels)", 50, ("precision",)),
    "iou_by_frame": ("IoU over time", "Frames after the first", None, ("mean_iou",)),
}


def plot_tracking(report: dict[str, Any], name: str, path: Path) -> None:
    curves = [key for key in _CURVES if key in report]
    figure = Figure(figsize=(5 * len(curves), 4), dpi=130, layout="constrained")
    for number, key in enumerate(curves, 1):
        title, across, reach, measures = _CURVES[key]
        axes, values = figure.add_subplot(1, len(curves), number), np.array(report[key], float)
        steps = np.linspace(0, reach, len(values)) if reach else np.arange(1, len(values) + 1)
        lines = axes.plot(steps, values, linewidth=2, marker="" if len(values) > 1 else "o")
        score = next(report[measure] for measure in measures if measure in report)
        label = f"[{score:.3f}] {printable(name)}"
        axes.legend(lines, [label], loc="lower center").get_texts()[0].set_parse_math(False)
        axes.set(title=title, xlabel=across, ylabel=SHARE if reach else "Mean IoU")
        _frame(axes, reach or len(values) + 1)
    _save(figure, path)


def plot_precision_recall(scored: Scored, name: str, path: Path) -> None:
    """The mean curves and the causes of failure, over a panel for each of the largest classes."""
    shown = min(len(scored.classes), MAX_PANELS)
    heights = 4.2, 0.5 + 1.7 * math.ceil(shown / PANELS_ACROSS)
    figure = Figure(figsize=(12, sum(heights)), dpi=110, layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    top.suptitle(f"{printable(name)} ({scored.report['protocol']})", parse_math=False)
    curves, faults = top.subplots(1, 2)
    _mean_curves(curves, scored.report)
    _faults(faults, scored.report["failures"])
    _class_curves(bottom, scored, shown)
    _save(figure, path)


def _mean_curves(axes: Axes, report: dict[str, Any]) -> None:
    for key, curve in report["precision_curves"].items():
        if not key.endswith("with_point"):
            axes.plot(CURVE_RECALLS, curve, label=f"[{report[key]:.1f}] {key.replace('_', ' ')}")
    if axes.lines:
        axes.legend(fontsize="small")
    axes.set(title="Mean over classes", xlabel="Recall", ylabel="Precision")
    _frame(axes, 1)


def _faults(axes: Axes, failures: dict[str, dict[str, int]]) -> None:
    wrong, missed = failures["wrong"], failures["missed"]
    rows = np.arange(len(wrong))
    for shift, counts, label in (
        (-0.2, wrong, "wrong, among the best predictions"),
        (0.2, missed, "true, and missed"),
    ):
        axes.bar_label(axes.barh(rows + shift, list(counts.values()), 0.4, label=label), padding=2)
    axes.set_yticks(rows, [fault.replace("_", " ") for fault in wrong])
    axes.set(title="Why predictions fail", xlabel="Pairs")
    axes.set(
        xlim=(0, 1.15 * max(1, *wrong.values(), *missed.values())), ylim=(len(rows) + 0.4, -0.6)
    )
    axes.legend(fontsize="small", loc="lower right", ncols=2)


def _class_curves(figure: SubFigure, scored: Scored, shown: int) -> None:
    names = sorted(scored.classes, key=lambda name: -len(scored.classes[name].truths.hit))[:shown]
    which = "Each class" if shown == len(scored.classes) else f"The {shown} largest classes"
    figure.suptitle(f"{which}: precision against recall, with [AP]")
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(math.ceil(shown / PANELS_ACROSS), PANELS_ACROSS, number)
        axes.plot(CURVE_RECALLS, scored.classes[name].precisions)
        title = f"[{scored.classes[name].ap:.1f}] {printable(name)[:MAX_TITLE]}"
        axes.set_title(title, fontsize="small", parse_math=False)
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        axes.tick_params(labelsize="x-small")
        _frame(axes, 1)


def _frame(axes: Axes, reach: float) -> None:
    axes.set(xlim=(0, reach), ylim=(0, 1.02))
    axes.grid(alpha=0.3)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(path)
