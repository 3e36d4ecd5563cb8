"""Records on their way out: as JSON Lines, CSV, Parquet, or a table for a terminal."""

import csv
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from whodoes.datasets.parquet import is_parquet, require_pyarrow
from whodoes.datasets.tables import needs_quote
from whodoes.errors import UsageError
from whodoes.outputs.files import GrowingFile
from whodoes.outputs.parquet import growing_path, pack, row_line

Record: TypeAlias = dict[str, Any]
Write: TypeAlias = Callable[[Record], None]
Opener: TypeAlias = Callable[[Path], GrowingFile]

PATH_KEYS = ("image", "video")
RECORD_SUFFIXES = (".jsonl", ".csv", ".parquet")


@dataclass(frozen=True)
class Layout:
    """How one kind of record becomes rows of CSV or Parquet, and lines of a table."""

    columns: Mapping[str, type]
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
        if path.suffix.lower() not in RECORD_SUFFIXES:
            raise UsageError(f"{path}: unknown format. End the name in .parquet, .jsonl or .csv.")
        check_new_file(path, overwrite, inputs)
        if is_parquet(path):
            require_pyarrow()
            check_new_file(growing_path(path), overwrite, ())


def relative(path: str, folder: Path) -> str:
    """Links among the folders are resolved, since `..` does not lead back through a link."""
    if Path(path).absolute().is_relative_to(folder) and ".." not in Path(path).parts:
        return Path(path).absolute().relative_to(folder).as_posix()
    real = Path(path).parent.resolve() / Path(path).name
    return (Path(os.path.relpath(real, folder)) if real.drive == folder.drive else real).as_posix()


@contextmanager
def open_results(
    path: Path | None, layout: Layout, opener: Opener = GrowingFile
) -> Iterator[Write]:
    """Without a path, a terminal gets the table and a pipe gets JSON Lines."""
    folder = (path.parent if path else Path()).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if path is None:
            put = _print(layout)
        else:
            if is_parquet(path):
                require_pyarrow()
            file = opener(growing_path(path))
            if is_parquet(path):
                stack.push(lambda kind, *_: _pack(path, layout, kind))
            put = _append(stack.enter_context(closing(file)), path.suffix.lower(), layout)

        seen_from_here = lru_cache(1)(lambda name: relative(name, folder))

        def write(record: Record) -> None:
            paths = () if record.get("live") else PATH_KEYS
            put(record | {key: seen_from_here(record[key]) for key in paths if key in record})

        yield write


def _pack(path: Path, layout: Layout, ending: type[BaseException] | None) -> None:
    """A disk that is full has no room for it, and the unfinished file can be read as it is."""
    if not (ending and issubclass(ending, OSError)):
        pack(path, layout.columns)


def _print(layout: Layout) -> Write:
    if not sys.stdout.isatty():
        return lambda record: print(json.dumps(record), flush=True)
    heading = [layout.heading]

    def put(record: Record) -> None:
        print(*heading, *layout.lines(record), sep="\n", flush=True)
        heading.clear()

    return put


def _append(file: GrowingFile, suffix: str, layout: Layout) -> Write:
    def text(record: Record) -> str:
        if suffix == ".parquet":
            return "".join(row_line(row, layout.columns) for row in layout.rows(record))
        if suffix == ".csv":
            rows = layout.rows(record)
            return _csv([_as_text(key, row.get(key)) for key in layout.columns] for row in rows)
        return json.dumps(record) + "\n"

    if suffix == ".csv" and not file.extent.size:
        file.write(_csv([layout.columns]))
    return lambda record: file.write(text(record))


def _csv(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def _as_text(key: str, value: object) -> object:
    """A spreadsheet must not take a name for a formula. A path stays a path that opens."""
    if isinstance(value, str) and needs_quote(value):
        return f"./{value}" if key in PATH_KEYS else f"'{value}"
    return value


def corner_columns(prefix: str, box: Sequence[object] = (float,) * 4) -> Record:
    """Without a box, the columns' types."""
    return {prefix + name: at for name, at in zip(("x1", "y1", "x2", "y2"), box, strict=True)}
