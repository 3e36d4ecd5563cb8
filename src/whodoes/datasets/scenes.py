"""Labels, results and boxes of photos, in the product's own format."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NotRequired, Self, TypeVar
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FiniteFloat,
    GetPydanticSchema,
    PositiveInt,
    StringConstraints,
    model_validator,
)
from pydantic_core import core_schema as core
from typing_extensions import TypedDict

from whodoes.boxes import Corners
from whodoes.datasets.lines import beside, placed_records
from whodoes.scene import Detection, Failure, Interaction, Scene

_Item = TypeVar("_Item")


def _not_corners(box: Corners) -> ValueError:
    return ValueError(f"{list(box)} is not corners [x1, y1, x2, y2]; is it [x, y, w, h]?")


def _ordered(box: Corners) -> Corners:
    if box[2] < box[0] or box[3] < box[1]:
        raise _not_corners(box)
    return box


@lru_cache(4096)
def composed(name: str) -> str:
    return normalize("NFC", name)


Coordinate = Annotated[FiniteFloat, Field(gt=-1e9, lt=1e9)]
FourNumbers = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Box = Annotated[FourNumbers, AfterValidator(_ordered)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Name = Annotated[Text, AfterValidator(composed)]
FileName = Annotated[str, Field(pattern=r"^[^\x00]+$")]
Chance = Annotated[float, Field(ge=0, le=1)]
# It stops at the first bad item: millions of errors would take gigabytes.
Many = Annotated[list[_Item], Field(fail_fast=True)]
# Python would read true and false as 1 and 0, which name boxes. This check calls no Python.
_NO_FLAG = core.union_schema(
    [
        core.int_schema(strict=True, ge=0),
        core.chain_schema(
            [
                core.union_schema([core.float_schema(strict=True), core.str_schema()]),
                core.int_schema(ge=0),
            ]
        ),
    ],
    mode="left_to_right",
    custom_error_type="index",
    custom_error_message="Input should be a whole number, 0 or more",
)
Index = Annotated[int, GetPydanticSchema(lambda *_: _NO_FLAG)]
Side = Annotated[PositiveInt, Field(lt=10**9)]


class BoxRecord(BaseModel):
    label: Name
    box: Box
    score: Chance | None = None
    unlabelled: bool = False


# A results file holds millions of these, so they are dictionaries, checked without Python calls.
class BoxEntry(TypedDict):
    label: Text
    box: FourNumbers
    score: NotRequired[Chance | None]
    unlabelled: NotRequired[bool]


class LinkEntry(TypedDict):
    person: Index
    verb: Text
    object: NotRequired[Index | None]
    score: NotRequired[FiniteFloat | None]


class PhotoRecord(BaseModel):
    """One line of a file. Every other format is turned into this, and so is checked alike."""

    image: FileName
    width: Side | None = None
    height: Side | None = None
    boxes: Many[BoxEntry] | None = None
    interactions: Many[LinkEntry] = []
    verbs: Annotated[tuple[Name, ...], Field(fail_fast=True)] | None = None
    error: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.boxes is None and self.error is None:
            raise ValueError('"boxes" is missing')
        for found in self.boxes or ():
            x1, y1, x2, y2 = found["box"]
            if x2 < x1 or y2 < y1:
                raise _not_corners(found["box"])
        count = len(self.boxes or ())
        for link in self.interactions:
            if link["person"] >= count or (link.get("object") or 0) >= count:
                highest = max(link["person"], link.get("object") or 0)
                raise ValueError(f"{link['verb']!r} names box {highest} of {count}, counted from 0")
        return self

    def scene(self, image: Path) -> Scene | Failure:
        """A size that the record does not give is 0."""
        if self.boxes is None:
            return Failure(image, str(self.error))
        boxes = tuple(
            Detection(
                at,
                composed(one["label"]),
                one["box"],
                one.get("score"),
                bool(one.get("unlabelled")),
            )
            for at, one in enumerate(self.boxes)
        )
        links = tuple(
            Interaction(
                boxes[link["person"]],
                composed(link["verb"]),
                None if (thing := link.get("object")) is None else boxes[thing],
                link.get("score"),
            )
            for link in self.interactions
        )
        return Scene(self.width or 0, self.height or 0, boxes, links, image, self.verbs)


def placed_scenes(path: Path) -> Iterator[tuple[str, Scene | Failure]]:
    for place, record in placed_records(path, PhotoRecord):
        yield place, record.scene(beside(path, record.image))


def read_scenes(path: Path) -> Iterator[Scene | Failure]:
    return (scene for _, scene in placed_scenes(path))


def only_scenes(records: Iterable[Scene | Failure]) -> list[Scene]:
    return [record for record in records if isinstance(record, Scene)]
