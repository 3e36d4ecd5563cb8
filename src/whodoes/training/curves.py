"""The loss of each epoch, as a table and a plot in the model's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

FILES = TABLE, PLOT = "training.csv", "training.png"


def write_table(folder: Path, curves: Mapping[str, Sequence[float]]) -> None:
    rows = (
        f"{stage},{epoch},{loss:.6g}\n"
        for stage, losses in curves.items()
        for epoch, loss in enumerate(losses, 1)
    )
    (folder / TABLE).write_text("".join(["stage,epoch,loss\n", *rows]))


def draw(folder: Path, curves: Mapping[str, Sequence[float]]) -> None:
    figure = Figure(figsize=(4 * len(curves), 3), dpi=110, layout="constrained")
    for number, (stage, losses) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(
            1, len(curves), number, title=stage, xlabel="Epoch", ylabel="Loss"
        )
        axes.plot(range(1, len(losses) + 1), losses, marker=".")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.savefig(folder / PLOT)
