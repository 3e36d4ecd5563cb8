"""`whodoes.Detector`."""

import copy
import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from whodoes.boxes import Floats
from whodoes.detect.answer import answer
from whodoes.detect.explain import Explainer, Explanation
from whodoes.detect.given import Given, GivenBoxes, read_given
from whodoes.detect.model import InteractionModel
from whodoes.detect.other_finder import OtherFinder, check_detector_fits
from whodoes.detect.pipeline import Candidates, Pipeline
from whodoes.detect.recall import Recall, content_of
from whodoes.drawing.pictures import jpeg
from whodoes.drawing.scenes import draw_scene
from whodoes.errors import InputError, UsageError
from whodoes.media.photo import Photo, PhotoSource, read_photo
from whodoes.phrases.lexis import Vocabulary, choose_lexis
from whodoes.phrases.wording import checked
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.scene import Detection, Failure, Interaction, Scene
from whodoes.text import listed
from whodoes.vocabulary import DEFAULT_CACHE_SIZE, DEFAULT_MIN_SCORE

log = logging.getLogger(__name__)

Job = TypeVar("Job")
Done = TypeVar("Done")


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

    With `ask`, the answer holds those phrases alone. `cache` is a folder of at most `cache_size`
    GB that keeps what the networks saw, so that another question of the same photos is quick.
    `detector` is a `transformers` object detector, by its hub name or folder, to use for DETR.
    """

    def __init__(
        self,
        model: str | Path | InteractionModel = "default",
        *,
        ask: str | Iterable[str] | None = None,
        vocabulary: Vocabulary = "default",
        min_score: float = DEFAULT_MIN_SCORE,
        cache: str | Path | None = None,
        cache_size: float = DEFAULT_CACHE_SIZE,
        detector: str | Path | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self._hardware = hardware = Hardware(threads, device)
        self.model = (
            copy.copy(model) if isinstance(model, InteractionModel) else InteractionModel(model)
        )
        finder = None
        if detector:
            check_detector_fits(self.model.description.backbone)
            finder = OtherFinder(str(detector), self.model.lexicon.objects, hardware)
            self.model.lexicon = self.model.lexicon.including(finder.objects.added)
        self._needs_boxes = bool(
            self.model.taught and self.model.lexicon.objects.added and not finder
        )
        self._set_question(ask, vocabulary, min_score)
        self._recall = (
            None
            if cache is None
            else Recall(
                Path(cache), cache_size, self.model, hardware, finder.name if finder else None
            )
        )
        # Whether the cache also prepares for the phrases that may be asked later.
        self.eager = True
        self.workers = hardware.workers
        self._one_at_a_time = self._side_by_side = Pipeline(self.model, hardware, finder)
        if (shared := hardware.shared_by(self.workers)) != hardware:
            self._side_by_side = Pipeline(self.model, shared, finder)

    def asked(
        self,
        phrases: str | Iterable[str] | None,
        *,
        vocabulary: Vocabulary = "default",
        min_score: float | None = None,
    ) -> "Detector":
        """A detector for another question, which shares this one's networks and cache."""
        other = copy.copy(self)
        other._set_question(phrases, vocabulary, self.min_score if min_score is None else min_score)
        return other

    def _set_question(
        self, ask: str | Iterable[str] | None, vocabulary: Vocabulary, min_score: float
    ) -> None:
        if not 0 <= min_score <= 1:
            raise UsageError(f"the minimum score must be from 0 to 1, not {min_score}.")
        phrases = () if ask is None else checked(ask)
        self._lexis = choose_lexis(self.model, phrases, vocabulary, self._hardware)
        self.terms, self.asking, self.min_score = self._lexis.terms, bool(phrases), min_score

    @property
    def verbs(self) -> tuple[str, ...]:
        return self.terms.verbs

    def __call__(
        self, photo: PhotoSource, boxes: GivenBoxes | None = None, *, explain: bool = False
    ) -> DetectedScene:
        """`photo` is a path, a PIL image or an RGB array.

        Each of `boxes` is {"label", "box", "score"} or (label, box, score), the score optional.
        `explain` keeps what `scene.explain` needs.
        """
        return self._detect(False, photo, boxes, explain)[0]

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

        def detect(
            source: PhotoSource, boxes: GivenBoxes | None, explain: bool
        ) -> tuple[DetectedScene, Lazy[Photo]]:
            return self._detect(len(first) > 1, source, boxes, explain)

        yield from ordered_map(lambda job: work(detect, job), chain(first, waiting), self.workers)

    def given(
        self, boxes: GivenBoxes, width: int, height: int, ids: Iterable[int | None] | None = None
    ) -> Given:
        odds = self.model.description.pairing.given_odds
        return read_given(boxes, width, height, self.terms.objects, odds, ids)

    def candidates(
        self,
        source: Path | Photo,
        given: Given | None = None,
        regions: Sequence[Floats] = (),
        *,
        asking: bool,
        side_by_side: bool,
        photo: Lazy[Photo] | None = None,
    ) -> Candidates:
        """What the networks see, from the cache if it is there. `photo` reads the `source`.

        `side_by_side` uses one worker's share of the cores.
        """
        photo = photo or Lazy(lambda: source if isinstance(source, Photo) else read_photo(source))
        if given is None and self._needs_boxes:
            self._needs_boxes = False
            log.warning(
                "the built-in detector cannot find %s. Bring your boxes or your detector.",
                listed(self.model.lexicon.objects.added),
            )
        pipeline = self._pipeline(side_by_side)
        proposals, recall = given.proposals if given else None, self._recall
        if recall is None:
            return pipeline(photo(), proposals, regions, asking)
        content = content_of(
            source if isinstance(source, Path) else None, photo, proposals, regions
        )
        if (seen := recall.get(content, asking)) is None:
            seen = pipeline(photo(), proposals, regions, asking)
            recall.put(content, asking, seen)
            if self.eager and self.model.reads_words and not asking:
                recall.put(content, True, pipeline(photo(), seen.proposals, regions, asking=True))
        return seen

    def scene(
        self, seen: Candidates, given: Given | None, min_score: float, rivals: bool = False
    ) -> Scene:
        """The `answer` in this detector's terms."""
        scores = self._lexis.scores(seen) if len(seen.pairs) else seen.scores
        own = given.detections if given else None
        found = answer(replace(seen, scores=scores), self.terms, min_score, own, rivals)
        return Scene(seen.width, seen.height, *found)

    def _pipeline(self, side_by_side: bool) -> Pipeline:
        return self._side_by_side if side_by_side else self._one_at_a_time

    def _detect(
        self, side_by_side: bool, source: PhotoSource, boxes: GivenBoxes | None, explain: bool
    ) -> tuple[DetectedScene, Lazy[Photo]]:
        photo, path, explainer = Lazy(lambda: read_photo(source)), _path(source), None
        given = None if boxes is None else self.given(boxes, photo().width, photo().height)
        if explain:
            pipeline = self._pipeline(side_by_side)
            seen = pipeline(photo(), given.proposals if given else None, asking=self.asking)
            explainer = Explainer(pipeline, photo(), seen)
        else:
            seen = self.candidates(
                path or photo(), given, asking=self.asking, side_by_side=side_by_side, photo=photo
            )
        scene = self.scene(seen, given, self.min_score)
        return DetectedScene(
            *(scene.width, scene.height, scene.boxes, scene.interactions, path),
            _picture=path.absolute() if path else jpeg(photo().picture),
            _explainer=explainer,
        ), photo


Detect = Callable[[PhotoSource, GivenBoxes | None, bool], tuple[DetectedScene, Lazy[Photo]]]


def _path(source: PhotoSource) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None
