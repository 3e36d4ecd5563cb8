"""`whodoes evaluate` for trackers: from two files to the measures of OTB, GOT-10k or HART."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from whodoes.boxes import Floats
from whodoes.datasets.sightings import read_predictions
from whodoes.datasets.tracks import Track, by_video, read_tracks, usual_protocol
from whodoes.errors import InputError
from whodoes.media.video import read_frames
from whodoes.metrics.bootstrap import interval, weights
from whodoes.metrics.tracks import (
    GOT_OVERLAPS,
    got10k_overlaps,
    hart_overlaps,
    otb_curves,
    success_curve,
)
from whodoes.text import listed

log = logging.getLogger(__name__)


def evaluate_tracks(
    labels: Path, predictions: Path, protocol: str | None = None, split: str | None = None
) -> dict[str, Any]:
    """With no `protocol`, a data set is scored by its own, and other labels by `otb`."""
    tracks, protocol = read_tracks(labels, split), protocol or usual_protocol(labels)
    if all(np.isnan(track.boxes[1:]).all() for track in tracks):
        raise InputError(labels, "its tracks have only their first boxes. Score another split.")
    predicted, unknown = read_predictions(predictions, tracks)
    if all(np.isnan(boxes).all() for boxes in predicted):
        raise InputError(
            predictions,
            f"none of its tracks is in {labels}, which starts with {tracks[0].name}. "
            "Check their names, and --split.",
        )
    if unknown:
        log.warning(
            "%s: tracks without labels, left out: %d (%s).",
            predictions,
            len(unknown),
            listed(sorted(unknown)),
        )
    missing = sum(
        int((np.isnan(boxes[1:, 0]) & np.isfinite(track.boxes[1:, 0])).sum())
        for track, boxes in zip(tracks, predicted, strict=True)
    )
    if missing:
        log.warning(
            "%s: labelled frames without a box, counted as missed: %d.", predictions, missing
        )
    report = {"otb": otb_report, "got-10k": got10k_report}.get(protocol, hart_report)
    about = {"protocol": protocol, "videos": len(by_video(tracks))}
    return about | {"frames_without_result": missing} | report(tracks, predicted)


def _by_track(
    tracks: Sequence[Track], measures: Sequence[dict[str, float]], sizes: Sequence[int]
) -> dict[str, Any]:
    """The means, in which tracks weigh as `sizes` say, with a bootstrap over videos."""
    videos = {video: at for at, video in enumerate(by_video(tracks))}
    shares = weights(len(videos))[[videos[track.video] for track in tracks]].T * sizes
    rounds = {
        key: shares @ [one[key] for one in measures] / shares.sum(1).clip(1) for key in measures[0]
    }
    return {
        **{key: float(own[0]) for key, own in rounds.items()},
        "intervals": {key: interval(own, most=1) for key, own in rounds.items()},
        "tracks": {track.name: own for track, own in zip(tracks, measures, strict=True)},
    }


def otb_report(tracks: Sequence[Track], predicted: Sequence[Floats]) -> dict[str, Any]:
    def measures(success: Floats, precision: Floats) -> dict[str, float]:
        found = {"auc": success.mean(), "precision": precision[20], "success_rate": success[10]}
        return {name: float(value) for name, value in found.items()}

    curves = [otb_curves(one.boxes, boxes) for one, boxes in zip(tracks, predicted, strict=True)]
    success, precision = (np.mean(kind, 0) for kind in zip(*curves, strict=True))
    return {
        **_by_track(tracks, [measures(*own) for own in curves], [1] * len(tracks)),
        "success_curve": success.tolist(),
        "precision_curve": precision.tolist(),
    }


def got10k_report(tracks: Sequence[Track], predicted: Sequence[Floats]) -> dict[str, Any]:
    def measures(overlaps: Floats) -> dict[str, float]:
        half, most = success_curve(overlaps, np.array([0.5, 0.75])).tolist()
        return {"ao": _mean(overlaps), "sr_50": half, "sr_75": most}

    sizes = {video: _frame_size(video) for video in {track.video for track in tracks}}
    each = [
        got10k_overlaps(track.boxes, boxes, sizes[track.video])
        for track, boxes in zip(tracks, predicted, strict=True)
    ]
    return {
        **_by_track(tracks, [measures(own) for own in each], [len(own) for own in each]),
        "success_curve": success_curve(np.concatenate(each), GOT_OVERLAPS).tolist(),
    }


def hart_report(tracks: Sequence[Track], predicted: Sequence[Floats]) -> dict[str, Any]:
    each = [hart_overlaps(one.boxes, boxes) for one, boxes in zip(tracks, predicted, strict=True)]
    steps = np.concatenate([np.flatnonzero(np.isfinite(own)) for own in each])
    each = [own[np.isfinite(own)] for own in each]
    sums, counts = np.bincount(steps, np.concatenate(each)), np.bincount(steps)
    return {
        **_by_track(tracks, [{"mean_iou": _mean(own)} for own in each], [len(own) for own in each]),
        "iou_by_frame": [
            float(total / count) if count else None
            for total, count in zip(sums, counts, strict=True)
        ],
        "success_curve": success_curve(np.concatenate(each), GOT_OVERLAPS).tolist(),
    }


def _mean(overlaps: Floats) -> float:
    return float(overlaps.sum() / max(len(overlaps), 1))


def _frame_size(video: Path) -> Sequence[int]:
    with closing(read_frames(video)) as frames:
        return next(frames).pixels.shape[1::-1]
