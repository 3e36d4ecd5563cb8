import json
import pickle
from dataclasses import replace
from unicodedata import normalize
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from miniatures import build_hico

from whodoes import Detection, Failure, Interaction, Scene, hico
from whodoes.batch.convert import write_labels
from whodoes.datasets.labels import Labels, read_labels

FILES = {"jsonl": "a.jsonl", "csv": "a.csv", "ppdm": "a.json", "label-studio": "a.json"}

names = st.sampled_from(
    ["person", "Person", "cup", "hold", "sit_on", "=1+1", "'=x", "a;b", '"', "1,5", "7", "a\nb"]
) | st.text(min_size=1, max_size=6).filter(
    lambda text: text.isprintable() and text == normalize("NFC", text.strip())
)
scores = st.none() | st.floats(0, 1)
spans = st.lists(st.floats(-50, 5000) | st.integers(0, 3), min_size=2, max_size=2).map(sorted)


@st.composite
def scenes(draw):
    boxes = [
        Detection(at, draw(names), (x1, y1, x2, y2), draw(scores), draw(st.booleans()))
        for at, ((x1, x2), (y1, y2)) in enumerate(
            draw(st.lists(st.tuples(spans, spans), max_size=12))
        )
    ]
    things = st.sampled_from(boxes or [None])
    links = st.builds(Interaction, things, names, st.none() | things, scores)
    return Scene(
        *draw(st.tuples(*[st.integers(1 if boxes else 0, 5000)] * 2)),
        tuple(boxes),
        tuple(draw(st.lists(links, max_size=5))) if boxes else (),
        verbs=draw(st.none() | st.lists(names, max_size=3).map(tuple)),
    )


photos = st.dictionaries(
    st.sampled_from(["a.jpg", "HICO_1.jpg", "COCO_2.jpg", "é b/%20#.png", "=1.jpg", "../up.jpg"]),
    scenes() | st.builds(Failure, st.none(), names),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("to", FILES)
@settings(max_examples=35)
@given(photos)
def test_a_round_trip_loses_nothing(tmp_path_factory, to, photos):
    folder = tmp_path_factory.getbasetemp().resolve() / "trip"
    records = [replace(one, image=(folder / name).resolve()) for name, one in photos.items()]
    write_labels(Labels.of(("", one) for one in records), folder, folder / FILES[to], to)
    back = read_labels(folder / FILES[to]).records()
    assert [replace(one, image=one.image.resolve()) for one in back] == records


@pytest.fixture
def results(write_lines, portrait, tmp_path):
    (tmp_path / "photos").mkdir()
    portrait.resize((200, 100)).save(tmp_path / "photos/my 7.jpg")
    boxes = [
        {"label": "person", "box": [20, 10, 120, 60], "score": 0.9},
        {"label": "tie", "box": [50, 50, 60, 60], "score": 0.8},
    ]
    links = [
        {"person": 0, "verb": verb, "object": thing, "score": score}
        for verb, thing, score in (("hold", 1, 0.7), ("look", 1, 0.6), ("smile", None, 0.5))
    ]
    return write_lines(
        "r.jsonl", [{"image": "photos/my 7.jpg", "boxes": boxes, "interactions": links}]
    )


def test_label_studio_gets_one_relation_a_pair_and_its_interface(
    whodoes_command, results, tmp_path
):
    assert whodoes_command("convert", results, "t.json", "--to", "label-studio").status == 0
    (task,) = json.loads((tmp_path / "t.json").read_text())
    person, alone, _, relation = task["predictions"][0]["result"]
    assert task["data"]["image"] == "/data/local-files/?d=photos/my%207.jpg"
    assert [person["value"][key] for key in ("x", "y", "width", "height")] == [10, 10, 50, 50]
    assert (alone["id"], alone["value"]["choices"]) == (person["id"], ["smile"])
    assert (relation["from_id"], relation["labels"]) == (person["id"], ["hold", "look"])
    view = ElementTree.parse(tmp_path / "t.xml")
    assert [one.get("value") for one in view.iter("Relation")] == ["hold", "look"]


@pytest.mark.parametrize("verbs", [["hold", "look"], ["wear"]])
def test_reviewed_results_become_labels(whodoes_command, results, tmp_path, verbs):
    whodoes_command("convert", results, "t.json", "--to", "label-studio")
    (task,) = json.loads((tmp_path / "t.json").read_text())
    task["annotations"] = json.loads(json.dumps(task["predictions"]))
    task["annotations"][0]["result"][-1]["labels"] = verbs
    (tmp_path / "t.json").write_text(json.dumps([task]))
    (scene,) = read_labels(tmp_path / "t.json").scenes
    assert {link.verb for link in scene.interactions} == {*verbs, "smile"}
    assert {one.score for one in (*scene.boxes, *scene.interactions)} == {None}
    assert scene.image.is_file()


def test_hico_det_becomes_what_qpic_reads(whodoes_command, portrait, tmp_path):
    theirs = build_hico(tmp_path / "theirs", portrait, "ppdm") / "annotations/test_hico.json"
    ours = build_hico(tmp_path / "ours", portrait, "instances") / "annotations/test.json"
    assert whodoes_command("convert", "ours", ours, "--to", "qpic").status == 0
    for own, other in zip(*(json.loads(path.read_text()) for path in (ours, theirs)), strict=True):
        assert {key: own[key] for key in other} == other


def test_ppdm_numbers_other_verbs_after_its_own(whodoes_command, results, tmp_path):
    whodoes_command("convert", results, "p.json", "--to", "ppdm")
    links = json.loads((tmp_path / "p.json").read_text())[0]["hoi_annotation"]
    numbers = [(link["category_id"], link["object_id"]) for link in links]
    assert numbers == [(hico.VERBS.index("hold") + 1, 1), (118, 1), (119, -1)]


def test_the_vcoco_file_has_every_class_for_the_script(whodoes_command, results, tmp_path):
    assert whodoes_command("convert", results, "d.pkl").status == 0
    person, stand_in = pickle.loads((tmp_path / "d.pkl").read_bytes())
    assert (person["image_id"], person["smile_agent"]) == (7, 0.5)
    assert person["hold_obj"] == [50, 50, 60, 60, 0.7]
    assert set(person) == set(stand_in) and len(person) == 2 + 26 + 25
    assert stand_in["point_instr"] == [0] * 5


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["r.jsonl", "o.json"], "--to ppdm or"),
        (["r.jsonl", "o.txt"], "unknown format"),
        (["r.jsonl", "o.csv", "--to", "ppdm"], "End the name in .json"),
        (["r.jsonl", "r.jsonl", "--overwrite"], "also an input"),
        (["r.jsonl", "o.csv", "--split", "test"], "no splits"),
        (["d.pkl", "o.csv"], "never read"),
        (["photos", "o.csv"], "no V-COCO or HICO-DET labels"),
    ],
)
def test_wrong_usage_writes_nothing(whodoes_command, results, tmp_path, words, problem):
    outcome = whodoes_command("convert", *words)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert problem in outcome.err
    assert {path.name for path in tmp_path.iterdir()} == {"r.jsonl", "photos"}
