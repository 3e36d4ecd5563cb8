"""Boxes from the user's own detector."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np
from pydantic import ValidationError

from whodoes import boxes as geometry
from whodoes.datasets.scenes import BoxRecord
from whodoes.detect.proposals import Proposals, with_odds
from whodoes.errors import InputError, first_problem
from whodoes.scene import Detection, Scene
from whodoes.vocabulary import PERSON, Objects

GivenBox: TypeAlias = Detection | Mapping[str, Any] | Sequence[Any]
GivenBoxes: TypeAlias = Scene | Iterable[GivenBox]

MAX_BOXES = 3000


@dataclass(frozen=True)
class Given:
    """The boxes as they were given, as GTNet reads them, and the user's identity for each."""

    detections: tuple[Detection, ...]
    proposals: Proposals
    ids: Sequence[int | None]


def read_given(
    boxes: GivenBoxes,
    width: int,
    height: int,
    objects: Objects,
    odds: float,
    ids: Iterable[int | None] | None = None,
) -> Given:
    size = f"{width}x{height}"
    if isinstance(boxes, Scene):
        if boxes.width and (boxes.width, boxes.height) != (width, height):
            raise InputError(
                "boxes",
                f"the boxes are for a {boxes.width}x{boxes.height} picture, and the upright "
                f"photo is {size}. Give them in its pixels.",
            )
        boxes = boxes.boxes
    boxes = list(boxes)
    if len(boxes) > MAX_BOXES:
        raise InputError("boxes", f"over the limit of {MAX_BOXES} boxes a photo. Keep the best.")
    detections = tuple(_detection(index, box) for index, box in enumerate(boxes))
    corners = np.array([found.box for found in detections], float).reshape(-1, 4)
    remedy = f"Give [x1, y1, x2, y2] in pixels of the upright {size} photo."
    if len(corners) and corners.max() <= 1 < min(width, height):
        raise InputError("boxes", f"the boxes are all between 0 and 1. {remedy}")
    for index in np.flatnonzero(((corners[:, :2] > (width, height)) | (corners[:, 2:] < 0)).any(1)):
        raise InputError("boxes", f"box {index} is outside the photo. {remedy}")
    scores = np.array([1 if found.score is None else found.score for found in detections], float)
    proposals = Proposals(
        geometry.clipped(corners, width, height).astype(np.float32),
        np.array([objects.index(found.label) for found in detections], np.int64),
        with_odds(scores, odds),
    )
    known = [None] * len(detections) if ids is None else _identities(ids, proposals)
    return Given(detections, proposals, known)


def _identities(ids: Iterable[int | None], proposals: Proposals) -> list[int | None]:
    """Trackers mark a box that has no identity yet with -1."""
    try:
        known = [None if one is None or one == -1 else operator.index(one) for one in ids]
    except TypeError:
        raise InputError("ids", "an id is not a whole number. Give integers, or None.") from None
    if len(known) != len(proposals):
        raise InputError("ids", f"{len(known)} for {len(proposals)} boxes. Give one for each box.")
    named = [(label == PERSON, one) for label, one in zip(proposals.labels, known, strict=True)]
    named = [key for key in named if key[1] is not None]
    if len(set(named)) < len(named):
        raise InputError("ids", "two boxes of one frame share an id. Give each its own.")
    return known


def _detection(index: int, given: GivenBox) -> Detection:
    if isinstance(given, Detection):
        given = asdict(given)
    elif isinstance(given, Sequence):
        given = dict(zip(("label", "box", "score"), given, strict=False))
    try:
        record = BoxRecord.model_validate(given)
    except ValidationError as error:
        raise InputError(
            "boxes",
            f'box {index}: {first_problem(error)}. Give {{"label": ..., "box": [x1, y1, x2, y2]}}, '
            'with a "score" if there is one.',
        ) from None
    return Detection(index, record.label, record.box, record.score)
