"""The tracking measures against the `got10k` toolkit's own code."""

import numpy as np
import pytest
from got10k.experiments import ExperimentOTB
from got10k.utils.metrics import rect_iou


def corners(boxes):
    return np.concatenate([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1).tolist()


@pytest.fixture(params=range(3))
def tracks(request, write_lines, write_video):
    """True and predicted [x, y, w, h] of tracks of unequal length, some over the frame's edge."""
    random = np.random.default_rng(request.param)
    write_video("a.mp4", [np.zeros((120, 160, 3), np.uint8)])
    truths = [
        random.uniform((-20, -20, 30, 30), (130, 90, 80, 80), (count, 4)) for count in (9, 40, 75)
    ]
    guesses = [truth + random.uniform(-25, 25, truth.shape) for truth in truths]
    labels = [
        {"name": f"t{at}", "video": "a.mp4", "first_frame": at, "boxes": corners(truth)}
        for at, truth in enumerate(truths)
    ]
    sightings = [
        {"target": at, "frame": frame, "box": box}
        for at, guess in enumerate(guesses)
        for frame, box in enumerate(corners(guess), at)
    ]
    write_lines("l.jsonl", labels)
    write_lines("p.jsonl", sightings)
    return list(zip(truths, guesses, strict=True))


def test_otb_measures(whodoes_command, tracks):
    toolkit = ExperimentOTB.__new__(ExperimentOTB)
    toolkit.nbins_iou, toolkit.nbins_ce = 21, 51
    curves = [
        toolkit._calc_curves(*toolkit._calc_metrics(np.vstack([truth[0], guess[1:]]), truth))
        for truth, guess in tracks
    ]
    success, precision = (np.mean(kind, 0) for kind in zip(*curves, strict=True))
    (report,) = whodoes_command("evaluate", "l.jsonl", "p.jsonl", "--json").records
    assert report["success_curve"] == pytest.approx(success)
    assert report["precision_curve"] == pytest.approx(precision)
    assert (report["auc"], report["precision"]) == pytest.approx((success.mean(), precision[20]))


def test_got10k_measures(whodoes_command, tracks):
    overlaps = np.concatenate(
        [rect_iou(guess[1:], truth[1:], bound=(160, 120)) for truth, guess in tracks]
    )
    words = "evaluate", "l.jsonl", "p.jsonl", "--json", "--protocol", "got-10k"
    (report,) = whodoes_command(*words).records
    expected = overlaps.mean(), (overlaps > 0.5).mean(), (overlaps > 0.75).mean()
    assert (report["ao"], report["sr_50"], report["sr_75"]) == pytest.approx(expected)


def test_labels_score_perfectly_and_hidden_frames_do_not_count(whodoes_command, write_lines):
    track = {"name": "a", "video": "a.mp4", "boxes": [[0, 0, 9, 9], None, [1, 1, 9, 9]]}
    labels = write_lines("l.jsonl", [track])
    assert whodoes_command("evaluate", labels, labels).out.split()[-3:] == [
        "0.952",
        "1.000",
        "1.000",
    ]
    assert whodoes_command("evaluate", labels, write_lines("p.jsonl", [track] * 2)).status == 2
    assert (
        whodoes_command("evaluate", labels, write_lines("p.jsonl", [track | {"name": "b"}])).status
        == 2
    )
