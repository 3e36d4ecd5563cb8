"""COCO's formats: instances, and a detector's list of results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from whodoes.datasets.documents import checked, placed_entries
from whodoes.datasets.photos.collection import Labels, placed_scene, tidy
from whodoes.datasets.photos.finding import PhotoFinder, photo_number
from whodoes.datasets.scenes import Chance, Coordinate, FileName, Many, Name, Side
from whodoes.errors import InputError
from whodoes.scene import Detection, Scene
from whodoes.vocabulary import COCO_IDS, OBJECTS

CATEGORIES = dict(zip(COCO_IDS, OBJECTS, strict=True))

Length = Annotated[Coordinate, Field(ge=0)]


class Annotation(BaseModel):
    id: int | None = None
    image_id: int | str
    category_id: int
    bbox: tuple[Coordinate, Coordinate, Length, Length]
    score: Chance | None = None
    area: float | None = None
    ignore: bool = False

    def corners(self) -> list[float]:
        x, y, width, height = self.bbox
        return tidy((x, y, x + width, y + height))


class _Image(BaseModel):
    id: int | str
    file_name: FileName
    width: Side | None = None
    height: Side | None = None


class _Category(BaseModel):
    id: int
    name: Name


class _Document(BaseModel):
    images: list[Any]
    annotations: list[Any] = []
    categories: Many[_Category] = []


@dataclass(frozen=True)
class CocoPhoto:
    """`boxes` are annotations with their labels, in the file's order."""

    place: str
    image: _Image
    boxes: list[tuple[str, Annotation]]


def read_photos(path: Path, document: object) -> dict[int | str, CocoPhoto]:
    parts = checked(_Document, document, path)
    names: dict[int, str] = {}
    for category in parts.categories:
        if names.setdefault(category.id, category.name) != category.name:
            raise InputError(path, f"two categories have the id {category.id}. Give each its own.")
    boxes = _by_image(path, parts.annotations, names or CATEGORIES)
    photos: dict[int | str, CocoPhoto] = {}
    for place, image in placed_entries(path, parts.images, _Image, "image"):
        photo = CocoPhoto(place, image, boxes.get(key := _key(image.id), []))
        if photos.setdefault(key, photo).image != image:
            raise InputError(place, f"another image has the id {key}. Give each its own.")
    if boxes and not boxes.keys() & photos.keys():
        raise InputError(path, 'no box has the image_id of any of its "images". Check the ids.')
    return photos


def read_instances(path: Path, document: object) -> Labels:
    """Boxes alone: COCO has no interactions."""
    photos, find = read_photos(path, document), PhotoFinder(path)
    labels = Labels.of(
        placed_scene(
            photo.place,
            find(photo.image.file_name),
            photo.image.model_dump() | {"boxes": _entries(photo.boxes)},
        )
        for photo in photos.values()
    )
    ids = [key for key in photos if isinstance(key, int)]
    return replace(labels, ids=ids if len(ids) == len(photos) else None)


def is_results(document: object) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and {"image_id", "bbox"} <= set(first)


def read_results(
    path: Path, document: object, photos: Sequence[Path], ids: Sequence[int | None] | None
) -> Iterator[Scene]:
    """Such a list leaves out the photos where nothing was found, so those have no boxes."""
    boxes, owners = _by_image(path, document, CATEGORIES), dict[int | str, Path]()
    for photo, known in zip(photos, ids or [None] * len(photos), strict=True):
        names = photo.name, photo.stem, photo_number(photo) if known is None else known
        key = next((name for name in names if name is not None and name in boxes), None)
        if key is not None and owners.setdefault(key, photo) != photo:
            raise InputError(
                path,
                f"image_id {key} fits {owners[key]} and {photo}. "
                'Give a COCO file that lists its "images".',
            )
        found = (
            Detection(at, one["label"], tuple(one["box"]), one["score"])
            for at, one in enumerate([] if key is None else _entries(boxes[key]))
        )
        yield Scene(0, 0, tuple(found), image=photo)
    if not owners:
        raise InputError(
            path,
            "no image_id in it is the name of a photo, or the number that ends one. "
            'Give a COCO file that lists its "images".',
        )


def _key(image_id: int | str) -> int | str:
    """Some tools write numbers as text."""
    text = str(image_id)
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else image_id


def _by_image(
    path: Path, annotations: object, names: Mapping[int, str]
) -> dict[int | str, list[tuple[str, Annotation]]]:
    boxes = defaultdict(list)
    for place, one in placed_entries(path, annotations, Annotation, "box"):
        if one.category_id not in names:
            raise InputError(
                place,
                f"category_id {one.category_id} is unknown. "
                'Use COCO\'s own ids, where person is 1, or list it under "categories".',
            )
        if not one.ignore:
            boxes[_key(one.image_id)].append((names[one.category_id], one))
    return dict(boxes)


def _entries(boxes: list[tuple[str, Annotation]]) -> list[dict[str, Any]]:
    return [{"label": label, "box": one.corners(), "score": one.score} for label, one in boxes]
