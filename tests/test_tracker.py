"""The shipped tracker, through the Python API and the command line."""

import csv
import json
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import whodoes
from whodoes import boxes as geometry
from whodoes.track.sweep import windows

FACE = (60, 80, 120, 150)


@pytest.fixture(scope="module")
def tracker():
    return whodoes.Tracker()


def walking(step):
    """The face moves right and down, and grows."""
    return (60 + 5 * step, 80 + 2 * step, 120 + 6 * step, 150 + 3 * step)


def overlap(first, second):
    return geometry.iou(np.array(first, float), np.array(second, float))


def test_follows_a_moving_growing_target(tracker, stage):
    target = tracker.start(stage(FACE), FACE)
    for step in range(1, 40):
        seen = target.update(stage(walking(step)))
        assert seen.visible and overlap(seen.box, walking(step)) > 0.7


def test_loses_a_target_and_finds_it_elsewhere(tracker, stage):
    target = tracker.start(stage(FACE), FACE)
    last = [target.update(stage(FACE)) for _ in range(5)][-1]
    state = target.state
    for _ in range(20):
        seen = target.update(stage())
        assert (seen.visible, seen.box) == (False, last.box) and seen.score < 0.5
    assert target.state is state, "the background is not learned"
    back = (400, 230, 460, 300)
    seen = [target.update(stage(back)) for _ in range(10)][-1]
    assert seen.visible and overlap(seen.box, back) > 0.7


def test_a_batch_equals_its_targets_alone(tracker, stage):
    boxes = [(20 + 75 * at, 40 + 30 * at, 50 + 80 * at, 80 + 35 * at) for at in range(6)]
    first = stage(*boxes)
    second = np.roll(first, 4, 1)
    together = tracker.update([tracker.start(first, box) for box in boxes], second)
    for box, seen in zip(boxes, together, strict=True):
        assert seen.box == pytest.approx(tracker.start(first, box).update(second).box, abs=0.3)


def test_any_kind_of_frame_gives_one_result(tracker, stage, tmp_path):
    first, second = stage(FACE), stage(walking(1))
    Image.fromarray(second).save(tmp_path / "a.png")
    kinds = Image.fromarray(second), tmp_path / "a.png", second[..., ::-1].copy()[..., ::-1]
    assert len({tracker.start(first, FACE).update(frame) for frame in (second, *kinds)}) == 1


@pytest.mark.parametrize(
    "box",
    [
        (-30, -20, 70, 90),
        (10.25, 20.5, 60.75, 90.1),
        (5, 250, 505, 260),
        (250, 200, 254, 240),
        (0, 0, 512, 600),
    ],
)
def test_awkward_boxes_follow_a_shift(tracker, portrait, box):
    target = tracker.start(portrait, box)
    for shift in range(1, 6):
        seen = target.update(np.roll(portrait, shift, 1))
    expected = geometry.clipped(np.add(box, (5.0, 0, 5, 0)), 512, 600)
    assert seen.visible and overlap(seen.box, expected) > 0.5


@pytest.mark.parametrize(
    "box", [(5, 5, 5, 9), (90, 90, 20, 20), (500, 0, 600, 50), (0, 0, np.nan, 5), (1, 2)]
)
def test_bad_boxes_give_the_size_and_the_format(tracker, stage, box):
    with pytest.raises(whodoes.InputError, match=r"x1,y1,x2,y2.*480x320"):
        tracker.start(stage(), box)


@pytest.mark.parametrize("black_from_the_start", [False, True])
def test_black_frames_never_grow_a_box(tracker, stage, black_from_the_start):
    black = np.zeros((320, 480, 3), np.uint8)
    target = tracker.start(black if black_from_the_start else stage(FACE), FACE)
    seen = [target.update(black) for _ in range(60)][-1]
    assert not seen.visible and overlap(seen.box, FACE) > 0.5


def test_a_frame_of_another_size_is_refused(tracker, stage):
    with pytest.raises(whodoes.InputError, match="400x320, and the first was 480x320"):
        tracker.start(stage(FACE), FACE).update(stage()[:, :400])


@given(st.integers(20, 300), st.integers(20, 300), st.floats(0, 1), st.floats(0, 1))
def test_the_sweep_holds_any_place_whole(width, height, x, y):
    size, frame = np.array([width, height], float), np.array([640.0, 480])
    box = geometry.around(size / 2 + (frame - size) * (x, y), size)
    swept = np.array(list(islice(windows(np.array([0, 0, *size]), frame, 3.5), 24)))
    assert geometry.intersections(swept, box).max() == pytest.approx(width * height)


@pytest.fixture
def clip(write_video, stage):
    return write_video("clip.mp4", [stage(walking(step)) for step in range(20)])


def test_command_starts_late_and_draws(whodoes_command, clip, tmp_path):
    boxes = "--box", ",".join(map(str, walking(5))), "--box", "-5, 200, 60, 260"
    outcome = whodoes_command("track", clip, *boxes, "--from", 0.2, "--draw", "o.mp4", "--inset")
    first, *_, last, other = outcome.records
    assert first == {
        "frame": 5,
        "time": 0.2,
        "target": 0,
        "box": list(walking(5)),
        "score": 1,
        "visible": True,
    }
    assert (outcome.status, len(outcome.records), other["frame"], other["target"]) == (0, 30, 19, 1)
    assert overlap(last["box"], walking(19)) > 0.7
    assert len(list(whodoes.read_frames(tmp_path / "o.mp4"))) == 15


def test_a_broken_frame_keeps_what_came_before(whodoes_command, stage, tmp_path):
    for step in range(3):
        Image.fromarray(stage(walking(step))).save(tmp_path / f"{step}.png")
    (tmp_path / "3.png").write_text("broken")
    outcome = whodoes_command("track", ".", "--box", *FACE, "--fps", 10, "--out", "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()))
    assert (outcome.status, [row["time"] for row in rows]) == (1, ["0.0", "0.1", "0.2", ""])
    assert "3.png" in rows[-1]["error"] and "3.png" in outcome.err


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ([], "--box"),
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "90,90,20,20"], "480x320"),
        (["--box", "1,2,30,40", "--draw", "clip.mp4"], "also an input"),
        (["--box", "1,2,30,40", "--draw", "a.avi"], ".mp4 or .webm"),
        (["--box", "1,2,30,40", "--from", "9"], "0.76 s"),
    ],
)
def test_refusals_are_one_line_and_lose_nothing(whodoes_command, clip, tmp_path, words, problem):
    (tmp_path / "old.csv").write_text("kept")
    outcome = whodoes_command("track", clip, *words, "--out", "old.csv", "--overwrite")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1) and problem in outcome.err
    assert (tmp_path / "old.csv").read_text() == "kept"


def test_a_data_set_is_tracked_and_scored(whodoes_command, clip, write_lines, tmp_path):
    boxes = [walking(step) for step in range(20)]
    labels = write_lines(
        "labels.jsonl",
        [
            {"name": "gone", "video": "gone.mp4", "boxes": boxes},
            {"name": "early", "video": "clip.mp4", "boxes": boxes[:10]},
            {"name": "late", "video": "clip.mp4", "first_frame": 7, "boxes": [None, *boxes[8:]]},
        ],
    )
    assert whodoes_command("track", labels, "--out", "r.jsonl").status == 1
    failure, *records = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assert failure["video"] == "gone.mp4"
    assert [one["frame"] for one in records if one["name"] == "late"] == list(range(8, 20))
    outcome = whodoes_command("evaluate", labels, "r.jsonl", "--json", "--plot", "p.png")
    scores = {name: one["auc"] for name, one in outcome.records[0]["tracks"].items()}
    assert scores["gone"] < 0.05 and min(scores["early"], scores["late"]) > 0.75
    assert "counted as missed: 19" in outcome.err
    assert Image.open(tmp_path / "p.png").width > 1000


def test_real_videos_score_well(whodoes_command, shared, write_lines):
    folder = shared / "data/tracking"
    rows = [json.loads(line) for line in (folder / "dev.jsonl").read_text().splitlines()]
    rows = [row | {"video": str(folder / row["video"]), "boxes": row["boxes"][:60]} for row in rows]
    assert whodoes_command("track", write_lines("l.jsonl", rows), "--out", "r.jsonl").status == 0
    assert whodoes_command("evaluate", "l.jsonl", "r.jsonl", "--json").records[0]["auc"] > 0.6
