import json
import runpy
from unicodedata import normalize

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whodoes import Detection, Interaction, Scene
from whodoes.datasets.scenes import read_scenes
from whodoes.metrics.pairs import average_precision

PERSON = {"label": "person", "box": [0, 0, 10, 20]}
CUP = {"label": "cup", "box": [8, 8, 12, 12]}
FAR_CUP = {"label": "cup", "box": [50, 50, 60, 60]}


def photo(name, boxes, *links):
    keys = ("person", "verb", "object", "score")
    interactions = [dict(zip(keys, link, strict=False)) for link in links]
    return {"image": name, "width": 99, "height": 99, "boxes": boxes, "interactions": interactions}


@pytest.fixture
def evaluate(whodoes_command, write_lines):
    return lambda labels, predictions: whodoes_command(
        "evaluate", write_lines("l.jsonl", labels), write_lines("p.jsonl", predictions), "--json"
    )


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 5))
def test_average_precision_is_the_area_under_the_envelope(right, missed):
    precisions = [sum(right[: rank + 1]) / (rank + 1) for rank in range(len(right))]
    area = sum(max(precisions[rank:]) for rank, hit in enumerate(right) if hit)
    positives = sum(right) + missed
    found = average_precision(-np.arange(len(right), dtype=float), np.array(right), positives)
    assert found == pytest.approx(100 * area / positives)


@given(
    st.text(min_size=1).filter(
        lambda text: text.isprintable() and text == normalize("NFC", text.strip())
    )
)
def test_a_written_scene_reads_back(tmp_path_factory, label):
    path = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    boxes = Detection(0, "person", (0, 0, 1.5, 2), 0.5), Detection(1, label, (1, 1, 2, 2))
    links = Interaction(boxes[0], label, boxes[1], 0.25), Interaction(boxes[0], "run", None)
    scene = Scene(4, 3, boxes, links, path.parent / "é.jpg")
    path.write_text(f"\ufeff{json.dumps(scene.to_record())}\r\n\r\n", "utf-8")
    assert list(read_scenes(path)) == [scene]


def test_repeats_are_wrong_and_missing_photos_are_misses(evaluate):
    labels = [photo(name, [PERSON, CUP], (0, "hold", 1)) for name in ("a.jpg", "b.jpg")]
    guesses = (0, "hold", 2, 0.9), (0, "hold", 1, 0.8), (0, "hold", 1, 0.7)
    outcome = evaluate(labels, [photo("elsewhere/a.jpg", [PERSON, CUP, FAR_CUP], *guesses)])
    assert outcome.records[0]["map"] == 25
    assert "counted as missed: 1" in outcome.err


def test_unlabelled_people_are_not_judged(evaluate):
    boxes = [PERSON, CUP, {"label": "person", "box": [70, 0, 80, 20], "unlabelled": True}]
    predicted = photo("a.jpg", boxes, (2, "hold", 1, 0.9), (0, "hold", 1, 0.5))
    assert evaluate([photo("a.jpg", boxes, (0, "hold", 1))], [predicted]).records[0]["map"] == 100


@pytest.mark.parametrize(
    ("predictions", "problem"),
    [
        ([photo("x/a.jpg", []), photo("y/a.jpg", [])], "several photos are named a.jpg"),
        ([photo("b.jpg", [])], "none of its photos"),
        ([photo("a.jpg", [PERSON], (0, "hold", 3))], "line 1: 'hold' names box 3"),
        ([photo("a.jpg", [{"label": "cup", "box": [9, 9, 2, 2]}])], "[x, y, w, h]"),
        ([photo("a.jpg", []) | {"width": 50}], "50x99"),
    ],
)
def test_bad_predictions_get_one_line(evaluate, predictions, problem):
    outcome = evaluate([photo("a.jpg", [PERSON, CUP], (0, "hold", 1))], predictions)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert problem in outcome.err


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_the_independent_scorer(shared, whodoes_command, write_lines, seed):
    reference = runpy.run_path(shared / "tools/score_pairs.py")
    labels, random = shared / "data/vcoco/dev.jsonl", np.random.default_rng(seed)
    rows = list(reference["read"](labels).values())
    for row in rows:
        for found in row["boxes"]:
            corners = np.reshape(found["box"], (2, 2))
            moved = corners + random.normal(0, 0.12, (2, 2)) * (corners[1] - corners[0])
            found["box"] = np.sort(moved, 0).ravel().tolist()
        strays = [
            link | {role: int(random.integers(len(row["boxes"])))}
            for link in row["interactions"]
            for role in ("person", "object")
        ]
        row["interactions"] = [
            link | {"score": round(random.random(), 2)} for link in row["interactions"] + strays
        ]
    predictions = write_lines("p.jsonl", rows)
    expected = reference["verb_aps"](*map(reference["read"], (labels, predictions)))
    (report,) = whodoes_command("evaluate", labels, predictions, "--json").records
    assert {verb: one["ap"] for verb, one in report["verbs"].items()} == pytest.approx(expected)
    assert 5 < report["map"] < 80
