"""A lesson on top of the default model, and models as standalone ONNX files."""

import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageOps
from safetensors import safe_open
from safetensors.numpy import load_file

import whodoes
from whodoes.boxes import coverage
from whodoes.cli.main import main
from whodoes.pretrained.text import TextEncoder
from whodoes.runtime.network import Hardware
from whodoes.training.lessons import background
from whodoes.training.lessons.phrasing import phrase_of

PERSON = {"label": "person", "box": [10, 15, 510, 600]}
CAP, BADGE = (
    {"label": "Cap", "box": [160, 15, 370, 150]},
    {"label": "badge", "box": [330, 400, 450, 500]},
)
SPARE_CAP = {"label": "Cap", "box": [0, 420, 120, 520]}
BOXES = [PERSON, CAP, BADGE, SPARE_CAP]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, portrait_path):
    """Holds a model that is taught two verbs which only the pixels tell, and one with objects."""
    folder, rows = tmp_path_factory.mktemp("taught"), []
    with Image.open(portrait_path) as portrait:
        for number in range(10):
            verb, picture = f"step {number % 2}", portrait.rotate(number - 5)
            (ImageOps.grayscale(picture) if number % 2 else picture).save(folder / f"{number}.jpg")
            links = [{"person": 0, "verb": verb}]
            links += [{"person": 0, "verb": "wear", "object": at} for at in (1, 2)]
            rows.append(
                json.dumps({"image": f"{number}.jpg", "boxes": BOXES, "interactions": links})
            )
    (labels := folder / "labels.jsonl").write_text("\n".join(rows[:8]))
    words = "train", "interactions", labels, "--out", folder / "model", "--boxes", labels
    assert main(list(map(str, words))) == 0
    return folder


def said(scene):
    return {(link.verb, link.object and link.object.index) for link in scene.interactions}


def test_new_verbs_and_objects_are_learned(folder):
    detector = whodoes.Detector(folder / "model")
    for number in (8, 9):
        own = {
            one
            for one in said(detector(folder / f"{number}.jpg", BOXES))
            if one[0][:4] in "step wear"
        }
        assert own == {(f"step {number % 2}", None), ("wear", 1), ("wear", 2)}
    assert detector.model.description.scores["held-out mAP"] == 100


def test_built_in_verbs_and_asking_still_work(folder, portrait):
    assert said(whodoes.Detector()(portrait)) <= said(whodoes.Detector(folder / "model")(portrait))
    asked = (
        whodoes.Detector(one, ask="wearing a uniform") for one in ("default", folder / "model")
    )
    assert len({one(portrait).interactions for one in asked}) == 1


def test_a_taught_model_runs_without_pytorch_on_photos_and_video(folder):
    script = f"""
import sys, numpy, whodoes
from PIL import Image
stream, frame = whodoes.EventStream("model"), numpy.asarray(Image.open("8.jpg"))
done = [stream.update(frame, at / 5, {BOXES}) for at in range(15)] + [stream.close()]
events = {{(one.verb, one.object_label) for update in done for one in update.finished}}
assert events >= {{("step 0", None), ("wear", "Cap"), ("wear", "badge")}}, events
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


def test_verbs_lists_what_was_taught(whodoes_command, folder):
    records = whodoes_command("verbs", "--model", folder / "model").records
    assert {"verb": "wear", "trained": True, "alone": False, "objects": ["Cap", "badge"]} in records
    assert {"verb": "wear", "trained": False, "alone": False, "objects": ["tie"]} in records


def test_objects_that_are_never_found_are_named(whodoes_command, folder):
    outcome = whodoes_command("train", "interactions", folder / "labels.jsonl", "--out", "m")
    assert "wear: 16 of its 16 objects, such as Cap" in outcome.err
    assert ("wear", None) in said(whodoes.Detector("m")(folder / "8.jpg"))


def test_a_rejected_built_in_verb_is_unlearned(whodoes_command, write_lines, folder):
    def best(model):
        scene = whodoes.Detector(model, min_score=0)(folder / "8.jpg")
        return max(link.score for link in scene.interactions if link.verb == "smile")

    same = {"boxes": [PERSON], "interactions": [{"person": 0, "verb": "stand"}]}
    rows = [
        same | {"image": str(folder / f"{at}.jpg"), "verbs": ["stand", "smile"]} for at in range(8)
    ]
    assert (
        whodoes_command("train", "interactions", write_lines("l.jsonl", rows), "--out", "m").status
        == 0
    )
    assert best("m") < best("default") / 3


def test_the_background_belongs_to_the_default_model():
    with safe_open(background.FILE, "numpy") as stored:
        assert stored.metadata()["model"] == whodoes.Detector().model.name


def test_a_verb_starts_from_a_natural_phrase():
    is_word = TextEncoder(Hardware()).is_word
    for verb, objects, phrase in [
        ("lift", ["box", "box", "crate"], "lifting a box"),
        ("pick_up", ["apple"], "picking up an apple"),
        ("lift", ["box", "crate"], "lifting"),
        ("Feeding a horse", ["horse"], "feeding a horse"),
        *(("scan", [], "scanning"), ("pushes", [], "pushing"), ("carries", [], "carrying")),
        ("wears helmet", ["helmet"], "wearing helmet"),
        *(
            (same, [], same)
            for same in ("no helmet", "on ladder", "in bed", "fallen", "tragen", "喝水")
        ),
    ]:
        assert phrase_of(verb, objects, is_word) == phrase


def test_far_objects_and_built_in_verbs_without_one_are_taught(
    whodoes_command, write_lines, folder
):
    boxes = [
        PERSON | {"box": [160, 100, 260, 200]},
        {"label": "target", "box": [470, 560, 500, 590]},
    ]
    links = [{"person": 0, "verb": "aim at", "object": 1}, {"person": 0, "verb": "drink"}]
    rows = [
        {"image": str(folder / f"{at}.jpg"), "boxes": boxes, "interactions": links}
        for at in range(8)
    ]
    outcome = whodoes_command(
        "train", "interactions", write_lines("l.jsonl", rows), "--out", "m", "--boxes"
    )
    assert "aim at: every labelled person does it" in outcome.err
    detector = whodoes.Detector("m")
    assert said(detector(folder / "8.jpg", boxes)) >= {("aim at", 1), ("drink", None)}
    stranger = Image.effect_mandelbrot((512, 600), (-2, -1, 1, 1), 50)
    assert ("aim at", 1) not in said(
        detector(stranger, [PERSON, boxes[1] | {"box": [0, 0, 40, 40]}])
    )
    assert "cannot find target" in whodoes_command("detect", folder / "8.jpg", "--model", "m").err


def test_exported_files_run_as_their_readme_says(whodoes_command, folder, portrait, tmp_path):
    assert whodoes_command("export", "--model", folder / "model", "--out", "onnx").status == 0
    assert "`lesson.onnx` | `priors` float32" in (tmp_path / "onnx/README.md").read_text("utf-8")
    about = json.loads((tmp_path / "onnx/settings.json").read_text())
    tables = load_file(tmp_path / "onnx/tables.safetensors")

    def run(name, **inputs):
        return onnxruntime.InferenceSession(tmp_path / f"onnx/{name}.onnx").run(None, inputs)[0]

    size, tie = np.float32([512, 600, 512, 600]), {"label": "tie", "box": [225, 380, 300, 520]}
    boxes, labels = np.float32([[0, 0, 0, 0], PERSON["box"], tie["box"]]), [81, 0, 27]
    picture = np.asarray(portrait.resize((224, 224), Image.Resampling.BILINEAR))
    cells = run("siglip-image", pictures=picture[None]).reshape(196, -1)
    sides = boxes[:, 2:] - boxes[:, :2]
    wide = boxes + sides.max(1, keepdims=True) * np.float32([-0.1, -0.1, 0.1, 0.1])
    parts = np.float32([[x, y, x + 0.5, y + 0.5] for y in (0, 0.5) for x in (0, 0.5)])
    bins = np.tile(boxes[:, None, :2], 2) + parts * np.tile(sides[:, None], 2)
    embeddings = run("siglip-pooling", tokens=cells, coverage=coverage(wide / size, 14, 14))
    inputs = {
        "boxes": boxes / 600,
        "frame": size[:2] / 600,
        "scores": np.ones(3, np.float32),
        "words": tables["words"][labels],
        "pairs": np.int64([[1, 0], [1, 2]]),
        "possible": tables["possible"][[81, 27]],
        "cells": cells,
        "inside": np.ones(196, np.float32),
        "bins": coverage(bins.reshape(-1, 4) / size, 14, 14).reshape(3, 4, 196),
        "embeddings": embeddings * np.float32([[0], [1], [1]]),
    }
    odds = np.exp(
        run("gtnet", verbs=tables["verbs"], **{k: v[None] for k, v in inputs.items()})[0, 0]
    )
    slope, offset = about["calibration"]["without_object"]
    scores = dict(
        zip(about["verbs"], 1 / (1 + (1 / odds - 1) ** slope * np.exp(-offset)), strict=True)
    )
    scene = whodoes.Detector(min_score=0)(portrait, [PERSON, tie])
    expected = {link.verb: link.score for link in scene.interactions if not link.object}
    assert scores == pytest.approx(expected, abs=0.03)
