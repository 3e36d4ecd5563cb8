"""A CSV file with a row for each pair. A row without a verb holds a box alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidationInfo,
    model_validator,
)
from pydantic_core import from_json

from whodoes.datasets.lines import beside
from whodoes.datasets.photos.collection import Placed, placed_scene
from whodoes.datasets.scenes import Box, Chance, FileName, Name, Side
from whodoes.datasets.tables import decimal_point, placed_rows
from whodoes.errors import InputError
from whodoes.media.photo import SUFFIXES

CORNERS = ("x1", "y1", "x2", "y2")
HEADER = ("image", "verb", *(f"person_{corner}" for corner in CORNERS))
_ABOUT_THE_PHOTO = ("width", "height", "verbs", "error")
_COMMA = BeforeValidator(decimal_point)


def _verb_list(cell: str) -> object:
    return from_json(cell) if cell.startswith("[") else re.split("[,;|]", cell)


def _pixels(column: str, cell: str, thousands: str) -> float:
    """`thousands` are the marks that might group digits there, and so cannot be trusted."""
    if (groups := re.fullmatch(r"[1-9]\d{0,2}(\D)\d{3}", cell)) and groups[1] in thousands:
        raise ValueError(f"{column} is {cell}, which reads two ways. Leave out thousands marks")
    try:
        return float(str(decimal_point(cell)))
    except ValueError:
        raise ValueError(f"{column} is {cell!r}. Give a plain number of pixels") from None


class _Thing(NamedTuple):
    """Rows share a box if all of this is the same. `number` tells apart boxes that coincide."""

    label: str
    box: Box
    number: str | None


class _Row(BaseModel):
    image: FileName
    width: Side | None = None
    height: Side | None = None
    verbs: Annotated[tuple[Name, ...], BeforeValidator(_verb_list)] | None = None
    error: str | None = None
    verb: Name | None = None
    score: Annotated[FiniteFloat, _COMMA] | None = None
    person: str | None = None
    person_label: Name = "person"
    person_box: Box | None = None
    person_score: Annotated[Chance, _COMMA] | None = None
    person_unlabelled: bool = Field(
        False, validation_alias=AliasChoices("person_unlabelled", "unlabelled")
    )
    object: str | None = None
    object_label: Name | None = None
    object_box: Box | None = None
    object_score: Annotated[Chance, _COMMA] | None = None
    object_unlabelled: bool = False

    @model_validator(mode="before")
    @classmethod
    def _gather_numbers(cls, row: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        for name in row.keys() & {"width", "height"}:
            row[name] = _pixels(name, row[name], thousands=",.")
        for role in ("person", "object"):
            names = [f"{role}_{corner}" for corner in CORNERS]
            empty = [name for name in names if name not in row]
            if not empty:
                marks = "," if info.context == "," else ""
                row[f"{role}_box"] = [_pixels(name, row.pop(name), marks) for name in names]
            elif empty != names:
                raise ValueError(f"{empty[0]} is empty. Give all four corners")
        if "object_box" not in row and (stray := [name for name in row if name.endswith("x1")]):
            raise ValueError(f"{stray[0]} is no known column. Name it object_x1, and so on")
        if "object_label" not in row and not row.get("object", "0").isdigit():
            row["object_label"] = row.pop("object")
        return row

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set == {"image"} and Path(self.image).suffix.lower() not in SUFFIXES:
            raise ValueError(f"{self.image!r} is not a photo's name. Remove the row")
        if self.verb and not self.person_box:
            raise ValueError(f"{self.verb!r} has no person. Fill in person_x1 to person_y2")
        if self.object_box and not self.object_label:
            raise ValueError("object_label is empty. Say what the object is")
        if self.object_label and not self.object_box:
            raise ValueError(
                f"{self.object_label!r} has no box. Fill in object_x1 to object_y2, or, "
                "if it is not seen, leave its label empty"
            )
        if self.person_box and self.object_box and not self.verb:
            raise ValueError("verb is empty. Say what the person does with the object")
        return self

    def things(self) -> Iterator[tuple[str, _Thing, dict[str, Any]]]:
        for role in ("person", "object"):
            if box := getattr(self, f"{role}_box"):
                more = {key: getattr(self, f"{role}_{key}") for key in ("score", "unlabelled")}
                yield role, _Thing(getattr(self, f"{role}_label"), box, getattr(self, role)), more


def read_pair_table(path: Path) -> Iterator[Placed]:
    """A photo's rows need not be together. Its place is that of its first row."""
    photos = defaultdict[Path, list[tuple[str, _Row]]](list)
    for place, row in placed_rows(path, _Row, HEADER):
        photos[beside(path, row.image)].append((place, row))
    for image, rows in photos.items():
        record = _about_the_photo(rows)
        if "error" not in record:
            record |= _boxes_and_links([row for _, row in rows])
        yield placed_scene(rows[0][0], image, record)


def _about_the_photo(rows: list[tuple[str, _Row]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for place, row in rows:
        for key in _ABOUT_THE_PHOTO:
            if (value := getattr(row, key)) is not None and record.setdefault(key, value) != value:
                raise InputError(place, f"{key} differs in an earlier row of this photo. Keep one.")
    return record


def _boxes_and_links(rows: list[_Row]) -> dict[str, Any]:
    things = [thing for row in rows for _, thing, _ in row.things()]
    # A row that was added without numbers shares the boxes of those that have them.
    numbered = {thing._replace(number=None): thing for thing in things if thing.number}
    things = list(dict.fromkeys(numbered.get(thing, thing) for thing in things))
    # The shorter of two numbers is the smaller.
    things.sort(key=lambda thing: (not thing.number, len(thing.number or ""), thing.number or ""))
    index = {thing: at for at, thing in enumerate(things)}
    boxes = [{"label": thing.label, "box": thing.box} for thing in things]
    links = []
    for row in rows:
        link: dict[str, Any] = {"verb": row.verb, "score": row.score}
        for role, thing, more in row.things():
            link[role] = at = index[numbered.get(thing, thing)]
            boxes[at] |= {key: one for key, one in more.items() if not boxes[at].get(key)}
        if row.verb:
            links.append(link)
    return {"boxes": boxes, "interactions": links}
