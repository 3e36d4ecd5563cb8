"""CSV files as spreadsheets save them, checked row by row."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from whodoes.datasets.lines import text_file
from whodoes.errors import InputError, first_problem

Row = TypeVar("Row", bound=BaseModel)

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A title may stand above the header.
HEADER_WITHIN = 20


def read_table(path: Path, schema: type[Row], header: Collection[str]) -> Iterator[Row]:
    return (row for _, row in placed_rows(path, schema, header))


def placed_rows(
    path: Path, schema: type[Row], header: Collection[str]
) -> Iterator[tuple[str, Row]]:
    """The header is the first row that has all of those names. An empty cell is left out.

    The schema's validators get the delimiter as their context.
    """
    with text_file(path) as file:
        try:
            delimiter, skipped, names = _find_header(
                path, list(islice(file, HEADER_WITHIN)), header
            )
            file.seek(0)
            reader = csv.reader(islice(file, skipped, None), delimiter=delimiter, strict=True)
            for cells in reader:
                line = f"{path}, line {reader.line_num + skipped}"
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise InputError(line, "it has more cells than the header. Quote its commas.")
                row = {name: _value(cell) for name, cell in zip(names, cells, strict=False)}
                if row := {name: value for name, value in row.items() if value}:
                    yield line, schema.model_validate(row, context=delimiter)
        except ValidationError as error:
            raise InputError(line, f"{first_problem(error)}. See docs/formats.md.") from None
        except csv.Error as error:
            raise InputError(path, f"not CSV ({error}). Check its quotes.") from None


def _find_header(
    path: Path, lines: list[str], wanted: Collection[str]
) -> tuple[str, int, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter))
            if set(wanted) <= set(
                names := [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
            ):
                return delimiter, number, names
    raise InputError(path, f"no header names {', '.join(wanted)}. See docs/formats.md.")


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
