"""`whodoes evaluate` for trackers: from two files to the OTB or GOT-10k measures."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from whodoes.boxes import Floats
from whodoes.datasets.sightings import read_predictions
from whodoes.datasets.tracks import Track, read_tracks
from whodoes.errors import InputError
from whodoes.media.video import read_frames
from whodoes.metrics.tracks import GOT_OVERLAPS, got10k_overlaps, otb_curves, success_curve

log = logging.getLogger(__name__)


def evaluate_tracks(labels: Path, predictions: Path, protocol: str) -> dict[str, Any]:
    tracks = read_tracks(labels)
    predicted, unknown = read_predictions(predictions, tracks)
    if all(np.isnan(boxes).all() for boxes in predicted):
        raise InputError(predictions, f"none of its tracks is in {labels}. Check their names.")
    if unknown:
        log.warning("%s: tracks without labels, left out: %d.", predictions, len(unknown))
    missing = sum(
        int((np.isnan(boxes[1:, 0]) & np.isfinite(track.boxes[1:, 0])).sum())
        for track, boxes in zip(tracks, predicted, strict=True)
    )
    if missing:
        log.warning(
            "%s: labelled frames without a box, counted as missed: %d.", predictions, missing
        )
    report = (otb_report if protocol == "otb" else got10k_report)(tracks, predicted)
    return {"protocol": protocol, "frames_without_result": missing} | report


def otb_report(tracks: Sequence[Track], predicted: Sequence[Floats]) -> dict[str, Any]:
    def measures(success: Floats, precision: Floats) -> dict[str, float]:
        found = {"auc": success.mean(), "precision": precision[20], "success_rate": success[10]}
        return {name: float(value) for name, value in found.items()}

    curves = [otb_curves(one.boxes, boxes) for one, boxes in zip(tracks, predicted, strict=True)]
    success, precision = (np.mean(kind, 0) for kind in zip(*curves, strict=True))
    return {
        **measures(success, precision),
        "tracks": {one.name: measures(*own) for one, own in zip(tracks, curves, strict=True)},
        "success_curve": success.tolist(),
        "precision_curve": precision.tolist(),
    }


def got10k_report(tracks: Sequence[Track], predicted: Sequence[Floats]) -> dict[str, Any]:
    def measures(overlaps: Floats) -> dict[str, float]:
        half, most = success_curve(overlaps, np.array([0.5, 0.75])).tolist()
        return {"ao": float(overlaps.sum() / max(len(overlaps), 1)), "sr_50": half, "sr_75": most}

    sizes = {video: _frame_size(video) for video in {track.video for track in tracks}}
    each = [
        got10k_overlaps(track.boxes, boxes, sizes[track.video])
        for track, boxes in zip(tracks, predicted, strict=True)
    ]
    return {
        **measures(np.concatenate(each)),
        "tracks": {one.name: measures(own) for one, own in zip(tracks, each, strict=True)},
        "success_curve": success_curve(np.concatenate(each), GOT_OVERLAPS).tolist(),
    }


def _frame_size(video: Path) -> Sequence[int]:
    with closing(read_frames(video)) as frames:
        return next(frames).pixels.shape[1::-1]
