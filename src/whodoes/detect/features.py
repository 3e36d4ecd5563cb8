"""The feature map that GTNet reads, from SigLIP 2 or from the detector."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.detect.other_finder import OtherFinder
from whodoes.detect.proposals import SURE_PERSON_SCORE, BoxFinder, Proposals
from whodoes.media.photo import Photo
from whodoes.pretrained.loading import load_backbone, load_pretrained
from whodoes.pretrained.sizes import BACKBONE_SIDE
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware

# Any other backbone is an ImageNet network, whose graph a model brings along.
BUILT_IN_BACKBONES = "siglip", "detr"

SIGLIP_SIZE, WIDTH = (224, 224), 768
VIEW_MARGIN = 0.2
EMBEDDING_MARGIN = 0.1


@dataclass(frozen=True)
class FeatureMap:
    """`cells` as (rows, columns, channels) span the box `view` of the photo."""

    cells: Floats
    view: Floats

    def coverage(self, boxes: Floats) -> Floats:
        """The share of each cell that each box of the photo covers: (boxes, cells)."""
        return geometry.coverage(geometry.to_shares(boxes, self.view), *self.cells.shape[:2])


def view_of_people(proposals: Proposals, window: Floats) -> Floats:
    """The part of a window that holds its prominent people: SigLIP's few cells go there."""
    people = proposals[proposals.people]
    sure = people.boxes[people.scores >= min(0.8, people.scores.max())]
    prominent = sure[geometry.areas(sure) >= 0.05 * geometry.areas(sure).max()]
    hull = np.concatenate([prominent[:, :2].min(0), prominent[:, 2:].max(0)])
    longest = max(geometry.sizes(prominent).max(), 16)
    size = geometry.sizes(hull) + 2 * VIEW_MARGIN * longest
    size = np.minimum(np.maximum(size, 0.8 * size.max()), geometry.sizes(window))
    centre = geometry.centres(hull).clip(window[:2] + size / 2, window[2:] - size / 2)
    return geometry.around(centre, size)


class Eyes:
    """The frozen networks of one model. Each loads when it is first needed."""

    def __init__(
        self,
        backbone: str | None,
        detector_pixels: int,
        hardware: Hardware,
        graph: Path = Path(),
        finder: OtherFinder | None = None,
    ) -> None:
        self.backbone = backbone
        self.finder = Lazy(lambda: finder or BoxFinder(detector_pixels, hardware))
        self._imagenet = Lazy(lambda: load_backbone(str(backbone), graph, hardware))
        self._tower = Lazy(lambda: load_pretrained("siglip-image", hardware))
        self._pooling = Lazy(lambda: load_pretrained("siglip-pooling", hardware))

    def features(
        self, photo: Photo, window: Floats, found: Proposals, cells: Floats | None = None
    ) -> FeatureMap | None:
        """For the people in a window. `cells` are the detector's, if it has seen that window."""
        if not len(found.people) or self.backbone is None:
            return None
        if self.backbone == "detr":
            cells = self.finder()(photo, window)[1] if cells is None else cells
            assert cells is not None
            return FeatureMap(cells, window)
        if self.backbone == "siglip":
            return self.siglip_features(photo, view_of_people(found, window))
        pictures = photo.crop(window, (BACKBONE_SIDE, BACKBONE_SIDE))[None]
        return FeatureMap(self._imagenet()(pictures=pictures)[0][0], window)

    def siglip_features(self, photo: Photo, view: Floats) -> FeatureMap:
        return FeatureMap(self._tower()(pictures=photo.crop(view, SIGLIP_SIZE)[None])[0][0], view)

    def embed(self, features: FeatureMap, coverage: Floats) -> Floats:
        """Regions (n, cells) as unit vectors beside SigLIP's phrases. Zero wide without SigLIP."""
        if self.backbone != "siglip":
            return np.zeros((len(coverage), 0), np.float32)
        tokens = features.cells.reshape(coverage.shape[1], -1)
        return self._pooling()(tokens=tokens, coverage=coverage.astype(np.float32))[0]

    def embed_boxes(self, features: FeatureMap, boxes: Floats) -> Floats:
        return self.embed(features, features.coverage(_widened(boxes)))

    def embed_people(self, features: FeatureMap, boxes: Floats, everyone: Proposals) -> Floats:
        """Each person and the view around them, in equal parts, less any larger person's cells."""
        others = everyone.boxes[everyone.scores >= SURE_PERSON_SCORE]
        larger = geometry.areas(others) > geometry.areas(boxes)[:, None]
        covered = features.coverage(others)
        free = 1 - 0.98 * np.array([covered[own].max(0, initial=0) for own in larger])
        regions = np.concatenate([features.coverage(_widened(boxes)) * free, free])
        both = self.embed(features, regions).reshape(2, len(boxes), -1).sum(0)
        return np.asarray(both / np.linalg.norm(both, axis=1, keepdims=True))


def _widened(boxes: Floats) -> Floats:
    sizes = geometry.sizes(boxes)
    wider = sizes + 2 * EMBEDDING_MARGIN * sizes.max(1, keepdims=True)
    return geometry.around(geometry.centres(boxes), wider)
