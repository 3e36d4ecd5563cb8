"""CSV files as spreadsheets save them, and Parquet files, checked row by row."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from whodoes.datasets.lines import bounded_lines, read_lines, text_file
from whodoes.datasets.parquet import is_parquet, parquet_rows
from whodoes.errors import InputError, first_problem

Row = TypeVar("Row", bound=BaseModel)
# A row's place, its filled cells and their delimiter.
_Cells: TypeAlias = tuple[str, dict[str, str], str | None]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A title may stand above the header.
HEADER_WITHIN = 20


def read_records(path: Path, schema: type[Row], header: Collection[str]) -> Iterator[Row]:
    """From a table or from JSON Lines, by the suffix."""
    if path.suffix.lower() == ".csv" or is_parquet(path):
        return read_table(path, schema, header)
    return read_lines(path, schema)


def with_box(row: Any) -> Any:
    """A table has a box as four columns."""
    if isinstance(row, dict) and "x1" in row:
        return row | {"box": [decimal_point(row.get(key)) for key in ("x1", "y1", "x2", "y2")]}
    return row


def read_table(path: Path, schema: type[Row], header: Collection[str]) -> Iterator[Row]:
    return (row for _, row in placed_rows(path, schema, header))


def placed_rows(
    path: Path, schema: type[Row], header: Collection[str]
) -> Iterator[tuple[str, Row]]:
    """The header is the first row that has all of those names. An empty cell is left out.

    The schema's validators get the delimiter as their context.
    """
    rows = _parquet_cells(path) if is_parquet(path) else _csv_cells(path, header)
    for place, row, delimiter in rows:
        try:
            yield place, schema.model_validate(row, context=delimiter)
        except ValidationError as error:
            raise InputError(place, f"{first_problem(error)}. See docs/formats.md.") from None


def _parquet_cells(path: Path) -> Iterator[_Cells]:
    for number, row in enumerate(parquet_rows(path), 1):
        cells = {name: str(value) for name, value in row.items() if value == value and value != ""}
        yield f"{path}, row {number}", cells, None


def _csv_cells(path: Path, header: Collection[str]) -> Iterator[_Cells]:
    with text_file(path) as file:
        try:
            delimiter, skipped, names = _find_header(
                path, islice(bounded_lines(path, file), HEADER_WITHIN), header
            )
            file.seek(0)
            lines = islice(bounded_lines(path, file), skipped, None)
            reader = csv.reader(lines, delimiter=delimiter, strict=True)
            for cells in reader:
                line = f"{path}, line {reader.line_num + skipped}"
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise InputError(line, "it has more cells than the header. Quote its commas.")
                if row := _filled(line, names, cells):
                    yield line, row, delimiter
        except csv.Error as error:
            raise InputError(path, f"not CSV ({error}). Check its quotes.") from None


def _find_header(
    path: Path, lines: Iterator[str], wanted: Collection[str]
) -> tuple[str, int, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter))
            if set(wanted) <= set(
                names := [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            ):
                return delimiter, number, names
    raise InputError(path, f"no header names {', '.join(wanted)}. See docs/formats.md.")


def _filled(line: str, names: list[str], cells: list[str]) -> dict[str, str]:
    row: dict[str, str] = {}
    for name, value in zip(names, map(_value, cells), strict=False):
        if value and row.setdefault(name, value) != value and name:
            raise InputError(line, f"two columns are named {name}, and they differ. Rename one.")
    return row


def _value(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and needs_quote(cell) else cell


def needs_quote(text: str) -> bool:
    """Whether it is a formula to a spreadsheet, or would be read back as a quoted one."""
    return text.lstrip("' ").startswith(FORMULA_STARTS)


def decimal_point(value: object) -> object:
    """For a field that holds a number, which much of the world writes with a comma."""
    return (
        value.replace(",", ".")
        if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", value)
        else value
    )
