"""In every kind of CSV file, a name that looks like a formula stays text, and reads back."""

import csv

import pytest

from whodoes.datasets.events import read_events, read_positions
from whodoes.datasets.labels import read_labels
from whodoes.outputs.events import CLIPS, EVENTS
from whodoes.outputs.results import open_results
from whodoes.outputs.scenes import SCENES, WHOLE_SCENES
from whodoes.outputs.scores import write_classes
from whodoes.outputs.sightings import POSITIONS, SIGHTINGS

pytestmark = pytest.mark.parametrize("name", ["=1+1", "+1", "-1+a", "@SUM(A1)", "'=1", '=a,"b"'])
BOX = [1, 2, 3, 4]


def assert_text(path):
    with path.open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    return cells


def written(path, layout, *records):
    with open_results(path, layout) as write:
        for record in records:
            write(record)
    assert_text(path)
    return path


@pytest.mark.parametrize("layout", [SCENES, WHOLE_SCENES])
def test_photos(tmp_path, name, layout):
    boxes = [{"label": name, "box": BOX}] * 2
    links = [{"person": 0, "verb": name, "object": 1}]
    photo = {"image": str(tmp_path / f"{name}.jpg"), "boxes": boxes, "interactions": links}
    failure = {"image": str(tmp_path / f"{name}.png"), "error": name}
    back = read_labels(written(tmp_path / "a.csv", layout, photo, failure)).records()
    assert [one.to_record() for one in back] == [photo, failure]


@pytest.mark.parametrize("layout", [EVENTS, CLIPS])
def test_events(tmp_path, name, layout):
    record = dict.fromkeys(("verb", "object_label", "zone", "model", "clip"), name)
    record |= {"video": str(tmp_path / name), "person": 0, "object": 1, "start": 0, "end": 1}
    (video,) = read_events(written(tmp_path / "a.csv", layout, record))
    (event,) = video.events
    assert {event.verb, event.object_label, event.zone, video.model} == {name}
    assert video.source == tmp_path / name


def test_tracks(tmp_path, name):
    record = {"video": str(tmp_path / name), "frame": 0, "time": 0, "target": 0, "box": BOX}
    written(tmp_path / "a.csv", SIGHTINGS, record | {"name": name, "error": name})
    path = written(tmp_path / "b.csv", POSITIONS, record | {"label": name})
    ((video, _, position),) = read_positions(path)
    assert (video, position.label) == (tmp_path / name, name)


@pytest.mark.parametrize("table", ["verbs", "tracks"])
def test_scores(tmp_path, name, table):
    write_classes({table: {name: {"ap": 1}}}, tmp_path / "a.csv")
    assert f"'{name}" in assert_text(tmp_path / "a.csv")
