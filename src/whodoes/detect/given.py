"""Boxes from the user's own detector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np
from pydantic import ValidationError

from whodoes import boxes as geometry
from whodoes.datasets.lines import first_problem
from whodoes.datasets.scenes import BoxRecord
from whodoes.detect.proposals import Proposals
from whodoes.errors import InputError
from whodoes.media.photo import Photo
from whodoes.scene import Detection, Scene
from whodoes.vocabulary import object_index

GivenBox: TypeAlias = Detection | Mapping[str, Any] | Sequence[Any]
GivenBoxes: TypeAlias = Scene | Iterable[GivenBox]

MAX_BOXES = 3000
# GTNet learned DETR's scores, and DETR says about 0.9 where other detectors say 0.5.
ODDS_RATIO = 12


def read_given(boxes: GivenBoxes, photo: Photo) -> tuple[tuple[Detection, ...], Proposals]:
    """The boxes as they were given, and as GTNet reads them."""
    size = f"{photo.width}x{photo.height}"
    if isinstance(boxes, Scene):
        if boxes.width and (boxes.width, boxes.height) != (photo.width, photo.height):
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
    if len(corners) and corners.max() <= 1 < min(photo.width, photo.height):
        raise InputError("boxes", f"the boxes are all between 0 and 1. {remedy}")
    for index in np.flatnonzero(((corners[:, :2] > photo.frame[2:]) | (corners[:, 2:] < 0)).any(1)):
        raise InputError("boxes", f"box {index} is outside the photo. {remedy}")
    scores = np.array([1 if found.score is None else found.score for found in detections], float)
    return detections, Proposals(
        geometry.clipped(corners, photo.width, photo.height).astype(np.float32),
        np.array([object_index(found.label) for found in detections], np.int64),
        ODDS_RATIO * scores / (1 + (ODDS_RATIO - 1) * scores),
    )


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
