"""V-COCO's files: each action's people and roles, as ids of COCO's boxes."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from whodoes.datasets.documents import placed_entries, read_json
from whodoes.datasets.photos import coco
from whodoes.datasets.photos.collection import Labels, placed_scene, tidy
from whodoes.datasets.photos.finding import PhotoFinder, around
from whodoes.datasets.scenes import Many, Name
from whodoes.errors import InputError
from whodoes.vcoco import verb_of
from whodoes.vocabulary import is_person

SPLITS = ("train", "val", "trainval", "test")
LABEL_FOLDERS = ("", "vcoco", "data/vcoco", "data", "annotations", "v-coco/data/vcoco")
BOX_FOLDERS = ("", "data", "annotations", "coco/annotations")
BOX_FILE = "instances_vcoco_all_2014.json"

# For each annotated person's id: their verbs, each with its object's id, or 0.
_People = dict[int, list[tuple[str, int]]]


class _Action(BaseModel):
    action_name: Name
    role_name: Many[str] = Field(min_length=1)
    image_id: Many[int]
    ann_id: Many[int]
    label: Many[int]
    role_object_id: Many[int]

    @model_validator(mode="after")
    def _check(self) -> Self:
        lengths = len(self.image_id), len(self.ann_id), len(self.label)
        if set(lengths) != {len(self.role_object_id) / len(self.role_name)}:
            raise ValueError("its lists of ids, labels and roles are not of matching lengths")
        return self

    def verbs(self) -> list[str]:
        return [verb_of(self.action_name, role) for role in self.role_name[1:] or [""]]

    def objects(self, row: int) -> list[int]:
        """The list holds all agents, then all fillers of each role in turn."""
        return self.role_object_id[row :: len(self.label)][1:] or [0]


def split_files(folder: Path) -> dict[str, Path]:
    """The official files come before QPIC's."""
    return {
        split: file
        for pattern in ("{}_vcoco.json", "vcoco_{}.json")
        for inner in LABEL_FOLDERS
        for split in SPLITS
        if (file := folder / inner / pattern.format(split)).is_file()
    }


def read_vcoco(path: Path, document: object) -> Labels:
    actions = [action for _, action in placed_entries(path, document, _Action, "action")]
    people = defaultdict[int, _People](dict)
    for action in actions:
        for row, (image, person) in enumerate(zip(action.image_id, action.ann_id, strict=True)):
            deeds = people[image].setdefault(person, [])
            if action.label[row] == 1:
                deeds += zip(action.verbs(), action.objects(row), strict=True)
    photos, find, ids = _coco_photos(path, set(people)), PhotoFinder(path), sorted(people)
    places = (f"{path}, image {image}" for image in ids)
    labels = Labels.of(
        placed_scene(
            place, find(photos[image].image.file_name), _record(place, photos[image], people[image])
        )
        for place, image in zip(places, ids, strict=True)
    )
    verbs = tuple(verb for action in actions for verb in action.verbs())
    return replace(labels, verbs=verbs, protocol="vcoco", ids=ids)


def _coco_photos(path: Path, wanted: set[int]) -> dict[int | str, coco.CocoPhoto]:
    """From V-COCO's extract of COCO, or from COCO 2014 itself."""
    parts = ("val", "train") if "test" in path.stem else ("train", "val")
    names = BOX_FILE, *(f"instances_{part}2014.json" for part in parts)
    files = (
        root / inner / name for name in names for root in around(path) for inner in BOX_FOLDERS
    )
    photos: dict[int | str, coco.CocoPhoto] = {}
    for file in dict.fromkeys(filter(Path.is_file, files)):
        photos |= coco.read_photos(file, read_json(file))
        if wanted <= set(photos):
            return photos
    raise InputError(
        path,
        f"COCO's boxes of image {min(wanted - set(photos), default=0)} are not found. "
        f"Put {BOX_FILE} or COCO's annotations folder of 2014 beside it.",
    )


def _record(place: str, photo: coco.CocoPhoto, people: _People) -> dict[str, Any]:
    size = photo.image.width, photo.image.height
    if not (size[0] and size[1]):
        raise InputError(photo.place, 'it has no "width" and "height". Add them.')
    boxes, index = list[dict[str, Any]](), {}
    for label, annotation in photo.boxes:
        if corners := _official_box(annotation, size[0], size[1]):
            index[annotation.id] = len(boxes)
            unlabelled = is_person(label) and annotation.id not in people
            boxes.append({"label": label, "box": corners, "unlabelled": unlabelled})
    named = {*people, *(thing for deeds in people.values() for _, thing in deeds if thing)}
    if missing := named - {annotation.id for _, annotation in photo.boxes}:
        raise InputError(place, f"COCO has no box {min(missing)} there. Use COCO 2014's boxes.")
    links = [
        {"person": index[person], "verb": verb, "object": index.get(thing) if thing else None}
        for person, deeds in people.items()
        if person in index
        for verb, thing in deeds
    ]
    return {"width": size[0], "height": size[1], "boxes": boxes, "interactions": links}


def _official_box(annotation: coco.Annotation, width: int, height: int) -> list[float] | None:
    """Cut to the photo. The official scorer drops a box that is then one pixel thin."""
    x1, y1, x2, y2 = annotation.corners()
    x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
    return None if annotation.area == 0 or min(tidy((x2 - x1, y2 - y1))) <= 1 else [x1, y1, x2, y2]
