"""`whodoes detect`: many photos, from their jobs to records and drawings."""

import math
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from whodoes.batch.cluster import Cluster
from whodoes.batch.photo_list import PhotoJob
from whodoes.detector import Detect, DetectedScene, Detector
from whodoes.drawing.pictures import jpeg
from whodoes.drawing.scenes import draw_scene
from whodoes.errors import InputError
from whodoes.outputs.results import Record
from whodoes.privacy.masks import Blur, PeopleFinder, bystanders, is_subject, masked
from whodoes.runtime.network import Hardware
from whodoes.scene import Failure, Scene
from whodoes.vocabulary import DEFAULT_MIN_SCORE

MAX_EXPLAINED_PAIRS = 12
# For each of a worker's cores.
PHOTOS_PER_TASK = 32
# Each costs this process some memory and time.
MAX_TASKS = 20_000


class Outcome(NamedTuple):
    """`drawings` are JPEG files, by the ending of their names."""

    job: PhotoJob
    record: Record
    drawings: dict[str, bytes]


@dataclass(frozen=True)
class PhotoPlan:
    """What is done with each photo. `settings` are those of `Detector`."""

    settings: Mapping[str, Any]
    draw: bool = False
    explain: bool = False
    blur: Blur | None = None

    def __call__(self, hardware: Hardware) -> "PhotoWorker":
        return PhotoWorker(self, hardware)


class PhotoWorker:
    def __init__(self, plan: PhotoPlan, hardware: Hardware) -> None:
        self.detector = Detector(**plan.settings, **vars(hardware))
        self._plan, self._finder = plan, PeopleFinder(hardware, self.detector.workers)

    def __call__(self, jobs: Iterable[PhotoJob]) -> Generator[Outcome, None, None]:
        """In order."""
        yield from self.detector.each(jobs, self._outcome)

    def _outcome(self, detect: Detect, job: PhotoJob) -> Outcome:
        plan, bare = self._plan, replace(job, boxes=None)
        if isinstance(job.boxes, Failure):
            return Outcome(bare, job.boxes.to_record(), {})
        try:
            scene, photo = detect(job.path, job.boxes, plan.explain)
            picture = photo().picture if plan.draw else None
        except InputError as error:
            return Outcome(bare, Failure(job.path, error.problem).to_record(), {})
        if picture is None:
            return Outcome(bare, scene.to_record(), {})
        if plan.blur:
            picture = _masked(scene, picture, plan.blur, self._finder, self.detector.asking)
        drawings = {"": jpeg(draw_scene(scene, picture))}
        drawings |= _explanations(scene, picture) if plan.explain else {}
        return Outcome(bare, scene.to_record(), drawings)


def on_cluster(
    cluster: Cluster, plan: PhotoPlan, jobs: Iterator[PhotoJob], count: int
) -> Generator[Outcome, None, None]:
    """A small job has small tasks, so that every worker gets some."""
    size = min(
        PHOTOS_PER_TASK * (8 if cluster.device == "cuda" else cluster.threads), count // 100 + 1
    )
    size = max(size, count // MAX_TASKS)
    tasks = iter(lambda: list(islice(jobs, size)), [])
    return cluster.run(plan, tasks, math.ceil(count / size))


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
