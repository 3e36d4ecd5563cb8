"""Success and precision plots."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from whodoes.text import printable

# For each curve: its title, what runs across and how far, and the measures that sum it up.
_CURVES = {
    "success_curve": ("Success", "IoU threshold", 1, ("auc", "ao")),
    "precision_curve": ("Precision", "Centre error threshold (pixels)", 50, ("precision",)),
}


def plot_tracking(report: dict[str, Any], name: str, path: Path) -> None:
    curves = [key for key in _CURVES if key in report]
    figure = Figure(figsize=(5 * len(curves), 4), dpi=130, layout="constrained")
    for number, key in enumerate(curves, 1):
        title, across, reach, measures = _CURVES[key]
        axes = figure.add_subplot(1, len(curves), number)
        lines = axes.plot(np.linspace(0, reach, len(report[key])), report[key], linewidth=2)
        score = next(report[measure] for measure in measures if measure in report)
        label = f"[{score:.3f}] {printable(name)}"
        axes.legend(lines, [label], loc="lower center").get_texts()[0].set_parse_math(False)
        axes.set(
            title=title, xlabel=across, ylabel="Share of frames", xlim=(0, reach), ylim=(0, 1.01)
        )
        axes.grid(alpha=0.3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
