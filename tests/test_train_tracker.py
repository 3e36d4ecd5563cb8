import subprocess
import sys

import pytest
import torch
from test_training import two_processes

import whodoes
from whodoes.training.presets import choose_recipe
from whodoes.training.tracker.corpus import ClipSource, read_corpus
from whodoes.training.tracker.rollout import Rollout

BOXES = [(40 + 5 * step, 80, 100 + 5 * step, 150) for step in range(30)]
SHORT = "--epochs 4 --set schedule.batch_size=4 --set schedule.rate=2e-3 --set frames=120".split()


@pytest.fixture
def labels(write_lines, write_video, stage):
    write_video("a.mp4", [stage(box) for box in BOXES])
    return write_lines("l.jsonl", [{"name": "a", "video": "a.mp4", "boxes": BOXES}])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_trained_tracker_beats_a_still_box(whodoes_command, write_lines, stage, labels, preset):
    command = "train", "tracker", labels, "--out", "m", "--preset", preset, *SHORT
    if preset == "paper":
        assert two_processes("-m", "whodoes", *command, "--set", "frames=240") == [0, 0]
    else:
        half = [sys.executable, "-m", "whodoes", *command, "--set", "precision=bf16"]
        subprocess.run(half, check=True)
    assert whodoes_command("track", labels, "--model", "m", "--out", "r.jsonl").status == 0
    still = write_lines("still.jsonl", [{"name": "a", "boxes": BOXES[:1] * 30}])
    trained, unmoved = (
        whodoes_command("evaluate", labels, results, "--json").records[0]["auc"]
        for results in ("r.jsonl", still)
    )
    assert trained > unmoved + 0.1
    first = stage(BOXES[0])
    assert not whodoes.Tracker("m").start(first, BOXES[0]).update(first * 0).visible
    assert whodoes_command("export", "--model", "m", "--out", "onnx").status == 0


@pytest.mark.parametrize(
    ("changes", "idle"),
    [
        ({}, set()),
        ({"losses.tracking": 0}, {"move_box"}),
        (
            {"losses.tracking": 0, "losses.spatial": 0, "curriculum.shortest": 2},
            {"move_box", "move_attention"},
        ),
        ({"losses.learned_weights": False}, {"roots"}),
        ({"network.dorsal": False}, {"dorsal"}),
    ],
)
def test_a_part_that_is_switched_off_learns_nothing(labels, changes, idle):
    _, recipe = choose_recipe("tracker", "paper", None, changes | {"schedule.batch_size": 2})
    torch.manual_seed(0)
    rollout = Rollout(
        recipe.model_copy(update={"regularisation": 0}), ClipSource(read_corpus(labels))
    )
    rollout.loss(0).backward()
    moving = " ".join(
        name for name, one in rollout.named_parameters() if one.grad is not None and one.grad.any()
    )
    parts = {"move_box", "move_attention", "roots", "dorsal"}
    assert {part for part in parts if part not in moving} == idle
