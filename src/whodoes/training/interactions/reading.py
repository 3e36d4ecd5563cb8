"""From label files to a corpus. Every label is checked before any network runs."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from whodoes import boxes as geometry
from whodoes.datasets.boxes import read_boxes
from whodoes.datasets.labels import read_labels
from whodoes.datasets.lines import read_lines
from whodoes.detect.given import read_given
from whodoes.errors import InputError, UsageError
from whodoes.media.photo import read_photo
from whodoes.runtime.network import usable_cores
from whodoes.runtime.parallel import ordered_map
from whodoes.runtime.store import DATA
from whodoes.scene import Interaction, Scene
from whodoes.training.interactions.corpus import Corpus, Labelled
from whodoes.vocabulary import VERBS, Objects

log = logging.getLogger(__name__)

MODEL_LABELS = DATA / "coco-model-labels.jsonl"
SHIPPED_LABELS = "vcoco/train.jsonl"
# A photo is decoded this small, only to see that it can be.
CHECKING_SIDE = 16


class _Overlay(BaseModel):
    """For each labelled person's box index, each verb's object."""

    image: str
    people: dict[int, dict[str, int | None]]


def read_corpus(path: Path, split: str | None = None, boxes: Path | None = None) -> Corpus:
    """Labels in any format, or the folder that the shipped models are trained on."""
    if (path / SHIPPED_LABELS).is_file():
        if split or boxes:
            raise UsageError(f"{path}: the shipped models' data takes no --split or --boxes.")
        return _shipped_corpus(path)
    labels = read_labels(path, split, training=True)
    given: list[Scene | None] = [None] * len(labels.scenes)
    if boxes:
        given = read_boxes(boxes, labels.photos, split, ids=labels.ids, training=True)
    objects = Objects(sorted({box.label for one in given if one for box in one.boxes}))

    def checked(at: int) -> Labelled | None:
        place = labels.places[at]
        if (scene := _checked(labels.scenes[at], place, labels.protocol != "pairs")) is None:
            log.warning("%s: the photo is turned, unlike its labels. It is left out.", place)
            return None
        if boxes and (own := given[at]) is None:
            raise InputError(place, f"{boxes.name} has no boxes for this photo. Add them.")
        if boxes and own:
            _check_boxes(own, scene, f"{boxes}, for {scene.image}")
            for actor in (link.person for link in scene.interactions if not link.person.is_person):
                if any(box.label == actor.label for box in own.boxes):
                    raise InputError(place, f"a {actor.label!r} acts. Label such boxes person.")
        return Labelled(scene, scene.image, objects, given=given[at])

    usable = list(filter(None, ordered_map(checked, range(len(given)), usable_cores())))
    scenes = [
        one for one in usable if one.actors and (one.scene.interactions or one.scene.verbs != ())
    ]
    if not any(one.scene.interactions for one in scenes):
        raise InputError(path, "it has no confirmed interactions. Give a labels file.")
    if idle := len(usable) - len(scenes):
        log.info("Photos in which nobody's actions were checked are left out: %d.", idle)
    return Corpus(path, scenes, labels.verbs, objects, [f"{path.name}: {len(scenes)} photos"])


def _checked(scene: Scene, place: str, public: bool) -> Scene | None:
    """With the photo's size, if the labels lack it, and without guesses.

    None for the few photos of a `public` data set whose labels ignore their EXIF orientation.
    """
    assert scene.image is not None
    try:
        photo = read_photo(scene.image, CHECKING_SIDE)
    except InputError as error:
        raise InputError(place, str(error)) from None
    if public and (scene.width, scene.height) == (photo.height, photo.width) != (
        photo.width,
        photo.height,
    ):
        return None
    # A scored interaction of a verb that nobody checked is only a model's guess.
    links = tuple(
        link
        for link in scene.interactions
        if link.score is None or scene.verbs is None or link.verb in scene.verbs
    )
    sized = replace(scene, width=photo.width, height=photo.height, interactions=links)
    _check_boxes(scene, sized, place)
    for link in scene.interactions:
        boxes = np.array([one.box for one in (link.person, link.object) if one])
        if link.person == link.object:
            raise InputError(place, f"{link.verb!r} links a box to itself. Give it no object.")
        if not geometry.areas(boxes).all():
            raise InputError(place, f"a box of {link.verb!r} has no area. Draw it again.")
    return sized


def _check_boxes(boxes: Scene, photo: Scene, place: str) -> None:
    try:
        read_given(boxes, photo.width, photo.height, Objects(), 1)
    except InputError as error:
        raise InputError(place, error.problem) from None


def _shipped_corpus(folder: Path) -> Corpus:
    objects = Objects()

    def read(name: str, photos: bool) -> list[Labelled]:
        scenes = read_labels(folder / name).scenes
        labelled = (Labelled(one, one.image if photos else None, objects) for one in scenes)
        return [one for one in labelled if one.actors]

    photos, boxes_only = read(SHIPPED_LABELS, True), read("vcoco/train-boxes-only.jsonl", False)
    overlays = {overlay.image: overlay for overlay in read_lines(MODEL_LABELS, _Overlay)}
    extra = [
        replace(one, scene=_overlaid(one.scene, overlays[one.photo.name]), model_labelled=True)
        for one in read("coco/boxes-and-captions.jsonl", True)
        if one.photo and one.photo.name in overlays
    ]
    sources = [
        f"V-COCO trainval: {len(photos)} photos, and the boxes alone of {len(boxes_only)} more",
        f"COCO val2017: {len(extra)} photos, with COCO's boxes and model-labelled interactions",
    ]
    return Corpus(folder, photos + boxes_only + extra, VERBS, objects, sources)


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
