"""HICO-DET's files: `anno_bbox.mat`, `instances_*.json`, and the photos' labels in `anno.mat`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, model_validator

from whodoes import hico
from whodoes.datasets.documents import checked, placed_entries
from whodoes.datasets.lines import check_size
from whodoes.datasets.matlab import read_variable
from whodoes.datasets.photos.collection import Labels, Placed, from_one_based, placed_scene
from whodoes.datasets.photos.finding import PhotoFinder, around
from whodoes.datasets.scenes import FileName, FourNumbers, Many, Side
from whodoes.errors import InputError
from whodoes.hico import HicoClass
from whodoes.scene import Scene

FOLDERS = ("", "annotations", "hico_20160224_det", "hico_20160224_det/annotations")
# The later ones are preferred: they have the photos' sizes, and then are quicker to read.
FILES = (
    {"train": "trainval_hico.json", "test": "test_hico.json"},
    {"train": "anno_bbox.mat", "test": "anno_bbox.mat"},
    {"train": "instances_train2015.json", "test": "instances_test2015.json"},
)
PHOTO_LABELS = "anno.mat"
POSITIVE, UNSURE = 1, 0

_VERBS_OF = defaultdict[str, set[str]](set)
for _class in hico.ALL:
    _VERBS_OF[_class.object].add(_class.verb)

# For each photo's name, what its labels say of each class that was looked for.
_Marks = Mapping[str, Mapping[HicoClass, int]]
_Pair = tuple[FourNumbers, FourNumbers, HicoClass]
_Item = TypeVar("_Item")


def _listed(value: Any) -> Any:
    """MATLAB does not tell a list of one from its item."""
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    return [value] if isinstance(value, dict | str) else value


def _rows_of_two(value: Any) -> Any:
    return np.reshape(value, (-1, 2)).tolist()


_Several = Annotated[Many[_Item], BeforeValidator(_listed)]


class _MatlabBox(BaseModel):
    x1: float
    y1: float
    x2: float
    y2: float

    def corners(self) -> FourNumbers:
        return self.x1, self.y1, self.x2, self.y2


class _MatlabClass(BaseModel):
    id: int = Field(ge=1, le=len(hico.ALL))
    invis: bool = False
    bboxhuman: _Several[_MatlabBox]
    bboxobject: _Several[_MatlabBox]
    connection: Annotated[Many[tuple[PositiveInt, PositiveInt]], BeforeValidator(_rows_of_two)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for person, thing in () if self.invis else self.connection:
            if person > len(self.bboxhuman) or thing > len(self.bboxobject):
                raise ValueError(f"connection {[person, thing]} names a box that is not there")
        return self

    def pairs(self) -> Iterator[_Pair]:
        for person, thing in () if self.invis else self.connection:
            boxes = self.bboxhuman[person - 1].corners(), self.bboxobject[thing - 1].corners()
            yield *boxes, hico.ALL[self.id - 1]


class _MatlabSize(BaseModel):
    width: Side
    height: Side


class _MatlabPhoto(BaseModel):
    filename: FileName
    size: _MatlabSize | None = None
    hoi: _Several[_MatlabClass]


class _Pairs(BaseModel):
    boxes_h: Many[FourNumbers]
    boxes_o: Many[FourNumbers]
    hoi: Many[Annotated[int, Field(ge=0, lt=len(hico.ALL))]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.boxes_h) == len(self.boxes_o) == len(self.hoi):
            raise ValueError("boxes_h, boxes_o and hoi differ in length")
        return self


class _Instances(BaseModel):
    filenames: Many[FileName]
    size: Many[tuple[Side, Side]]
    annotation: list[Any]
    correspondence: Many[tuple[int, int, int]] = []
    objects: Many[str] = []
    verbs: Many[str] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.filenames) == len(self.size) == len(self.annotation):
            raise ValueError("filenames, size and annotation differ in length")
        objects, verbs = dict(enumerate(self.objects)), dict(enumerate(self.verbs))
        for number, thing, verb in self.correspondence:
            named = verbs.get(verb), objects.get(thing, "").replace("_", " ")
            if hico.ALL[number : number + 1] != (named,):
                raise ValueError(f"its class {number} is not HICO-DET's")
        return self


def split_files(path: Path) -> dict[str, Path]:
    if not path.is_dir():
        return dict.fromkeys(FILES[0], path)
    return {
        split: path / inner / name
        for names in FILES
        for inner in FOLDERS
        for split, name in names.items()
        if (path / inner / name).is_file()
    }


def read_instances(path: Path, document: object) -> Labels:
    whole, find = checked(_Instances, document, path), PhotoFinder(path)
    entries = placed_entries(path, whole.annotation, _Pairs, "photo")
    scenes = (
        _scene(
            place,
            find(name),
            {"width": width, "height": height},
            zip(one.boxes_h, one.boxes_o, (hico.ALL[number] for number in one.hoi), strict=True),
        )
        for (place, one), name, (width, height) in zip(
            entries, whole.filenames, whole.size, strict=True
        )
    )
    return _with_photo_labels(path, Labels.of(scenes), {})


def read_matlab(path: Path, split: str) -> Labels:
    entries = _variable(path, f"bbox_{split}")
    find, scenes, marks = PhotoFinder(path), [], {}
    for place, photo in placed_entries(path, _listed(entries), _MatlabPhoto, f"{split} photo"):
        pairs = (pair for one in photo.hoi for pair in one.pairs())
        size = photo.size.model_dump() if photo.size else {}
        scenes.append(_scene(place, find(photo.filename), size, pairs))
        marks[photo.filename] = {hico.ALL[one.id - 1]: POSITIVE for one in photo.hoi}
    return _with_photo_labels(path, Labels.of(scenes), marks)


def recognised(path: Path, labels: Labels, lists_verbs: bool) -> Labels:
    """A PPDM file may hold anybody's photos. It is HICO-DET's if its own name or theirs say so.

    One that `lists_verbs` says itself which were checked.
    """
    named = path.name in FILES[0].values() or all(
        photo.name.startswith("HICO_") for photo in labels.photos
    )
    links = (link for scene in labels.scenes for link in scene.interactions)
    if named and set(labels.verbs) <= set(hico.VERBS) and all(one.score is None for one in links):
        marked = _with_photo_labels(path, labels, {})
        return replace(marked, scenes=labels.scenes) if lists_verbs else marked
    return labels


def _scene(place: str, image: Path, size: dict[str, int], pairs: Iterable[_Pair]) -> Placed:
    index: dict[tuple[str, FourNumbers], int] = {}
    links = [
        {
            "person": index.setdefault(("person", person), len(index)),
            "verb": kind.verb,
            "object": index.setdefault((kind.object, thing), len(index)),
        }
        for person, thing, kind in pairs
    ]
    boxes = [{"label": label, "box": from_one_based(box)} for label, box in index]
    return placed_scene(place, image, size | {"boxes": boxes, "interactions": links})


def _with_photo_labels(path: Path, labels: Labels, own: _Marks) -> Labels:
    """Adds which verbs were checked in each photo, and which objects it is known to show."""
    marks = _read_marks(path, [photo.name for photo in labels.photos]) or own
    each = [marks.get(photo.name, {}) for photo in labels.photos]
    known = [
        frozenset(kind.object for kind, mark in found.items() if mark == POSITIVE) for found in each
    ]
    scenes = [
        replace(scene, verbs=_checked_verbs(scene, found))
        for scene, found in zip(labels.scenes, each, strict=True)
    ]
    return replace(
        labels,
        scenes=scenes,
        verbs=hico.VERBS,
        protocol="hico-det",
        known_objects=known if marks else None,
    )


def _checked_verbs(scene: Scene, marks: Mapping[HicoClass, int]) -> tuple[str, ...]:
    """The verbs of the photo's objects, less those that are unsure, or done but not boxed."""
    done = {link.verb for link in scene.interactions}
    objects = {link.object.label for link in scene.interactions if link.object}
    asked = {verb for thing in objects for verb in _VERBS_OF.get(thing, ())}
    doubtful = {kind.verb for kind, mark in marks.items() if mark in (POSITIVE, UNSURE)}
    return tuple(sorted(done | (asked - doubtful)))


def _read_marks(path: Path, names: Sequence[str]) -> _Marks:
    files = (root / inner / PHOTO_LABELS for root in around(path)[:2] for inner in FOLDERS)
    if (file := next(filter(Path.is_file, files), None)) is None:
        return {}
    wanted = set(names)
    for split in ("test", "train"):
        listed = checked(Many[str], _listed(_variable(file, f"list_{split}", default=[])), file)
        if wanted <= set(listed):
            table = _variable(file, f"anno_{split}")
            if not isinstance(table, np.ndarray) or table.shape != (len(hico.ALL), len(listed)):
                raise InputError(file, f"anno_{split} is not 600 classes by photos. Copy it again.")
            marks: dict[str, dict[HicoClass, int]] = {name: {} for name in listed}
            for kind, photo in np.argwhere((table == POSITIVE) | (table == UNSURE)).tolist():
                marks[listed[photo]][hico.ALL[kind]] = int(table[kind, photo])
            return marks
    return {}


def _variable(path: Path, name: str, default: object = None) -> Any:
    check_size(path)
    if (found := read_variable(path, name)) is None and default is None:
        raise InputError(path, f"it has no {name}. Give HICO-DET's anno_bbox.mat, or its folder.")
    return default if found is None else found
