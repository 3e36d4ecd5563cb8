"""The labelled scenes that a model is trained on."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from whodoes.datasets.lines import read_lines
from whodoes.datasets.scenes import only_scenes, read_scenes
from whodoes.detect.proposals import Proposals
from whodoes.errors import InputError
from whodoes.runtime.store import DATA
from whodoes.scene import Interaction, Scene
from whodoes.vocabulary import PERSON, VERBS, object_index

MODEL_LABELS = DATA / "coco-model-labels.jsonl"


@dataclass(frozen=True)
class Labelled:
    """`photo` is None when only the boxes exist."""

    scene: Scene
    photo: Path | None
    model_labelled: bool = False

    @cached_property
    def truth(self) -> Proposals:
        boxes = self.scene.boxes
        labels = np.array([object_index(box.label) for box in boxes], np.int64)
        labels[[link.person.index for link in self.scene.interactions]] = PERSON
        corners = np.array([box.box for box in boxes], np.float32).reshape(-1, 4)
        return Proposals(corners, labels, np.ones(len(boxes), np.float32))

    @cached_property
    def actors(self) -> list[int]:
        """The people whose actions are labelled."""
        return [int(index) for index in self.truth.people if not self.scene.boxes[index].unlabelled]

    @cached_property
    def used(self) -> set[int]:
        """The boxes that are the object of an interaction."""
        return {link.object.index for link in self.scene.interactions if link.object}

    def held_out(self, share: float) -> bool:
        """Fixed by the photo's name, so a photo stays on its side as a data set grows."""
        if self.photo is None or self.model_labelled:
            return False
        return zlib.crc32(self.photo.name.encode()) % 100 < share * 100


@dataclass(frozen=True)
class Corpus:
    scenes: list[Labelled]
    verbs: tuple[str, ...]
    sources: list[str]


class _Overlay(BaseModel):
    """For each labelled person's box index, each verb's object."""

    image: str
    people: dict[int, dict[str, int | None]]


def read_corpus(path: Path) -> Corpus:
    """A labels file, or a folder with the `vcoco` and `coco` sets that the shipped models use."""
    if not path.is_dir():
        scenes = _read_file(path, photos=True)
        verbs = sorted({link.verb for one in scenes for link in one.scene.interactions})
        if not verbs:
            raise InputError(path, "it has no interactions. Give a labels file.")
        return Corpus(scenes, tuple(verbs), [f"{path.name}: {len(scenes)} photos"])
    photos = _read_file(path / "vcoco/train.jsonl", photos=True)
    boxes_only = _read_file(path / "vcoco/train-boxes-only.jsonl", photos=False)
    overlays = {overlay.image: overlay for overlay in read_lines(MODEL_LABELS, _Overlay)}
    extra = [
        Labelled(_overlaid(one.scene, overlays[one.photo.name]), one.photo, model_labelled=True)
        for one in _read_file(path / "coco/boxes-and-captions.jsonl", photos=True)
        if one.photo and one.photo.name in overlays
    ]
    sources = [
        f"V-COCO trainval: {len(photos)} photos, and the boxes alone of {len(boxes_only)} more",
        f"COCO val2017: {len(extra)} photos, with COCO's boxes and model-labelled interactions",
    ]
    return Corpus(photos + boxes_only + extra, VERBS, sources)


def _read_file(path: Path, photos: bool) -> list[Labelled]:
    scenes = only_scenes(read_scenes(path))
    for scene in scenes:
        if not scene.width or not scene.height:
            raise InputError(path, f'{scene.image} has no "width" and "height". Add them.')
        if photos and not (scene.image and scene.image.is_file()):
            raise InputError(
                path, f"{scene.image} does not exist. Paths are relative to this file."
            )
    labelled = (Labelled(scene, scene.image if photos else None) for scene in scenes)
    return [one for one in labelled if one.actors]


def _overlaid(scene: Scene, overlay: _Overlay) -> Scene:
    boxes = tuple(
        replace(box, unlabelled=box.label == "person" and box.index not in overlay.people)
        for box in scene.boxes
    )
    links = tuple(
        Interaction(boxes[person], verb, None if thing is None else boxes[thing])
        for person, actions in overlay.people.items()
        for verb, thing in actions.items()
    )
    return replace(scene, boxes=boxes, interactions=links)
