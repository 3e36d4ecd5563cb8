"""The JSON of PPDM and QPIC, both ways. What it has no place for goes into further keys."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from whodoes import hico, vcoco
from whodoes.datasets.documents import placed_entries
from whodoes.datasets.photos.coco import CATEGORIES
from whodoes.datasets.photos.collection import Labels, from_one_based, placed_scene, tidy
from whodoes.datasets.photos.finding import PhotoFinder
from whodoes.datasets.scenes import FileName, FourNumbers, Many
from whodoes.errors import InputError
from whodoes.vocabulary import is_person

HICO_VERBS = dict(enumerate(hico.VERBS, 1))
VCOCO_VERBS = dict(enumerate(vcoco.VERBS))
NO_OBJECT = -1
_COPIED = ("width", "height", "verbs", "error")


class _Box(BaseModel):
    bbox: FourNumbers
    category_id: int
    label: str | None = None
    exact_box: FourNumbers | None = None
    score: float | None = None
    unlabelled: bool = False

    def corners(self) -> Sequence[float]:
        corners = from_one_based(self.bbox)
        untouched = self.exact_box and _one_based(self.exact_box) == list(self.bbox)
        return self.exact_box if self.exact_box and untouched else corners


class _Link(BaseModel):
    subject_id: int
    object_id: int
    category_id: int
    verb: str | None = None
    score: float | None = None


class _Entry(BaseModel, extra="allow"):
    file_name: FileName
    boxes: Many[_Box] = Field(validation_alias=AliasChoices("annotations", "predictions"))
    links: Many[_Link] = Field(validation_alias=AliasChoices("hoi_annotation", "hoi_prediction"))


def read_ppdm(path: Path, document: object) -> Labels:
    entries, find = list(placed_entries(path, document, _Entry)), PhotoFinder(path)
    # QPIC's V-COCO files count verbs from 0, and keep COCO's pixels.
    is_vcoco = all(Path(entry.file_name).name.startswith("COCO_") for _, entry in entries) and any(
        link.category_id == 0 for _, entry in entries for link in entry.links
    )
    labels = Labels.of(
        placed_scene(place, find(entry.file_name), _record(place, entry, is_vcoco))
        for place, entry in entries
    )
    return replace(labels, verbs=vcoco.VERBS, protocol="vcoco") if is_vcoco else labels


def _record(place: str, entry: _Entry, is_vcoco: bool) -> dict[str, Any]:
    def named(names: Mapping[int, str], number: int, key: str) -> str:
        if number not in names:
            raise InputError(
                place,
                f"category_id {number} is no {key} of this format, whose ids run from {min(names)} "
                f'to {max(names)}. Mend it, or name it in a "{key}" key beside the id.',
            )
        return names[number]

    actors, boxes = {link.subject_id for link in entry.links}, []
    for at, one in enumerate(entry.boxes):
        label = one.label or named(CATEGORIES, one.category_id, "label")
        unlabelled = one.unlabelled or (is_vcoco and is_person(label) and at not in actors)
        corners = one.bbox if is_vcoco else one.corners()
        boxes.append({"label": label, "box": corners, "score": one.score, "unlabelled": unlabelled})
    verbs = VCOCO_VERBS if is_vcoco else HICO_VERBS
    links = [
        {
            "person": link.subject_id,
            "verb": link.verb or named(verbs, link.category_id, "verb"),
            "object": None if link.object_id == NO_OBJECT else link.object_id,
            "score": link.score,
        }
        for link in entry.links
    ]
    extra = {key: value for key, value in (entry.model_extra or {}).items() if key in _COPIED}
    return extra if "error" in extra else extra | {"boxes": boxes, "interactions": links}


class _Numbering:
    """A name that the format lacks gets the next free id, and is written beside it."""

    def __init__(self, names: Mapping[int, str], key: str) -> None:
        self._known = {name: number for number, name in names.items()}
        self._added, self._free, self._key = dict[str, int](), count(max(names) + 1), key

    def __call__(self, name: str) -> dict[str, Any]:
        if name in self._known:
            return {"category_id": self._known[name]}
        if name not in self._added:
            self._added[name] = next(self._free)
        return {"category_id": self._added[name], self._key: name}


def ppdm_entries(records: Sequence[Mapping[str, Any]], path: Path) -> Iterator[dict[str, Any]]:
    """From lines of our format, whose paths are relative to `path`, the file to be."""
    label_keys, verb_keys = _Numbering(CATEGORIES, "label"), _Numbering(HICO_VERBS, "verb")
    find = PhotoFinder(path)
    for record in records:
        boxes = [
            _box_keys(one["box"]) | label_keys(one["label"]) | _kept(one, "score", "unlabelled")
            for one in record.get("boxes", ())
        ]
        links = [
            {
                "subject_id": link["person"],
                "object_id": NO_OBJECT if link["object"] is None else link["object"],
            }
            | verb_keys(link["verb"])
            | _kept(link, "score")
            for link in record.get("interactions", ())
        ]
        # The format's own tools add the folder to a bare name.
        photo, name = path.parent / record["image"], Path(record["image"]).name
        if find(name).resolve() != photo.resolve():
            name = record["image"] if "/" in record["image"] else f"./{name}"
        entry = {"file_name": name, "annotations": boxes, "hoi_annotation": links}
        yield entry | {"verbs": None} | _kept(record, *_COPIED)


def _kept(entry: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: entry[key] for key in keys if key in entry}


def _one_based(box: Sequence[float]) -> list[float]:
    return tidy((box[0] + 1, box[1] + 1, box[2], box[3]))


def _box_keys(box: list[float]) -> dict[str, Any]:
    bbox = _one_based(box)
    return {"bbox": bbox} | ({} if from_one_based(bbox) == box else {"exact_box": box})
