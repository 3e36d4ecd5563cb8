import pytest
import torch
from PIL import ImageOps

import whodoes
from whodoes.training.interactions import recipes
from whodoes.training.loop import Schedule, fit
from whodoes.training.tracker import recipes as tracker_recipes


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def run(checkpoint, killed_at=None):
        def batches(epoch, generator):
            if epoch == killed_at:
                raise KeyboardInterrupt
            return torch.tensor(generator.normal(size=(4, 8, 3))).float()

        torch.manual_seed(0)
        module = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(3, 1))
        schedule = Schedule(epochs=4, batch_size=8, rate=0.1)
        fit(module, batches, lambda batch: module(batch).square().mean(), schedule, 0, checkpoint)
        return module.state_dict()

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", killed_at=2)
    torch.testing.assert_close(run(tmp_path / "broken"), run(tmp_path / "whole"), rtol=0, atol=0)


def test_training_learns_what_only_the_pixels_tell(
    whodoes_command, write_lines, portrait, tmp_path, monkeypatch
):
    schedule = Schedule(epochs=25, batch_size=4, rate=2e-3)
    changes = {"layout": schedule, "vision": schedule, "held_out": 0}
    monkeypatch.setitem(recipes.RECIPES, "fast", recipes.RECIPES["fast"].model_copy(update=changes))
    portrait.save(tmp_path / "glow.jpg")
    ImageOps.grayscale(portrait).save(tmp_path / "fade.jpg")
    person = {"label": "person", "box": [10, 15, 510, 600]}
    rows = [
        {"image": f"{verb}.jpg", "width": 512, "height": 600, "boxes": [person]}
        | {"interactions": [{"person": 0, "verb": verb, "object": None}]}
        for verb in ("glow", "fade")
    ]
    command = (
        "train",
        "interactions",
        write_lines("l.jsonl", rows),
        "--out",
        "m",
        "--preset",
        "fast",
    )
    assert whodoes_command(*command).status == 0
    detector = whodoes.Detector(tmp_path / "m")
    for verb in ("glow", "fade"):
        scene = detector(tmp_path / f"{verb}.jpg", boxes=[person])
        assert [link.verb for link in scene.interactions] == [verb]
    assert "--overwrite" in whodoes_command(*command).err


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_trained_tracker_beats_a_still_box(
    whodoes_command, write_lines, write_video, stage, monkeypatch, preset
):
    changes = {"schedule": Schedule(epochs=4, batch_size=4, rate=2e-3, clip=5), "frames": 120}
    recipe = tracker_recipes.RECIPES[preset].model_copy(update=changes)
    monkeypatch.setitem(tracker_recipes.RECIPES, preset, recipe)
    boxes = [(40 + 5 * step, 80, 100 + 5 * step, 150) for step in range(30)]
    write_video("a.mp4", [stage(box) for box in boxes])
    labels = write_lines("l.jsonl", [{"name": "a", "video": "a.mp4", "boxes": boxes}])
    assert whodoes_command("train", "tracker", labels, "--out", "m", "--preset", preset).status == 0
    assert whodoes_command("track", labels, "--model", "m", "--out", "r.jsonl").status == 0
    still = write_lines("still.jsonl", [{"name": "a", "boxes": boxes[:1] * 30}])
    trained, unmoved = (
        whodoes_command("evaluate", labels, results, "--json").records[0]["auc"]
        for results in ("r.jsonl", still)
    )
    assert trained > unmoved + 0.1
    first = stage(boxes[0])
    assert not whodoes.Tracker("m").start(first, boxes[0]).update(first * 0).visible
