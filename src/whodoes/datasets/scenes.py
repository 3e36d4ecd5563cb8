"""Labels, results and boxes of photos, in the product's own format."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Self
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from whodoes.boxes import Corners
from whodoes.datasets.lines import beside, read_lines
from whodoes.scene import Detection, Failure, Interaction, Scene


def _ordered(box: Corners) -> Corners:
    if box[2] < box[0] or box[3] < box[1]:
        raise ValueError(f"{list(box)} is not corners [x1, y1, x2, y2]; is it [x, y, w, h]?")
    return box


def _composed(name: str) -> str:
    return normalize("NFC", name)


Box = Annotated[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], AfterValidator(_ordered)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_composed)
]


class BoxRecord(BaseModel):
    label: Name
    box: Box
    score: float | None = Field(None, ge=0, le=1)
    unlabelled: bool = False

    def detection(self, index: int) -> Detection:
        return Detection(index, self.label, self.box, self.score, self.unlabelled)


class _LinkRecord(BaseModel):
    person: NonNegativeInt
    verb: Name
    object: NonNegativeInt | None = None
    score: FiniteFloat | None = None


class _PhotoRecord(BaseModel):
    image: str = Field(pattern=r"^[^\x00]+$")
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    boxes: list[BoxRecord] | None = None
    interactions: list[_LinkRecord] = []
    verbs: tuple[Name, ...] | None = None
    error: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.boxes is None and self.error is None:
            raise ValueError('"boxes" is missing')
        count = len(self.boxes or ())
        for link in self.interactions:
            if (highest := max(link.person, link.object or 0)) >= count:
                raise ValueError(f"{link.verb!r} names box {highest} of {count}, counted from 0")
        return self


def read_scenes(path: Path) -> Iterator[Scene | Failure]:
    """Each line of a file. A size that the line does not give is 0."""
    for record in read_lines(path, _PhotoRecord):
        image = beside(path, record.image)
        if record.boxes is None:
            yield Failure(image, str(record.error))
            continue
        boxes = tuple(box.detection(index) for index, box in enumerate(record.boxes))
        links = tuple(
            Interaction(
                boxes[link.person],
                link.verb,
                None if link.object is None else boxes[link.object],
                link.score,
            )
            for link in record.interactions
        )
        yield Scene(record.width or 0, record.height or 0, boxes, links, image, record.verbs)


def only_scenes(records: Iterable[Scene | Failure]) -> list[Scene]:
    return [record for record in records if isinstance(record, Scene)]
