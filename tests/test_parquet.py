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
