"""Photos through the default model, as the rows that a lesson is fitted on."""

from collections.abc import Iterator, Sequence

import numpy as np

from whodoes.detect.model import InteractionModel
from whodoes.detect.pairing import Inputs
from whodoes.detect.pipeline import Candidates
from whodoes.detector import Detector
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.runtime.store import cache_folder
from whodoes.scene import Scene
from whodoes.training.progress import with_progress
from whodoes.vocabulary import Objects

BASE = "default"
CACHE_GIGABYTES = 10


def pupil(
    objects: Objects, hardware: Hardware, detector: str | None = None, reach: float = 0
) -> Detector:
    """The default model, which looks at photos as it will once it has a lesson.

    It pairs objects from at least that `reach`.
    """
    model = InteractionModel(BASE)
    model.for_lessons, model.lexicon = True, model.lexicon.including(objects.added)
    if reach > (pairing := model.description.pairing).reach:
        model.description.pairing = pairing.model_copy(update={"reach": round(reach, 1)})
    looking = Detector(
        model,
        cache=cache_folder() / "training" / "lessons",
        cache_size=CACHE_GIGABYTES,
        detector=detector,
        threads=hardware.threads,
        device=hardware.device,
    )
    looking.eager = False
    return looking


def look_at(
    detector: Detector, photos: Sequence[tuple[Scene, Scene | None]]
) -> Iterator[Candidates]:
    """Each photo is a scene, with any boxes that are given for it."""

    def look(photo: tuple[Scene, Scene | None]) -> Candidates:
        scene, boxes = photo
        assert scene.image is not None
        given = None if boxes is None else detector.given(boxes, scene.width, scene.height)
        return detector.candidates(scene.image, given, asking=False, side_by_side=True)

    return with_progress(
        ordered_map(look, photos, detector.workers), "Looking at photos", len(photos)
    )


def chosen(rows: Inputs, kept: np.ndarray) -> Inputs:
    """Those pairs, and only their people's embeddings."""
    people, places = np.unique(rows["people"][kept], return_inverse=True)
    own = {name: array[kept] for name, array in rows.items() if name != "embeddings"}
    return own | {"people": places, "embeddings": rows["embeddings"][people]}


def joined(parts: Sequence[Inputs]) -> Inputs:
    starts = np.cumsum([0, *(len(part["embeddings"]) for part in parts)])
    parts = [
        part | {"people": part["people"] + at} for part, at in zip(parts, starts, strict=False)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
