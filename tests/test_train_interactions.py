"""GTNet from the start, in both designs."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from miniatures import build_hico, build_vcoco
from PIL import Image, ImageOps

import whodoes
from whodoes.boxes import iou
from whodoes.media.photo import Photo
from whodoes.training.interactions.augment import augmented
from whodoes.training.interactions.lexicon import read_glove
from whodoes.training.interactions.reading import read_corpus
from whodoes.vocabulary import OBJECTS

PERSON = {"label": "person", "box": [10, 15, 510, 600]}
SMALL_PAPER = """
preset = "paper"
backbone = "resnet18"
copies = 1
network = { width = 32, roi_size = 3, map_size = 16, map_channels = [4, 4] }
vision = { epochs = 30, batch_size = 2, optimiser = "adamw", rate = 0.003, steps = [] }
"""


@pytest.fixture
def paper(tmp_path):
    """The flags of a small published design, with made-up word vectors."""
    words, random = (
        sorted({"persons", "thing", *" ".join(OBJECTS).split()}),
        np.random.default_rng(0),
    )
    lines = (" ".join([word, *map(str, random.normal(0, 0.4, 20))]) for word in words)
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    (tmp_path / "paper.toml").write_text(SMALL_PAPER)
    return "--config", "paper.toml", "--glove", "glove.txt"


def test_training_learns_what_only_the_pixels_tell(
    whodoes_command, write_lines, portrait, tmp_path
):
    portrait.save(tmp_path / "glow.jpg")
    ImageOps.grayscale(portrait).save(tmp_path / "fade.jpg")
    boxes = [PERSON, {"label": "badge", "box": [330, 400, 450, 500]}]
    rows = [
        {
            "image": f"{verb}.jpg",
            "boxes": boxes,
            "interactions": [{"person": 0, "verb": verb, "object": 1}],
        }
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
    settings = "--boxes --epochs 25 --set held_out=0 --set layout.rate=2e-3 --set vision.rate=2e-3"
    assert whodoes_command(*command, *settings.split()).status == 0
    detector = whodoes.Detector(tmp_path / "m")
    for verb in ("glow", "fade"):
        scene = detector(tmp_path / f"{verb}.jpg", boxes=boxes)
        assert [link.verb for link in scene.interactions] == [verb]
    assert "--overwrite" in whodoes_command(*command).err


@pytest.mark.parametrize("name", ["vcoco", "hico-det"])
def test_train_detect_and_evaluate_a_data_set(whodoes_command, portrait, tmp_path, paper, name):
    """On the true boxes, as in the lower halves of the paper's tables 1 and 2."""
    folder = (build_vcoco if name == "vcoco" else build_hico)(tmp_path / name, portrait)
    assert (
        whodoes_command("train", "interactions", folder, "--out", "m", *paper, "--boxes").status
        == 0
    )
    assert len(whodoes.Detector("m").verbs) == (29 if name == "vcoco" else 117)
    detect = "detect", folder, "--model", "m", "--boxes", folder, "--min-score", 0
    assert whodoes_command(*detect, "--out", "r.jsonl").status == 0
    (report,) = whodoes_command("evaluate", folder, "r.jsonl", "--protocol", name, "--json").records
    assert report["scenario_1" if name == "vcoco" else "default_full"] > 45
    if name == "vcoco":
        assert whodoes_command("export", "--model", "m", "--out", "onnx").status == 0
        assert (tmp_path / "onnx/backbone.onnx").exists()
        scene = whodoes.Detector("m", min_score=0)(portrait, explain=True)
        assert scene.explain(scene.interactions[0]).attention.shape == (25, 25)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"image": "b.jpg"}, "b.jpg: no such file"),
        ({"width": 256, "height": 300}, "for a 256x300 picture"),
        ({"boxes": [PERSON | {"box": [0, 0, 0.5, 1]}]}, "between 0 and 1"),
        ({"boxes": [PERSON | {"box": [600, 0, 700, 50]}]}, "outside the photo"),
        ({"boxes": [PERSON | {"box": [9, 0, 9, 50]}]}, "no area"),
        ({"interactions": [{"person": 0, "verb": "hug", "object": 0}]}, "to itself"),
    ],
)
def test_a_bad_label_stops_training_at_once(
    whodoes_command, write_lines, portrait, tmp_path, change, problem
):
    portrait.save(tmp_path / "a.jpg")
    portrait.save(tmp_path / "c.jpg")
    good = {"image": "a.jpg", "boxes": [PERSON], "interactions": [{"person": 0, "verb": "wave"}]}
    labels = write_lines("l.jsonl", [good, good | {"image": "c.jpg"} | change])
    outcome = whodoes_command("train", "interactions", labels, "--out", "m")
    assert (outcome.status, outcome.err.count("\n"), (tmp_path / "m").exists()) == (2, 1, False)
    assert "l.jsonl, line 2: " in outcome.err
    assert problem in outcome.err


def test_guesses_that_nobody_checked_are_no_labels(write_lines, portrait, tmp_path):
    guess = {"boxes": [PERSON], "interactions": [{"person": 0, "verb": "wave", "score": 0.9}]}
    rows = [guess | {"image": "a.jpg"}, guess | {"image": "b.jpg", "verbs": []}]
    for row in rows:
        portrait.save(tmp_path / row["image"])
    assert [one.photo.name for one in read_corpus(write_lines("l.jsonl", rows)).scenes] == ["a.jpg"]


def test_glove_averages_a_names_words(tmp_path):
    (path := tmp_path / "g.txt").write_text(
        "\ufeffhot 1 2\r\n\r\ndog at home 9 9\r\ndog 3 -4\r\n", "utf-8"
    )
    assert read_glove(path, ["Hot dog", "dog"]).tolist() == [[2, -1], [3, -4]]
    with pytest.raises(whodoes.InputError, match="no vector for cat"):
        read_glove(path, ["cat"])


@given(st.integers(0, 10**6))
def test_boxes_follow_an_augmented_photo(seed):
    picture = Image.new("RGB", (200, 150))
    picture.paste("white", (50, 40, 110, 100))
    box = np.array([[100.0, 80, 220, 200]])
    photo, (moved,) = augmented(Photo(picture, 400, 300), box, np.random.default_rng(seed))
    white = photo.picture.convert("L").point(lambda value: 255 * (value > 128)).getbbox()
    assert iou(moved, 2.0 * np.array(white)) > 0.87


def test_a_timm_backbone_gives_cells_at_stride_16(portrait):
    pytest.importorskip("timm", reason="the timm extra is absent")
    from whodoes.pretrained.backbones import build_backbone

    pictures = torch.tensor(np.array(portrait.resize((400, 400))))[None]
    with torch.no_grad():
        theirs, ours = (build_backbone(name)(pictures) for name in ("resnet18.a1_in1k", "resnet18"))
    torch.testing.assert_close(theirs, ours, rtol=1e-3, atol=1e-3)
