"""The people and objects that GTNet pairs up."""

from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices, Pixels
from whodoes.media.photo import Photo
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime.network import Hardware
from whodoes.vocabulary import COCO_IDS, PERSON

STRIDE = 32
MIN_PERSON_SCORE = 0.3
MIN_OBJECT_SCORE = 0.05
DUPLICATE_IOU = 0.6
# People do overlap that much, on a tandem or in a hug, and DETR is then sure of both.
SURE_PERSON_SCORE = 0.9
SURE_DUPLICATE_IOU = 0.8
# GTNet learned DETR's scores, and DETR says about 0.9 where other detectors say 0.5.
ODDS_RATIO = 12


@dataclass(frozen=True)
class Proposals:
    """Boxes (n, 4), their labels as indices into a vocabulary of objects, and their scores."""

    boxes: Floats
    labels: Indices
    scores: Floats

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: Indices) -> "Proposals":
        return Proposals(self.boxes[chosen], self.labels[chosen], self.scores[chosen])

    @staticmethod
    def join(parts: "list[Proposals]") -> "Proposals":
        return Proposals(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    @property
    def people(self) -> Indices:
        return np.flatnonzero(self.labels == PERSON)


def with_odds(scores: Floats, ratio: float) -> Floats:
    return np.asarray(ratio * scores / (1 + (ratio - 1) * scores))


def detector_input(photo: Photo, window: Floats, pixels: int) -> Pixels:
    """A window of the photo at about that many pixels, in whole feature cells."""
    size = geometry.sizes(window)
    cells = np.rint(size * np.sqrt(pixels / size.prod()) / STRIDE).clip(4, 96)
    return photo.crop(window, (int(cells[0]) * STRIDE, int(cells[1]) * STRIDE))


def merge_duplicates(found: Proposals) -> Proposals:
    """Best first. Boxes of one label that overlap become their score-weighted mean."""
    found = found[np.argsort(-found.scores, kind="stable")]
    sure = (found.labels == PERSON) & (found.scores >= SURE_PERSON_SCORE)
    limits = np.where(sure[:, None] & sure, SURE_DUPLICATE_IOU, DUPLICATE_IOU)
    same = geometry.iou_table(found.boxes, found.boxes) > limits
    same &= found.labels[:, None] == found.labels
    boxes, free, kept = found.boxes.copy(), np.ones(len(found), bool), []
    for index in range(len(found)):
        if free[index] and (group := same[index] & free).any():
            boxes[index] = np.average(found.boxes[group], 0, found.scores[group] ** 4)
            free &= ~group
            kept.append(index)
    return Proposals(boxes, found.labels, found.scores)[np.array(kept, np.int64)]


def worth_pairing(found: Proposals) -> Proposals:
    floors = np.where(found.labels == PERSON, MIN_PERSON_SCORE, MIN_OBJECT_SCORE)
    return merge_duplicates(found[np.flatnonzero(found.scores >= floors)])


class BoxFinder:
    """DETR. A box of doubtful class is proposed once for each class that it may be."""

    def __init__(self, pixels: int, hardware: Hardware) -> None:
        self.pixels = pixels
        self._network = load_pretrained("detr", hardware)

    def __call__(
        self, photo: Photo, window: Floats, pixels: int | None = None
    ) -> tuple[Proposals, Floats]:
        """What is in a window of the photo, and the feature map (rows, columns, channels)."""
        classes, boxes, features = self._queries(photo, window, pixels or self.pixels)
        queries, labels = np.nonzero(classes >= MIN_OBJECT_SCORE)
        return worth_pairing(Proposals(boxes[queries], labels, classes[queries, labels])), features

    def possible_people(self, photo: Photo, window: Floats, pixels: int, floor: float) -> Floats:
        classes, boxes, _ = self._queries(photo, window, pixels)
        return boxes[classes[:, PERSON] >= floor]

    def _queries(self, photo: Photo, window: Floats, pixels: int) -> tuple[Floats, Floats, Floats]:
        picture = detector_input(photo, window, pixels)
        classes, shapes, features = (output[0] for output in self._network(pictures=picture[None]))
        shares = geometry.around(shapes[:, :2], shapes[:, 2:]).clip(0, 1)
        return classes[:, COCO_IDS], geometry.from_shares(shares, window), features
