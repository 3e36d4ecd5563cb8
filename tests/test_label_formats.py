import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from miniatures import HICO_FORMS, boxes_of, build_hico, build_vcoco, write_json
from PIL import Image

from whodoes import Detection, InputError, Interaction, Scene, hico, vcoco
from whodoes.batch.photo_list import PhotoList
from whodoes.datasets.boxes import read_boxes
from whodoes.datasets.labels import labels_from_json, read_labels
from whodoes.datasets.photos.repeats import merge_repeats

CSV = """image,verb,person_x1,person_y1,person_x2,person_y2,object_label,object_x1,object_y1,object_x2,object_y2
a.jpg,hold,1.5,2,30,40,cup,5,6,7.25,8
b.jpg,smile,1,2,3,4,,,,,
a.jpg,drink,1.5,2,30,40,cup,5,6,7.25,8
"""  # noqa: E501


def deeds(scene):
    return {
        (link.person.box, link.verb, link.object and link.object.box) for link in scene.interactions
    }


def test_vcoco_gives_roles_unknown_people_and_splits(portrait, tmp_path):
    labels = read_labels(build_vcoco(tmp_path, portrait, photos=2))
    person, tie = map(tuple, boxes_of(5))
    objects = {"hold": tie, "cut": tie, "cut_with": None, "stand": None}
    assert deeds(labels.scenes[0]) == {(person, *deed) for deed in objects.items()}
    assert [found.unlabelled for found in labels.scenes[0].boxes] == [False, False, True]
    assert (labels.ids, labels.verbs) == ([5, 6], vcoco.VERBS)
    assert read_labels(tmp_path, training=True).ids == [1, 2, 3, 4]
    assert read_labels(tmp_path, "val").ids == [3, 4]
    assert all(photo.is_file() for photo in labels.photos)
    with pytest.raises(InputError, match="Give --split train or"):
        read_labels(tmp_path, "dev")


def test_vcoco_takes_its_boxes_from_coco_itself(portrait, tmp_path):
    expected = read_labels(build_vcoco(tmp_path, portrait, photos=1)).scenes
    boxes = (tmp_path / "data/instances_vcoco_all_2014.json").rename(tmp_path / "away")
    with pytest.raises(InputError, match="boxes of image 3 are not found"):
        read_labels(tmp_path)
    write_json(tmp_path / "coco/annotations/instances_val2014.json", json.loads(boxes.read_text()))
    assert read_labels(tmp_path).scenes == expected


@pytest.mark.parametrize("form", HICO_FORMS)
def test_each_form_of_hico_det(portrait, tmp_path, form):
    labels = read_labels(build_hico(tmp_path, portrait, form, photos=1))
    pair, empty = labels.scenes
    assert (tuple(boxes_of(1)[0]), "wear", tuple(boxes_of(1)[1])) in deeds(pair)
    assert (len(pair.boxes), empty.boxes, empty.verbs) == (4, (), ())
    assert (labels.protocol, labels.verbs) == ("hico-det", hico.VERBS)
    assert "cut" in pair.verbs and "ride" not in pair.verbs
    # Only the official form says that the labellers were unsure of it.
    assert ("pull" in pair.verbs) == (form != "mat")
    merged = read_labels(tmp_path, training=True).scenes[0]
    assert (len(merged.boxes), len(merged.interactions)) == (2, 2)
    assert merged.image.is_file() and merged.image.parent.name == "train2015"


def test_two_riders_of_one_horse_stay_two():
    one, other = (Detection(at, "person", (at, 0, 50, 90)) for at in range(2))
    horse = Detection(2, "horse", (0, 50, 99, 99))
    links = Interaction(one, "ride", horse), Interaction(other, "ride", horse)
    assert merge_repeats(scene := Scene(99, 99, (one, other, horse), links)) == scene


def test_qpics_vcoco_counts_verbs_from_0(tmp_path):
    boxes = [{"bbox": [1, 2, 3, 4], "category_id": number} for number in (1, 47, 1)]
    links = [
        {"subject_id": 0, "object_id": thing, "category_id": verb}
        for verb, thing in ((0, 1), (1, -1))
    ]
    entry = {"file_name": "COCO_val2014_1.jpg", "annotations": boxes, "hoi_annotation": links}
    write_json(tmp_path / "annotations/test_vcoco.json", [entry])
    (scene,) = read_labels(tmp_path).scenes
    assert deeds(scene) == {((1, 2, 3, 4), "hold", (1, 2, 3, 4)), ((1, 2, 3, 4), "stand", None)}
    assert scene.boxes[2].unlabelled


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("person_", "Person ").replace("image,verb", "IMAGE,Verb"),
        lambda text: "My labels,,\n\n" + text.replace("\nb", "\n,,,\n\nb"),
        lambda text: text.replace("object_label", "object"),
    ],
)
def test_a_spreadsheets_csv_reads_as_a_clean_one(tmp_path, saved):
    (tmp_path / "clean.csv").write_text(CSV)
    (tmp_path / "saved.csv").write_bytes(saved(CSV).encode())
    clean = read_labels(tmp_path / "clean.csv")
    assert [len(scene.boxes) for scene in clean.scenes] == [2, 1]
    assert clean.places[1].endswith("clean.csv, line 3")
    assert read_labels(tmp_path / "saved.csv").scenes == clean.scenes


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a.jpg,hold,1,2,,4", "person_x2 is empty"),
        ("a.jpg,hold,9,9,3,4", r"\[x, y, w, h\]"),
        ("a.jpg,hold,1,2,x,4", "person_x2 is 'x'"),
        ('a.jpg,hold,"1,005",2,2000,4', "reads two ways"),
        ("Checked on Monday", "not a photo's name"),
        ("a.jpg,hold", "has no person"),
        ("a.jpg,hold,1,2,3,4,cup", "'cup' has no box"),
        ("a.jpg,,1,2,3,4,cup,1,2,3,4", "verb is empty"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(tmp_path, row, problem):
    (tmp_path / "l.csv").write_text(CSV + row)
    with pytest.raises(InputError, match=f"l.csv, line 5: .*{problem}"):
        read_labels(tmp_path / "l.csv")


def rectangle(name, label, **changes):
    value = {"x": 10, "y": 10, "width": 20, "height": 40, "rectanglelabels": [label]} | changes
    size = {"original_width": 200, "original_height": 100}
    return {"id": name, "type": "rectanglelabels", "value": value} | size


def task(image="a.jpg", **relation):
    link = {"type": "relation", "from_id": "p", "to_id": "c", "labels": ["hold"]} | relation
    result = [link, rectangle("p", "person"), rectangle("c", "cup", rotation=90)]
    return {"data": {"image": image}, "annotations": [{"result": result}]}


@pytest.mark.parametrize(
    "one",
    [
        task("/data/upload/3/0a1b2c3d-a%20b.jpg"),
        task("/data/local-files/?d=images/a%20b.jpg", from_id="c", to_id="p", direction="left"),
        task("https://example.com/x/a%20b.jpg?key=1", from_id="c", to_id="p", direction="bi"),
    ],
)
def test_label_studios_export(tmp_path, one):
    write_json(tmp_path / "images/a b.jpg", "")
    skipped = {"data": {"image": "b.jpg"}, "annotations": [{"was_cancelled": True}]}
    write_json(tmp_path / "export.json", [one, skipped])
    (scene,) = read_labels(tmp_path / "export.json").scenes
    assert (scene.image, scene.width, scene.height) == (tmp_path / "images/a b.jpg", 200, 100)
    assert deeds(scene) == {((20, 10, 60, 50), "hold", (-20, 10, 20, 50))}


@pytest.mark.parametrize(
    ("relation", "problem"),
    [
        ({"labels": []}, "has no verb"),
        ({"to_id": "gone"}, "does not join"),
        ({"direction": "left"}, "done by a cup"),
    ],
)
def test_a_bad_relation_is_reported_with_its_task(tmp_path, relation, problem):
    write_json(tmp_path / "e.json", [task(), task("b.jpg", **relation)])
    with pytest.raises(InputError, match=f"e.json, task 2: .*{problem}"):
        read_labels(tmp_path / "e.json")


def places_in(document):
    """Each list or dictionary in it, with each of its keys."""
    if isinstance(document, list | dict):
        for key in list(document if isinstance(document, dict) else range(len(document)))[:9]:
            yield document, key
            yield from places_in(document[key])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, picture = tmp_path_factory.mktemp("samples"), Image.new("RGB", (9, 9))
    write_json(folder / "tasks.json", [task()])
    return [
        folder / "tasks.json",
        build_vcoco(folder / "v", picture, 1) / "data/vcoco/vcoco_test.json",
        folder / "v/data/instances_vcoco_all_2014.json",
        build_hico(folder / "i", picture, "instances", 1) / "instances_test2015.json",
        build_hico(folder / "p", picture, "ppdm", 1) / "annotations/test_hico.json",
    ]


@pytest.mark.parametrize("sample", range(5))
@given(st.data(), st.sampled_from([None, -1, 0, 10**30, float("nan"), "", "x\0", [], [[]], {}]))
def test_any_damage_is_read_or_refused_in_one_line(samples, sample, data, junk):
    document = json.loads(samples[sample].read_text())
    places = list(places_in(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = junk
    try:
        labels = labels_from_json(samples[sample], document)
    except InputError as error:
        assert str(samples[sample]) in str(error) and "\n" not in str(error)
    else:
        assert len(labels.scenes) == len(labels.places) == len(labels.photos)


@pytest.mark.parametrize("name", ["l.jsonl", "l.json", "l.csv", "l.mat"])
def test_a_huge_file_is_refused_at_once(tmp_path, name):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, 10**9 + 1)
    with pytest.raises(InputError, match="limit of 1 GB"):
        read_labels(tmp_path / name)


def test_boxes_from_coco_results_or_the_truth(portrait, tmp_path):
    photos = read_labels(build_vcoco(tmp_path, portrait, photos=2)).photos
    found = {"image_id": 6, "category_id": 47, "bbox": [1, 2, 3, 4], "score": 0.5}
    images = [{"id": 99, "file_name": photos[1].name}]
    write_json(tmp_path / "list.json", [found])
    write_json(
        tmp_path / "whole.json", {"images": images, "annotations": [found | {"image_id": 99}]}
    )
    cup = (Detection(0, "cup", (1, 2, 4, 6), 0.5),)
    assert [one.boxes for one in read_boxes(tmp_path / "list.json", photos)] == [(), cup]
    assert [one and one.boxes for one in read_boxes(tmp_path / "whole.json", photos)] == [None, cup]
    jobs = PhotoList([tmp_path], tmp_path, None, "val")
    assert [list(job.boxes.boxes[0].box) for job in jobs] == [boxes_of(3)[0], boxes_of(4)[0]]
    for change, problem in (({"category_id": 0}, "person is 1"), ({"image_id": 99}, "no image_id")):
        write_json(tmp_path / "list.json", [found | change])
        with pytest.raises(InputError, match=problem):
            read_boxes(tmp_path / "list.json", photos)


def test_a_stray_table_among_photos_fails_alone(tmp_path):
    (tmp_path / "notes.csv").write_text("to do\n")
    notes, photo = PhotoList([tmp_path / "notes.csv", tmp_path / "a.jpg"], None, None)
    assert "no header" in notes.boxes.error and photo.boxes is None
