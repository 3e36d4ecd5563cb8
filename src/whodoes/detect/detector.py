"""`whodoes.Detector`."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from whodoes.detect.answer import answer
from whodoes.detect.explain import Explainer, Explanation
from whodoes.detect.given import GivenBoxes, read_given
from whodoes.detect.model import InteractionModel
from whodoes.detect.pipeline import Pipeline
from whodoes.drawing.pictures import jpeg
from whodoes.drawing.scenes import draw_scene
from whodoes.errors import InputError, UsageError
from whodoes.media.photo import Photo, PhotoSource, read_photo
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.scene import Detection, Failure, Interaction, Scene
from whodoes.vocabulary import DEFAULT_MIN_SCORE

Job = TypeVar("Job")
Done = TypeVar("Done")

# Each photo in flight holds its own activations, so past this many the cores share photos.
MAX_WORKERS = 8


@dataclass(frozen=True)
class DetectedScene(Scene):
    """A scene that can show itself. It keeps a path or a small JPEG, so that many fit in memory."""

    _picture: Path | bytes = field(default=b"", repr=False, compare=False)
    _explainer: Explainer | None = field(default=None, repr=False, compare=False)

    def draw(self) -> Image.Image:
        kept = self._picture
        photo = read_photo(kept if isinstance(kept, Path) else Image.open(io.BytesIO(kept)))
        return draw_scene(self, photo.picture)

    def explain(
        self, pair: Interaction | Detection, object: Detection | None = None
    ) -> Explanation:
        """The maps of an interaction, or of any person and object among `boxes`."""
        if self._explainer is None:
            raise UsageError("this scene kept no features: call detector(photo, explain=True).")
        if isinstance(pair, Interaction):
            return self._explainer(pair.person, pair.object)
        return self._explainer(pair, object)

    def _repr_jpeg_(self) -> bytes:
        return jpeg(self.draw())


class Detector:
    """Finds who does what with which object. Threads may share one.

    `model` is "default", "fast" or a model's folder. Interactions under `min_score` are left out,
    and 0 keeps every candidate. The networks load when they are first needed.
    """

    def __init__(
        self,
        model: str | Path = "default",
        *,
        min_score: float = DEFAULT_MIN_SCORE,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        if not 0 <= min_score <= 1:
            raise UsageError(f"the minimum score must be from 0 to 1, not {min_score}.")
        self.min_score = min_score
        hardware = Hardware(threads, device)
        self._model = InteractionModel(model)
        self.workers = min(hardware.cores, MAX_WORKERS)
        shared = replace(hardware, threads=hardware.cores // self.workers)
        self._one_at_a_time = self._side_by_side = Pipeline(self._model, hardware)
        if self.workers > 1 and not hardware.on_gpu:
            self._side_by_side = Pipeline(self._model, shared)

    @property
    def verbs(self) -> tuple[str, ...]:
        return self._model.description.verbs

    @property
    def model_name(self) -> str:
        """Its name, and the start of its weights' hash."""
        return self._model.name

    def __call__(
        self, photo: PhotoSource, boxes: GivenBoxes | None = None, *, explain: bool = False
    ) -> DetectedScene:
        """`photo` is a path, a PIL image or an RGB array.

        Each of `boxes` is {"label", "box", "score"} or (label, box, score), the score optional.
        `explain` keeps what `scene.explain` needs.
        """
        return self._detect(self._one_at_a_time, photo, boxes, explain)[0]

    def many(self, photos: Iterable[PhotoSource]) -> Iterator[DetectedScene | Failure]:
        """Each photo's result, in order. Faster than a loop: each core takes its own photos."""

        def work(detect: Detect, photo: PhotoSource) -> DetectedScene | Failure:
            try:
                return detect(photo, None, False)[0]
            except InputError as error:
                return Failure(_path(photo), error.problem)

        if isinstance(photos, str | os.PathLike):
            raise UsageError(
                f"{photos}: give a list of photos, such as whodoes.find_photos(folder)."
            )
        # A caller may reuse one array for every frame.
        return self.each(
            (one.copy() if isinstance(one, np.ndarray) else one for one in photos), work
        )

    def each(self, jobs: Iterable[Job], work: Callable[["Detect", Job], Done]) -> Iterator[Done]:
        """`work(detect, job)` for each job on the workers, in order, for work beyond detecting."""
        waiting = iter(jobs)
        first = list(islice(waiting, 2))
        pipeline = self.pipeline(side_by_side=len(first) > 1)

        def detect(
            source: PhotoSource, boxes: GivenBoxes | None, explain: bool
        ) -> tuple[DetectedScene, Photo]:
            return self._detect(pipeline, source, boxes, explain)

        yield from ordered_map(lambda job: work(detect, job), chain(first, waiting), self.workers)

    def pipeline(self, side_by_side: bool) -> Pipeline:
        """The networks on every core, or on the share of one of the `workers`."""
        return self._side_by_side if side_by_side else self._one_at_a_time

    def _detect(
        self, pipeline: Pipeline, source: PhotoSource, boxes: GivenBoxes | None, explain: bool
    ) -> tuple[DetectedScene, Photo]:
        photo, path = read_photo(source), _path(source)
        given = None if boxes is None else read_given(boxes, photo.width, photo.height)
        candidates = pipeline(photo, given.proposals if given else None)
        return DetectedScene(
            photo.width,
            photo.height,
            *answer(candidates, self._model, self.min_score, given.detections if given else None),
            image=path,
            _picture=path.absolute() if path else jpeg(photo.picture),
            _explainer=Explainer(pipeline, photo, candidates) if explain else None,
        ), photo


Detect = Callable[[PhotoSource, GivenBoxes | None, bool], tuple[DetectedScene, Photo]]


def _path(source: PhotoSource) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None
