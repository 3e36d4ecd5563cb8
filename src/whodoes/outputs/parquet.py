"""Parquet files. One is unreadable until it is closed, so its rows first grow as JSON Lines."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from whodoes.datasets.parquet import is_parquet, parquet_rows
from whodoes.outputs.files import whole

_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}
BATCH_ROWS, GROUP_BATCHES = 2000, 25


def growing_path(path: Path) -> Path:
    """The file that a running job adds the records of `path` to."""
    return path.with_name(f"{path.name}.unfinished.jsonl") if is_parquet(path) else path


def row_line(row: Mapping[str, Any], columns: Mapping[str, type]) -> str:
    """As `unpack` writes it again, to the byte."""

    def cell(kind: type, value: Any) -> Any:
        return value.encode(errors="backslashreplace").decode() if kind is str else kind(value)

    known = ((name, kind) for name, kind in columns.items() if row.get(name) is not None)
    return json.dumps({name: cell(kind, row[name]) for name, kind in known}) + "\n"


def pack(path: Path, columns: Mapping[str, type]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema({name: _TYPES[kind] for name, kind in columns.items()})

    def batches() -> Iterator[Any]:
        with growing_path(path).open(encoding="utf-8") as lines:
            while rows := list(map(json.loads, islice(lines, BATCH_ROWS))):
                yield pyarrow.RecordBatch.from_pylist(rows, schema)

    coming = batches()
    with (
        whole(path) as draft,
        draft.open("wb") as file,
        pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        while group := list(islice(coming, GROUP_BATCHES)):
            writer.write_table(pyarrow.Table.from_batches(group))
    growing_path(path).unlink()


def unpack(path: Path) -> None:
    """So that more rows can be added."""
    with whole(growing_path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as lines:
        lines.writelines(json.dumps(row, default=str) + "\n" for row in parquet_rows(path))
