"""What the review writes: only what a person confirmed, and never at another line's cost."""

import json
import os

import pytest
from served import lines_of
from starlette.exceptions import HTTPException

from whodoes.datasets.scenes import read_scenes
from whodoes.errors import InputError
from whodoes.server.review.labels import Labels
from whodoes.server.review.sheets import Sheet, SheetLink, Versioned, sheet_of

BOXES = [
    {"label": "cup", "box": [1, 1, 9, 9]},
    {"label": "person", "box": [10, 10, 50, 90]},
    {"label": "bicycle", "box": [5, 40, 70.5, 95]},
]
LINKS = [{"person": 1, "verb": "hold", "object": 0}, {"person": 1, "verb": "ride", "object": 2}]
RECORD = {"width": 100, "height": 100, "boxes": BOXES, "interactions": LINKS}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "labels.jsonl"


def suggestions(status):
    scored = {
        part: [one | {"score": 0.5} for one in RECORD[part]] for part in ("boxes", "interactions")
    }
    return sheet_of(RECORD | scored, ()).model_copy(update={"status": status})


def done(*verbs):
    links = [{"person": 1, "verb": verb, "object": 2} for verb in verbs]
    return sheet_of(RECORD | {"interactions": links}, verbs)


def read(labels, name):
    return labels.read(labels.path.parent / name, lambda: {"width": 100, "height": 100})


def save(labels, name, sheet, version=None):
    edit = Versioned(version=version or read(labels, name)[0], sheet=sheet)
    return labels.save(labels.path.parent / name, edit)


def test_an_unfinished_photo_holds_no_guess_and_no_negative(file):
    sheet = suggestions("started")
    sheet.interactions[1].suggested = False
    save(Labels(file), "a.jpg", sheet)
    assert lines_of(file) == [
        {"image": "a.jpg", "width": 100, "height": 100, "verbs": []}
        | {"boxes": [BOXES[1] | {"unlabelled": True}, BOXES[2]]}
        | {"interactions": [{"person": 0, "verb": "ride", "object": 1}]}
    ]
    assert read(Labels(file), "a.jpg")[1] == sheet
    save(Labels(file), "a.jpg", suggestions("new"))
    assert lines_of(file) == [] and not list(file.parent.rglob("*.json"))


def test_other_lines_and_unknown_keys_survive(file):
    own = {"image": "a.jpg", "camera": 2**70, "verbs": ["hold", "ride"]} | RECORD
    own["boxes"] = [one | {"id": 2**63 + 1, "unlabelled": False, "area": 1.0} for one in BOXES]
    own["interactions"] = [one | {"by": {"name": "Zoë"}} for one in LINKS]
    others = b'\xef\xbb\xbf{"image":"gone/b.jpg",  "boxes":[], "x":1.50}\r\n\r\n'
    failed = b'{"image": "c.jpg", "error": "why"}'
    file.write_bytes(others + json.dumps(own).encode() + b"\r\n" + failed)
    file.chmod(0o640)
    labels = Labels(file)
    sheet = read(labels, "a.jpg")[1]
    sheet.boxes[0].box = (2.0, 2.0, 9.0, 9.0)
    save(labels, "a.jpg", sheet)
    save(labels, "d.jpg", done("ride"))
    own["boxes"][0]["box"] = [2, 2, 9, 9]
    assert lines_of(file)[1] == own and len(list(read_scenes(file))) == 4
    assert file.read_bytes().startswith(others) and failed + b"\r\n" in file.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("used", [["repair"], []])
def test_a_new_verb_was_not_checked_in_earlier_photos(file, write_lines, used):
    write_lines(file.name, [{"image": "a.jpg"} | RECORD])
    labels = Labels(file)
    version = read(labels, "a.jpg")[0]
    save(labels, "b.jpg", done(*used).model_copy(update={"status": "done", "verbs": ["repair"]}))
    assert [scene.verbs for scene in read_scenes(file)] == [("hold", "ride"), ("repair",)]
    assert read(labels, "a.jpg")[0] == version


def test_a_models_results_are_suggestions(file, write_lines):
    links = [one | {"score": 0.6} for one in LINKS]
    write_lines(file.name, [{"image": "a.jpg", "boxes": BOXES, "interactions": links}])
    sheet = read(Labels(file), "a.jpg")[1]
    assert (sheet.status, sheet.width) == ("started", 100)
    assert all(one.suggested for one in sheet.interactions)


def test_an_edit_of_an_old_version_is_refused(file, write_lines):
    one, other = Labels(file), Labels(file)
    version = save(one, "a.jpg", done("ride"), "new")
    assert save(one, "a.jpg", done("ride"), "new") == version
    with pytest.raises(HTTPException, match="changed elsewhere"):
        save(other, "a.jpg", done("hold"), "new")
    save(other, "b.jpg", done("ride"))
    write_lines(file.name, [*lines_of(file), {"image": "by-hand.jpg"} | RECORD])
    save(one, "a.jpg", done("ride", "hold"), version)
    assert [line["image"] for line in lines_of(file)] == ["a.jpg", "b.jpg", "by-hand.jpg"]


def test_a_rejection_alone_makes_a_new_version(file):
    labels, sheet = Labels(file), suggestions("started")
    version = save(labels, "a.jpg", sheet)
    del sheet.interactions[0]
    assert save(labels, "a.jpg", sheet, version) != version
    assert [one.verb for one in read(Labels(file), "a.jpg")[1].interactions] == ["ride"]


@pytest.mark.parametrize("fails_at", [1, 3])
def test_a_write_that_fails_changes_nothing(file, monkeypatch, fails_at):
    labels, first, second = Labels(file), suggestions("started"), suggestions("started")
    second.interactions[0].suggested = False
    save(labels, "a.jpg", first)
    before, calls = file.read_bytes(), iter(range(1, 9))

    def full_disk(_):
        if next(calls) == fails_at:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save(labels, "a.jpg", second)
    assert file.read_bytes() == before and read(labels, "a.jpg")[1] == first


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"image": "a.jpg", "boxes": [', "line 1"), ('{"image": "a.jpg", "boxes": []}\n' * 2, "two")],
)
def test_a_damaged_file_is_left_alone(file, text, words):
    labels = Labels(file)
    file.write_text(text)
    with pytest.raises(InputError, match=words):
        save(labels, "b.jpg", done("ride"), "new")
    assert file.read_text() == text


@pytest.mark.parametrize(
    "link",
    [
        {"person": 3},
        {"verb": " "},
        {"verb": "\ud800"},
        {"extra": "[]"},
        {"extra": '{"score": "x"}'},
    ],
)
def test_nothing_unreadable_can_be_saved(link):
    assert SheetLink.model_validate(LINKS[0]).verb == "hold"
    with pytest.raises(ValueError, match="validation error"):
        Sheet.model_validate(RECORD | {"status": "done", "interactions": [LINKS[0] | link]})
