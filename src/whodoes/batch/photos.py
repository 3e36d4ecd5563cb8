"""`whodoes detect`: many photos, from paths to records and drawings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from whodoes.datasets.boxes import read_boxes
from whodoes.datasets.labels import has_splits, holds_labels, read_labels
from whodoes.datasets.matching import resolved
from whodoes.datasets.splits import refuse_split
from whodoes.detector import Detect, DetectedScene, Detector
from whodoes.drawing.pictures import is_drawing, jpeg
from whodoes.drawing.scenes import draw_scene
from whodoes.errors import InputError, UsageError
from whodoes.media.listing import find_photos
from whodoes.outputs.drawings import DrawingFolder
from whodoes.privacy.masks import Blur, PeopleFinder, bystanders, is_subject, masked
from whodoes.scene import Failure, Scene
from whodoes.vocabulary import DEFAULT_MIN_SCORE

MAX_EXPLAINED_PAIRS = 12


@dataclass(frozen=True, slots=True)
class PhotoJob:
    """`name` is the path under the folder that was named. A `Failure` says why it has no boxes."""

    path: Path
    name: Path
    boxes: Scene | Failure | None = None
    # In a data set that is built on COCO's format.
    id: int | None = None


def list_jobs(
    inputs: Sequence[Path], boxes: Path | None, draw: Path | None, split: str | None = None
) -> list[PhotoJob]:
    """Each photo once. Labels stand for their photos. Earlier drawings are passed over."""
    jobs: dict[str, PhotoJob] = {}
    drawings = draw and draw.resolve()
    if not any(map(has_splits, [*inputs, *filter(None, [boxes])])):
        refuse_split(inputs[0], split)
    for given in inputs:
        if holds_labels(given):
            found = _labelled_jobs(given, split, alone=len(inputs) == 1)
        elif given.is_dir():
            found = [
                PhotoJob(path, path.relative_to(given))
                for path in find_photos(given)
                if not (drawings and path.resolve().is_relative_to(drawings) and is_drawing(path))
            ]
        else:
            found = [PhotoJob(given, Path(given.name))]
        for job in found:
            jobs.setdefault(f"{resolved(job.path.parent)}/{job.path.name}", job)
    if not jobs:
        raise UsageError(f"{', '.join(map(str, inputs))}: no photos there. Check the path.")
    return list(jobs.values()) if boxes is None else _with_boxes(list(jobs.values()), boxes, split)


def _labelled_jobs(given: Path, split: str | None, alone: bool) -> list[PhotoJob]:
    try:
        labels = read_labels(given, split if has_splits(given) else None)
    except InputError as error:
        if alone or given.is_dir() or given.suffix.lower() == ".jsonl":
            raise
        # A pattern such as photos/* also catches tables and notes, which must not stop the rest.
        return [PhotoJob(given, Path(given.name), Failure(given, error.problem))]
    paths = [record.image for record in labels.records() if record.image]
    ids: Sequence[int | None] = labels.ids or [None] * len(paths)
    return [PhotoJob(path, Path(path.name), id=one) for path, one in zip(paths, ids, strict=True)]


def _with_boxes(jobs: list[PhotoJob], file: Path, split: str | None) -> list[PhotoJob]:
    scenes = read_boxes(file, [job.path for job in jobs], split, ids=[job.id for job in jobs])
    missing = f'{file.name} has no boxes for this photo. Add it, with "boxes": [] for none.'
    return [
        replace(job, boxes=scene or Failure(job.path, missing))
        for job, scene in zip(jobs, scenes, strict=True)
    ]


def detect_photos(
    detector: Detector,
    jobs: Sequence[PhotoJob],
    folder: DrawingFolder | None,
    explain: bool,
    blur: tuple[Blur, PeopleFinder] | None = None,
) -> Iterator[DetectedScene | Failure]:
    """Results in order. Drawings are made on the workers, and named here in that order."""

    def work(detect: Detect, job: PhotoJob) -> tuple[DetectedScene | Failure, dict[str, bytes]]:
        if isinstance(job.boxes, Failure):
            return job.boxes, {}
        try:
            scene, photo = detect(job.path, job.boxes, explain)
        except InputError as error:
            return Failure(job.path, error.problem), {}
        if folder is None:
            return scene, {}
        picture = (
            _masked(scene, photo().picture, *blur, detector.asking) if blur else photo().picture
        )
        drawings = {"": jpeg(draw_scene(scene, picture))}
        return scene, drawings | (_explanations(scene, picture) if explain else {})

    for job, (result, drawings) in zip(jobs, detector.each(jobs, work), strict=True):
        for ending, content in drawings.items():
            assert folder is not None
            folder.write(job.name, content, ending)
        yield result


def _masked(
    scene: Scene, picture: Image.Image, blur: Blur, finder: PeopleFinder, asking: bool
) -> Image.Image:
    """A subject is someone who does what was asked, or something with an object."""
    scale = np.tile(np.divide(picture.size, (scene.width, scene.height)), 2)
    likely = (link for link in scene.interactions if (link.score or 0) >= DEFAULT_MIN_SCORE)
    doers = (link.person for link in likely if is_subject(link.verb, bool(link.object), asking))
    subjects = set(doers) if blur == "bystanders" else set()
    others = {one for one in scene.boxes if one.is_person} - subjects
    shown, hidden = (
        np.reshape([one.box for one in group], (-1, 4)) * scale for group in (subjects, others)
    )
    return masked(picture, np.concatenate([bystanders(finder(picture), shown), hidden]))


def _explanations(scene: DetectedScene, picture: Image.Image) -> dict[str, bytes]:
    pairs = list(dict.fromkeys((link.person, link.object) for link in scene.interactions))
    drawings = {}
    for person, thing in pairs[:MAX_EXPLAINED_PAIRS]:
        verbs = [
            one.verb for one in scene.interactions if (one.person, one.object) == (person, thing)
        ]
        ending = f".person{person.index}" + (f"-object{thing.index}" if thing else "")
        maps = scene.explain(person, thing).over(picture)
        drawings[ending] = jpeg(
            maps.draw(*[verb for verb in verbs if verb in maps.activations][:3])
        )
    return drawings
