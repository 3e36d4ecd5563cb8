"""The real models, through the Python API."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import whodoes
from whodoes import boxes as geometry
from whodoes.batch.evaluate_photos import evaluate_photos
from whodoes.detect import proposals
from whodoes.detect.answer import Link, consistent, one_box_each
from whodoes.vocabulary import VERBS, Conflicts

HOPPER = ("person", (10, 15, 510, 600))


@pytest.fixture(scope="module", params=["default", "fast"])
def detector(request):
    return whodoes.Detector(request.param, min_score=0.2)


def people(scene):
    return [found for found in scene.boxes if found.label == "person"]


def test_finds_the_portraits_person(detector, portrait_path):
    scene = detector(portrait_path)
    (person,) = people(scene)
    assert geometry.iou(np.array(person.box), np.array(HOPPER[1])) > 0.8
    assert scene.interactions
    assert all(link.person == person and 0.2 <= link.score <= 1 for link in scene.interactions)
    wider = ("sit_at", "pet", "feed", "fly", "open", "wear") if detector.model.reads_words else ()
    assert detector.verbs == (*VERBS, *wider)


def test_path_image_and_array_give_one_result(detector, portrait_path, portrait):
    first, *others = map(detector, (portrait_path, portrait, np.asarray(portrait)))
    for scene in others:
        assert (scene.boxes, scene.interactions) == (first.boxes, first.interactions)


def test_a_large_jpeg_gives_one_result_too(detector, portrait, tmp_path):
    portrait.resize((2560, 3000)).save(path := tmp_path / "large.jpg")
    with Image.open(path) as opened:
        scenes = detector(path), detector(np.asarray(opened))
    corners = [np.array(people(scene)[0].box) for scene in scenes]
    assert geometry.iou(*corners) > 0.98
    first, second = ({link.verb: link.score for link in one.interactions} for one in scenes)
    for verb in first.keys() | second.keys():
        assert first.get(verb, 0.2) == pytest.approx(second.get(verb, 0.2), abs=0.12)


@pytest.mark.parametrize("size", [(1, 1), (300, 200)])
def test_nobody_is_an_ordinary_result(detector, size):
    scene = detector(Image.new("RGB", size, "skyblue"))
    assert (scene.width, scene.height, scene.interactions) == (*size, ())
    assert Image.open(io.BytesIO(scene._repr_jpeg_())).width >= 640


def test_a_panorama_keeps_each_person_once(portrait):
    panorama = Image.new("RGB", (4000, 600), "grey")
    for left in (100, 1750, 3400):
        panorama.paste(portrait, (left, 0))
    centres = [(one.box[0] + one.box[2]) / 2 for one in people(whodoes.Detector("fast")(panorama))]
    assert centres == pytest.approx([356, 2006, 3656], abs=60)


def test_many_keeps_order_and_survives_a_broken_photo(detector, portrait_path, tmp_path):
    first, broken, last = detector.many([portrait_path, tmp_path / "no.jpg", portrait_path])
    assert first == last == detector(portrait_path)
    assert isinstance(broken, whodoes.Failure)


def test_given_boxes_are_kept_and_detr_is_never_loaded(portrait, monkeypatch):
    monkeypatch.setattr(proposals, "load_pretrained", lambda *_: pytest.fail("DETR was loaded"))
    given = [{"label": "Widget", "box": [200, 400, 300, 500], "score": 0.4}, ("Woman", HOPPER[1])]
    scene = whodoes.Detector(min_score=0)(portrait, boxes=given)
    assert [(one.label, one.score) for one in scene.boxes] == [("Widget", 0.4), ("Woman", None)]
    pairs = {(link.person.index, link.object and link.object.index) for link in scene.interactions}
    assert pairs == {(1, 0), (1, None)}


def test_nobody_in_a_crowd_is_dropped(portrait):
    corners = [(x, y) for x in range(0, 500, 25) for y in range(0, 600, 40)]
    crowd = [("person", (x, y, x + 20, y + 38)) for x, y in corners]
    scene = whodoes.Detector(min_score=0)(portrait, boxes=crowd)
    assert len({link.person.index for link in scene.interactions}) == 300
    assert scene.draw().height > 640, "the captions go under the photo"


@pytest.mark.parametrize(
    ("boxes", "problem"),
    [
        ([("person", (0.1, 0.1, 0.5, 0.9))], "between 0 and 1"),
        ([("person", (900, 0, 990, 50))], "outside"),
        ([("person", (90, 90, 20, 20))], "x, y, w, h"),
        ([(1, 2, 3, 4)], "label"),
        ([HOPPER] * 3001, "limit"),
    ],
)
def test_bad_boxes_say_why(portrait, boxes, problem):
    with pytest.raises(whodoes.InputError, match=problem):
        whodoes.Detector()(portrait, boxes=boxes)


def test_any_pair_can_be_explained(detector, portrait):
    scene = detector(portrait, [HOPPER, ("cup", (20, 450, 120, 580))], explain=True)
    explanation = scene.explain(*scene.boxes)
    assert explanation.attention.sum() == pytest.approx(1, abs=1e-4)
    hold, drink = explanation.activations["hold"], explanation.activations["drink"]
    assert hold.shape == explanation.attention.shape
    assert hold.std() > 0 and not np.allclose(hold, drink)
    assert explanation.draw("hold", "drink").width > explanation.draw("hold").width


@pytest.mark.parametrize(("verb", "speakers"), [("skateboard", {0}), ("ride", {0, 1})])
def test_a_person_found_twice_speaks_once(verb, speakers):
    boxes = np.array([[0.0, 0, 10, 10], [3, 0, 10, 10], [2, 9, 9, 12]])
    links = [Link(0, verb, 2, 0.9), Link(1, "stand", -1, 0.8), Link(1, verb, 2, 0.7)]
    assert {link.person for link in one_box_each(links, boxes)} == speakers


def test_contradictions_and_repeats_are_dropped():
    boxes = np.array([[0.0, 0, 9, 9], [0, 0, 4, 4], [0, 0, 4, 4.5], [5, 5, 9, 9]])
    said = [("sit", 1), ("stand", -1), ("sit", 3), ("hold", 1), ("hold", 2), ("hold", 3)]
    kept = consistent([Link(0, verb, thing, 0.9) for verb, thing in said], boxes, Conflicts())
    assert [(link.verb, link.thing) for link in kept] == [("sit", 1), ("hold", 1), ("hold", 3)]


@pytest.mark.parametrize("model", ["default", "fast"])
def test_real_photos_score_well(shared, write_lines, model):
    labels = shared / "data/vcoco/dev.jsonl"
    rows = [json.loads(line) for line in labels.read_text().splitlines()[::10]]
    scenes = whodoes.Detector(model, min_score=0).many(labels.parent / row["image"] for row in rows)
    predictions = write_lines("p.jsonl", [scene.to_record() for scene in scenes])
    assert evaluate_photos(write_lines("l.jsonl", rows), predictions).report["map"] > 45


def test_detail_changes_what_is_seen_and_is_cached_apart(whodoes_command, portrait_path):
    def boxes(*words):
        return whodoes_command("detect", portrait_path, "--model", "fast", *words).records[0][
            "boxes"
        ]

    usual = boxes("--cache", "seen")
    assert boxes("--cache", "seen", "--detail", 0.1) == boxes("--detail", 0.1) != usual
    for words in (["--detail", 300_000], ["--detail", 0.5, "--detector", "mine"]):
        assert whodoes_command("detect", portrait_path, *words).status == 2
