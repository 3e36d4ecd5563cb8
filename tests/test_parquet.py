import csv

import pyarrow.parquet
from jobs import FAST, write_photos

from whodoes.datasets import parquet


def test_rows_are_those_of_csv_with_their_own_types(whodoes_command, actor, tmp_path):
    write_photos(tmp_path / "in", actor, 3)
    (tmp_path / "in/0.png").rename(tmp_path / "in/=\udcff.png")
    for name in ("r.csv", "r.parquet"):
        assert whodoes_command("detect", "in", *FAST, "--out", f"in/{name}").status == 1
    rows = pyarrow.parquet.read_table(tmp_path / "in/r.parquet").to_pylist()
    with (tmp_path / "in/r.csv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    assert len(rows) > 2 and [list(row) for row in rows] == [list(row) for row in table]
    for row, cells in zip(rows, table, strict=True):
        cells["image"] = cells["image"].removeprefix("./")
        assert row == {key: type(row[key])(cell) if cell else None for key, cell in cells.items()}
    assert not list(tmp_path.glob("in/*unfinished*"))


def test_the_schema_does_not_depend_on_what_is_found(whodoes_command, write_video, actor, tmp_path):
    write_video("nobody.mp4", [actor()] * 2)
    whodoes_command("events", "nobody.mp4", *FAST, "--out", "e.parquet", "--tracks", "t.parquet")
    events, tracks = (pyarrow.parquet.read_table(tmp_path / f"{one}.parquet") for one in "et")
    assert events.num_rows == 0
    kinds = {field.name: str(field.type) for field in (*events.schema, *tracks.schema)}
    some = "video", "object", "start", "error", "frame", "x1", "visible"
    assert [kinds[name] for name in some] == [
        *("string", "int64", "double", "string", "int64", "double", "bool")
    ]


def test_without_the_extra_nothing_is_run(whodoes_command, monkeypatch):
    monkeypatch.setattr(parquet, "find_spec", lambda _: None)
    outcome = whodoes_command("detect", "a.jpg", "--out", "r.parquet")
    assert outcome.status == 2 and "[parquet]" in outcome.err


def test_labels_come_back_whole(whodoes_command, write_lines, tmp_path):
    boxes = [{"label": name, "box": [1.125, 2.0, 30.0, 40.0]} for name in ("person", "=cup", "dog")]
    links = [
        {"person": 0, "verb": "'hold ", "object": 1},
        {"person": 0, "verb": "3", "object": None},
    ]
    labels = write_lines("l.jsonl", [{"image": "a.jpg", "boxes": boxes, "interactions": links}])
    for source, out in ((labels, "l.parquet"), ("l.parquet", "back.jsonl"), (labels, "same.jsonl")):
        assert whodoes_command("convert", source, out).status == 0
    assert (tmp_path / "back.jsonl").read_text() == (tmp_path / "same.jsonl").read_text()
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "l.parquet").read_bytes()[:-9])
    assert "cut.parquet: not Parquet" in whodoes_command("evaluate", labels, "cut.parquet").err


def test_events_and_tracks_are_read_back(
    whodoes_command, write_video, write_lines, actor, tmp_path
):
    write_video("a.mp4", [actor(20 + at) for at in range(5)])
    labels = write_lines(
        "l.jsonl", [{"name": "a", "video": "a.mp4", "boxes": [[20, 88, 225, 320]] * 5}]
    )
    scores = set()
    for kind in ("jsonl", "csv", "parquet"):
        whodoes_command("events", "a.mp4", *FAST, "--out", f"e.{kind}", "--tracks", f"t.{kind}")
        zone = "--zone", "all=0,0 480,0 480,320 0,320"
        whodoes_command("report", f"e.{kind}", f"t.{kind}", *zone, "--out", f"{kind}.jsonl")
        whodoes_command("track", labels, "--out", f"s.{kind}")
        scores.add(
            whodoes_command("evaluate", labels, f"s.{kind}", "--json", "--out", f"c.{kind}").out
        )
    (kept,) = {(tmp_path / f"{kind}.jsonl").read_text() for kind in ("jsonl", "csv", "parquet")}
    assert '"zone": "all"' in kept and len(scores) == 1 and "auc" in scores.pop()
