"""What a review offers for each kind of line, with a model whose answer is fixed."""

from types import SimpleNamespace

import pytest
from PIL import Image
from served import lines_of
from starlette.exceptions import HTTPException

from whodoes.errors import InputError
from whodoes.server.review.session import Review
from whodoes.server.review.suggestions import Opinion, Suggestions
from whodoes.training.interactions.reading import read_corpus

VERBS = ["hold", "sit", "stand"]
ACTOR, DOUBLE, IDLE, CUP = (
    {"label": label, "box": box, "score": 0.9}
    for label, box in [
        ("person", [0, 0, 40, 80]),
        ("person", [1, 1, 40, 80]),
        ("person", [60, 0, 90, 80]),
        ("cup", [30, 30, 50, 50]),
    ]
)
STAND = {"person": 0, "verb": "stand", "object": None, "score": 0.8}
HOLD = {"person": 0, "verb": "hold", "object": 3, "score": 0.7}
RESULT = {"width": 100, "height": 80, "boxes": [ACTOR, DOUBLE, IDLE, CUP]}
RESULT |= {"interactions": [STAND, HOLD]}


@pytest.fixture
def start(tmp_path, write_lines, monkeypatch):
    monkeypatch.setattr(Suggestions, "known", lambda *_: Opinion(RESULT, []))
    for name in ("a.jpg", "b.jpg"):
        Image.new("RGB", (100, 80)).save(tmp_path / name)

    def started(*verbs, lines=None, folder=tmp_path, labels=None, model="one"):
        if lines:
            write_lines("labels.jsonl", [{"image": "a.jpg"} | line for line in lines])
        detector = SimpleNamespace(verbs=VERBS, terms=SimpleNamespace(trained=VERBS))
        return Review(folder, labels, verbs, SimpleNamespace(detector=detector, identity=model))

    return started


def offered(review, name="a.jpg"):
    return [link.verb for link in review.read(name, False).sheet.interactions if link.suggested]


def test_the_id_changes_with_the_settings_alone(start, tmp_path):
    (other := tmp_path / "other").mkdir()
    Image.new("RGB", (9, 9)).save(other / "a.jpg")
    first = start()
    first.save("a.jpg", first.read("a.jpg", False))
    others = start("hold"), start(model="two"), start(labels=tmp_path / "b.jsonl")
    others += (start(folder=other, labels=tmp_path / "labels.jsonl"),)
    assert start().id == first.id and len({one.id for one in (first, *others)}) == 5


def test_unreviewed_results_are_never_trained_on(start, tmp_path):
    review = start(lines=[RESULT, RESULT | {"image": "b.jpg"}])
    before, edit = review.read("b.jpg", False), review.read("a.jpg", False)
    edit.sheet.status, edit.sheet.verbs = "done", ["hold", "stand"]
    for link in edit.sheet.interactions:
        link.suggested = False
    review.save("a.jpg", edit)
    assert lines_of(tmp_path / "labels.jsonl")[1] == RESULT | {"image": "b.jpg", "verbs": []}
    assert review.read("b.jpg", False) == before
    assert [one.photo.name for one in read_corpus(tmp_path / "labels.jsonl").scenes] == ["a.jpg"]


def test_the_model_suggests_the_verbs_that_a_sheet_lacks(start):
    asked = {"boxes": [IDLE, ACTOR], "interactions": [STAND | {"person": 1, "verb": "ski"}]}
    sheet = start(lines=[asked]).read("a.jpg", False).sheet
    links = [(link.person, link.verb, link.object) for link in sheet.interactions]
    assert links == [(1, "ski", None), (1, "stand", None), (1, "hold", 2)]
    assert sheet.covered == VERBS and sheet.boxes[2].label == "cup"

    edit = (narrow := start("hold")).read("b.jpg", False)
    assert edit.sheet.covered == offered(narrow, "b.jpg") == ["hold"]
    edit.sheet.status, edit.sheet.interactions = "started", []
    narrow.save("b.jpg", edit)
    assert offered(start(), "b.jpg") == ["stand"]


def test_results_open_as_the_models_own_suggestions_do(start):
    review = start(lines=[RESULT])
    line, fresh = (review.read(name, False).sheet for name in ("a.jpg", "b.jpg"))
    assert (line.boxes, line.interactions) == (fresh.boxes, fresh.interactions)
    assert [box.unlabelled for box in line.boxes] == [False, True, False]
    assert offered(start("hold")) == ["hold"]


def test_hand_made_labels_beside_guesses_outlast_an_edit(start, tmp_path):
    boxes = [ACTOR, {"label": "person", "box": IDLE["box"]}]
    links = [STAND, {"person": 1, "verb": "wave", "object": None}]
    line = RESULT | {"boxes": boxes, "interactions": links, "verbs": ["stand", "wave"]}
    review = start("sit", lines=[line])
    edit = review.read("a.jpg", False)
    assert [one.suggested for one in edit.sheet.boxes + edit.sheet.interactions] == [1, 0, 1, 0]
    edit.sheet.boxes[1].box = (61.0, 0.0, 90.0, 80.0)
    review.save("a.jpg", edit)
    boxes[1]["box"] = [61, 0, 90, 80]
    assert lines_of(tmp_path / "labels.jsonl") == [{"image": "a.jpg"} | line]


def test_a_line_that_found_nobody_is_not_done(start):
    empty = {"boxes": [], "interactions": []}
    review = start(lines=[empty, empty | {"image": "b.jpg", "verbs": ["hold"]}])
    assert review.overview().statuses == ["new", "done"]


def test_labels_of_another_size_are_refused(start):
    review = start(lines=[RESULT | {"width": 80, "height": 100}])
    with pytest.raises(InputError, match=r"a.jpg: .* 80 x 100 .* 100 x 80.* Correct its line"):
        review.read("a.jpg", False)
    edit = review.read("b.jpg", False)
    edit.sheet.width = 50
    with pytest.raises(InputError, match="50 x 80"):
        review.save("b.jpg", edit)


def test_lines_without_a_photo_are_counted(start, monkeypatch):
    said = []
    monkeypatch.setattr("logging.Logger.warning", lambda _, text, *given: said.append(text % given))
    start(lines=[RESULT, RESULT | {"image": "old/b.jpg"}, RESULT | {"image": "c.jpg"}])
    assert len(said) == 1 and "2, first old/b.jpg" in said[0]


def test_ranking_says_why_it_stopped(start, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Suggestions, "known", full_disk)
    (review := start()).doubts()
    review.suggestions.close()
    with pytest.raises(HTTPException, match=r"ranking stopped: .*no space left"):
        review.doubts()
