"""Records on their way out: as JSON Lines, CSV, or a table for a terminal."""

import csv
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from whodoes.datasets.tables import needs_quote
from whodoes.errors import UsageError

Record: TypeAlias = dict[str, Any]
Write: TypeAlias = Callable[[Record], None]

PATH_KEYS = ("image", "video")


@dataclass(frozen=True)
class Layout:
    """How one kind of record becomes rows of a CSV file, and lines of a table."""

    columns: Sequence[str]
    rows: Callable[[Record], Iterable[Record]]
    heading: str
    lines: Callable[[Record], Iterable[str]]


def check_new_file(path: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that must not be written."""
    if path.is_dir():
        raise UsageError(f"{path}: it is a folder. Name a file.")
    if path.exists():
        if any(given.exists() and given.samefile(path) for given in inputs):
            raise UsageError(f"{path}: it is also an input. Write to another file.")
        if not overwrite:
            raise UsageError(f"{path}: it exists. Add --overwrite to replace it.")


def check_results_file(path: Path | None, overwrite: bool, inputs: Iterable[Path]) -> None:
    if path is not None:
        if path.suffix.lower() not in (".jsonl", ".csv"):
            raise UsageError(f"{path}: unknown format. End the name in .jsonl or .csv.")
        check_new_file(path, overwrite, inputs)


def relative(path: str, folder: Path) -> str:
    """Links among the folders are resolved, since `..` does not lead back through a link."""
    if Path(path).absolute().is_relative_to(folder) and ".." not in Path(path).parts:
        return Path(path).absolute().relative_to(folder).as_posix()
    real = Path(path).parent.resolve() / Path(path).name
    return (Path(os.path.relpath(real, folder)) if real.drive == folder.drive else real).as_posix()


@contextmanager
def open_results(path: Path | None, layout: Layout) -> Iterator[Write]:
    """Without a path, a terminal gets the table and a pipe gets JSON Lines."""
    folder = (path.parent if path else Path()).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with (
        path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        if path
        else nullcontext(sys.stdout)
    ) as file:
        if path is None and file.isatty():
            put = _table(file, layout)
        elif path is not None and path.suffix.lower() == ".csv":
            put = _csv(file, layout)
        else:
            put = _json_lines(file)

        seen_from_here = lru_cache(1)(lambda name: relative(name, folder))

        def write(record: Record) -> None:
            paths = () if record.get("live") else PATH_KEYS
            put(record | {key: seen_from_here(record[key]) for key in paths if key in record})
            file.flush()

        yield write


def _json_lines(file: TextIO) -> Write:
    return lambda record: print(json.dumps(record), file=file)


def _table(file: TextIO, layout: Layout) -> Write:
    heading = [layout.heading]

    def put(record: Record) -> None:
        print(*heading, *layout.lines(record), sep="\n", file=file)
        heading.clear()

    return put


def _csv(file: TextIO, layout: Layout) -> Write:
    writer = csv.DictWriter(file, layout.columns, extrasaction="ignore")
    writer.writeheader()
    return lambda record: writer.writerows(
        {key: _as_text(key, value) for key, value in row.items()} for row in layout.rows(record)
    )


def _as_text(key: str, value: object) -> object:
    """A spreadsheet must not take a name for a formula. A path stays a path that opens."""
    if isinstance(value, str) and needs_quote(value):
        return f"./{value}" if key in PATH_KEYS else f"'{value}"
    return value


def corner_columns(prefix: str, box: Sequence[object] = (None,) * 4) -> Record:
    return {prefix + name: at for name, at in zip(("x1", "y1", "x2", "y2"), box, strict=True)}
