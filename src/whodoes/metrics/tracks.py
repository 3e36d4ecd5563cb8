"""Single-object tracking measures, as the `got10k` toolkit and HART compute them.

Each takes, for every track, true and predicted boxes as (frames, 4). A true box of NaN is a hidden
target and is not scored. A predicted box of NaN is a miss.
"""

from collections.abc import Sequence

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats

OTB_OVERLAPS = np.linspace(0, 1, 21)
OTB_DISTANCES = np.arange(51)
GOT_OVERLAPS = np.linspace(0, 1, 101)


def _overlaps(truth: Floats, predicted: Floats) -> Floats:
    return np.nan_to_num(geometry.iou(truth, predicted))[np.isfinite(truth[:, 0])]


def success_curve(overlaps: Floats, thresholds: Floats) -> Floats:
    return np.asarray((overlaps[:, None] > thresholds).sum(0) / max(len(overlaps), 1))


def otb_curves(truth: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """One track's success and precision curves. Its first box counts as right."""
    predicted = np.concatenate([truth[:1], predicted[1:]])
    distances = np.linalg.norm(geometry.centres(truth) - geometry.centres(predicted), axis=1)
    precision = (distances[np.isfinite(truth[:, 0]), None] <= OTB_DISTANCES).mean(0)
    return success_curve(_overlaps(truth, predicted), OTB_OVERLAPS), precision


def got10k_overlaps(truth: Floats, predicted: Floats, frame_size: Sequence[int]) -> Floats:
    """One track's IoU in each frame after the first."""

    def bounded(boxes: Floats) -> Floats:
        # The toolkit moves a box that starts outside the frame, where one would expect a cut.
        start = boxes[:, :2].clip(0, frame_size)
        return np.concatenate([start, (start + geometry.sizes(boxes)).clip(0, frame_size)], 1)

    return _overlaps(bounded(truth[1:]), bounded(predicted[1:]))


def hart_overlaps(truth: Floats, predicted: Floats) -> Floats:
    """One clip's IoU in each frame after the first, with NaN where the target is hidden."""
    overlaps = np.nan_to_num(geometry.iou(truth, predicted))
    return np.where(np.isfinite(truth[:, 0]), overlaps, np.nan)[1:]
