"""JSON files that hold one document, checked entry by entry."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from whodoes.datasets.lines import check_size, text_file
from whodoes.errors import InputError, first_problem

Checked = TypeVar("Checked")

_adapter = cache(TypeAdapter)


def read_json(path: Path) -> Any:
    check_size(path)
    with text_file(path) as file:
        text = file.read()
    try:
        return json.loads(text, object_hook=_without_outline)
    except json.JSONDecodeError as error:
        remedy = (
            "If it has a record on each line, end its name in .jsonl"
            if error.msg == "Extra data"
            else "Mend it, or copy it again from its source"
        )
        raise InputError(
            f"{path}, line {error.lineno}",
            f"not JSON ({error.msg.lower()}, column {error.colno}). {remedy}.",
        ) from None
    except (RecursionError, ValueError):
        raise InputError(path, "its JSON is nested too deep, or has a huge number.") from None


def _without_outline(entry: dict[str, Any]) -> dict[str, Any]:
    """COCO's polygons are most of its files."""
    entry.pop("segmentation", None)
    return entry


def checked(schema: type[Checked], value: object, place: object) -> Checked:
    try:
        result: Checked = _adapter(schema).validate_python(value)  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(place, f"{first_problem(error)}. See docs/datasets.md.") from None
    return result


def placed_entries(
    path: Path, entries: object, schema: type[Checked], noun: str = "entry"
) -> Iterator[tuple[str, Checked]]:
    """Each entry of a list, after its file and number."""
    for number, entry in enumerate(checked(list[Any], entries, path), 1):
        place = f"{path}, {noun} {number}"
        yield place, checked(schema, entry, place)
