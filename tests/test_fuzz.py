"""The label readers, on damaged files."""

import json
import random

import numpy as np
import pytest
from fuzzing import build_samples, try_damaged
from scipy.io import loadmat, savemat

from whodoes import InputError
from whodoes.datasets.events import read_events
from whodoes.datasets.labels import read_labels
from whodoes.datasets.matlab import read_variable
from whodoes.datasets.tracks import read_tracks

ROUNDS = 30


def test_damage_to_any_format_is_read_or_refused_in_one_line(tmp_path):
    for name, sample in build_samples(tmp_path).items():
        sample.use(random.Random(0))
        assert not all([try_damaged(sample, seed) for seed in range(ROUNDS)]), name  # noqa: C419


def photo(**link):
    boxes = [{"label": "person", "box": [1, 2, 3, 4]}] * 2
    links = [{"person": 0, "verb": "hold"} | link]
    return json.dumps({"image": "a.jpg", "boxes": boxes, "interactions": links})


def coco(second=2, owner=1, **more):
    images = [{"id": 1, "file_name": "a.jpg"}, {"id": second, "file_name": "b.jpg"}]
    boxes = [{"image_id": owner, "category_id": 1, "bbox": [1, 2, 3, 4]}]
    return json.dumps({"images": images, "annotations": boxes} | more)


def event(**changes):
    return json.dumps({"video": "a", "person": 0, "verb": "sit", "start": 1, "end": 2} | changes)


HEADER = "image,verb,person_x1,person_y1,person_x2,person_y2"
CATEGORIES = [{"id": 1, "name": name} for name in ("person", "cup")]
# Each was once misread, or ended in a traceback.
FOUND = {
    "flag": (read_labels, "a.jsonl", photo(object=False), "whole number"),
    "image": (read_labels, "a.json", coco(second="1"), "another image has the id 1"),
    "owner": (read_labels, "a.json", coco(owner=9), "no box has the image_id"),
    "category": (read_labels, "a.json", coco(categories=CATEGORIES), "two categories"),
    "column": (read_labels, "a.csv", f"{HEADER},verb\na.jpg,sit,1,2,3,4,run", "two columns"),
    "nested": (read_labels, "a.csv", f"{HEADER},verbs\na.jpg,,,,,,{'[' * 5000}", "line 2: verbs"),
    "task": (read_labels, "a.json", '[{"data": {"whodoes": 0}, "predictions": [{}]}]', "no photo"),
    "root": (read_events, "a.jsonl", event(video="/"), "is no video"),
    "clock": (read_events, "a.jsonl", event(start_clock="0001-01-01T00:00:00Z"), "year 1"),
    "id": (lambda file: read_tracks(file.parents[1]), "gt/gt.txt", "1,nan,1,1,5,5", "is no id"),
    "kth": (read_tracks, "KTHBoundingBoxInfo.txt", "2 1 6 1 1 1.25 1 2 6 5 1", "give person"),
}


@pytest.mark.parametrize(("read", "name", "text", "problem"), FOUND.values(), ids=FOUND)
def test_what_was_found_is_refused(tmp_path, read, name, text, problem):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(text)
    with pytest.raises(InputError, match=problem):
        read(path)


@pytest.mark.parametrize("index", [1, 1.0, "1"])
def test_an_index_may_be_written_as_a_table_would(tmp_path, index):
    (tmp_path / "a.jsonl").write_text(photo(object=index))
    assert read_labels(tmp_path / "a.jsonl").scenes[0].interactions[0].object.index == 1


@pytest.mark.parametrize("packed", [False, True])
def test_matlab_files_that_scipy_writes(tmp_path, packed):
    table = np.arange(6, dtype=np.int16).reshape(2, 3)
    cells = np.array(["é.jpg", 2.5, {"id": 7}], object)
    variables = {"table": table, "one": {"cells": cells, "rows": np.array(["ab", "c"])}}
    savemat(path := tmp_path / "a.mat", variables, do_compression=packed)
    assert np.array_equal(read_variable(path, "table"), table)
    assert read_variable(path, "one") == {"cells": cells.tolist(), "rows": ["ab", "c"]}
    assert read_variable(path, "other") is None
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        read_variable(path, "one")


def test_the_real_matlab_file_reads_as_in_scipy(shared):
    path = shared / "data/scoring/hico/anno.mat"
    expected = loadmat(
        path, variable_names=["anno_test", "list_test", "list_action"], simplify_cells=True
    )
    assert np.array_equal(read_variable(path, "anno_test"), expected["anno_test"], equal_nan=True)
    assert read_variable(path, "list_test") == expected["list_test"].tolist()
    for ours, theirs in zip(
        read_variable(path, "list_action"), expected["list_action"], strict=True
    ):
        assert (ours["nname"], ours["vname"]) == (theirs["nname"], theirs["vname"])
