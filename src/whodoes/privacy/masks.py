"""Finding everyone who may be a person, and covering them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from PIL import Image

from whodoes import boxes as geometry
from whodoes.boxes import Corners, Floats
from whodoes.detect.proposals import BoxFinder
from whodoes.detect.zoom import Lens, lenses
from whodoes.hico import NO_INTERACTION
from whodoes.media.photo import Photo
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware

Blur: TypeAlias = Literal["bystanders", "all"]

# Far below any score that is reported: a needless mask costs less than a missed face.
MIN_SCORE = 0.1
DETECTOR_PIXELS = 300_000
# A large picture is searched in tiles, at no less than this share of its own resolution.
SCALE = 0.65
# A mask reaches this share of its box's shorter side past each edge.
MARGIN = 0.12
# A mask shows this many colours along its box's longer side, so a face gets about one.
CELLS = 4
SAME_PERSON_IOU, NEAR_COPY_IOU = 0.5, 0.7


class PeopleFinder:
    """DETR, with no tidying. Threads may share one."""

    def __init__(self, hardware: Hardware, workers: int = 1) -> None:
        own = hardware.shared_by(workers)
        self._finder = Lazy(lambda: BoxFinder(DETECTOR_PIXELS, own))

    def __call__(self, picture: Image.Image) -> Floats:
        return np.concatenate([self.through(picture, lens) for lens in search_lenses(picture)])

    def through(self, picture: Image.Image, lens: Lens) -> Floats:
        photo = Photo(picture, *picture.size)
        return self._finder().possible_people(photo, lens.box, lens.pixels, MIN_SCORE)


def search_lenses(picture: Image.Image) -> list[Lens]:
    frame = Photo(picture, *picture.size).frame
    return lenses(frame, [frame], DETECTOR_PIXELS, SCALE)


def is_subject(verb: str, has_object: bool, chosen: bool) -> bool:
    """Whether a deed shows its doer. Everybody stands or sits, so that counts only if `chosen`."""
    return verb != NO_INTERACTION and (has_object or chosen)


def bystanders(found: Floats, subjects: Sequence[Corners] | Floats) -> Floats:
    """Less each subject's own box and its near copies. Whoever stands behind one stays masked."""
    overlaps = geometry.iou_table(found, np.reshape(subjects, (-1, 4)))
    own = (overlaps >= SAME_PERSON_IOU) & (overlaps == overlaps.max(0, initial=0))
    return np.asarray(found[~(own | (overlaps >= NEAR_COPY_IOU)).any(1)])


def mask_areas(boxes: Floats, width: int, height: int) -> np.ndarray:
    """The whole pixels that each box's mask covers."""
    sizes = geometry.sizes(boxes)
    wider = sizes + 2 * MARGIN * sizes.min(1, keepdims=True) + 2
    areas = geometry.clipped(geometry.around(geometry.centres(boxes), wider), width, height)
    areas = np.concatenate([np.floor(areas[:, :2]), np.ceil(areas[:, 2:])], 1).astype(int)
    return areas[(geometry.sizes(areas) > 0).all(1)]


def masked(picture: Image.Image, boxes: Floats) -> Image.Image:
    """A copy. Each mask is made from what the smaller ones left, so none adds detail."""
    picture, areas = picture.copy(), np.unique(mask_areas(boxes, *picture.size), axis=0)
    for area in areas[np.argsort(geometry.areas(areas), kind="stable")]:
        size = geometry.sizes(area)
        columns, rows = np.ceil(CELLS * size / size.max()).astype(int).tolist()
        left, top, right, bottom = area.tolist()
        few = picture.resize((columns, rows), Image.Resampling.BOX, (left, top, right, bottom))
        picture.paste(
            few.resize((right - left, bottom - top), Image.Resampling.NEAREST), (left, top)
        )
    return picture
