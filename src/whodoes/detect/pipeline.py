"""One photo through the networks: every candidate pair, scored for every verb."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect import zoom
from whodoes.detect.features import Eyes, FeatureMap
from whodoes.detect.model import InteractionModel
from whodoes.detect.pairing import Inputs, choose_pairs, layout_inputs, pixel_inputs
from whodoes.detect.proposals import Proposals, merge_duplicates
from whodoes.detect.windows import Window, split
from whodoes.media.photo import Photo
from whodoes.runtime.network import Hardware


class View(NamedTuple):
    """A window, its features, and the people who are scored in it, as indices of proposals."""

    window: Window
    features: FeatureMap | None
    people: Indices


@dataclass(frozen=True)
class Candidates:
    """`pairs` index `proposals`, with -1 for the null object. `scores` are (pairs, verbs)."""

    proposals: Proposals
    pairs: Indices
    scores: Floats
    views: list[View]


class Pipeline:
    def __init__(self, model: InteractionModel, hardware: Hardware) -> None:
        self.model = model
        about = model.description
        backbone = about.backbone if about.network.pixels else None
        self.eyes = Eyes(backbone, about.detector_pixels, hardware)

    def __call__(
        self, photo: Photo, given: Proposals | None, regions: Sequence[Floats] = ()
    ) -> Candidates:
        """With `regions`, only the people in those boxes are scored, and seen in full detail."""
        proposals, views = (
            self._zoom(photo, given, regions) if regions else self._survey(photo, given)
        )
        all_pairs = [np.zeros((0, 2), np.int64)]
        scores: list[Floats] = [np.zeros((0, len(self.model.description.verbs)))]
        for window, features, owned in views:
            if len(owned):
                near = window.touches(proposals.boxes)
                pairs = choose_pairs(proposals[near])
                inputs = self.inputs(proposals[near], pairs, window, features)
                own = np.isin(near[pairs[:, 0]], owned)
                all_pairs.append(np.append(near, -1)[pairs[own]])
                scores.append(self.model.scores(inputs)[own])
        return Candidates(proposals, np.concatenate(all_pairs), np.concatenate(scores), views)

    def _survey(self, photo: Photo, given: Proposals | None) -> tuple[Proposals, list[View]]:
        seen, parts = [], []
        for window in split(photo.width, photo.height):
            shown = None if given is None else given[window.touches(given.boxes)]
            found, features = self.eyes.look(photo, window.box, shown)
            seen.append((window, features))
            parts.append(found[window.owns(found.boxes)])
        proposals = Proposals.join(parts) if given is None else given
        if given is None and len(parts) > 1:
            proposals = merge_duplicates(proposals)
        return proposals, [
            View(window, features, np.intersect1d(window.owns(proposals.boxes), proposals.people))
            for window, features in seen
        ]

    def _zoom(
        self, photo: Photo, given: Proposals | None, regions: Sequence[Floats]
    ) -> tuple[Proposals, list[View]]:
        """Each person is scored in the closest window that shows them whole."""
        chosen = zoom.lenses(photo.frame, regions, self.model.description.detector_pixels)
        cells: list[Floats | None] = [None] * len(chosen)
        if (proposals := given) is None:
            found, cells[:] = zip(
                *(self.eyes.finder()(photo, *lens) for lens in chosen), strict=True
            )
            proposals = zoom.combined(list(zip(chosen, found, strict=True)), photo.frame)
        within = geometry.intersections(proposals.boxes[:, None], np.array(regions)).sum(1) > 0
        if given is None:
            proposals, within = proposals[np.flatnonzero(within)], within[within]
        people = proposals.people[within[proposals.people]]
        closest = zoom.closest(proposals.boxes[people], chosen, photo.frame)
        views = []
        for at, lens in enumerate(chosen):
            owned = people[closest == at]
            features = self.eyes.features(photo, lens.box, proposals[owned], cells[at])
            views.append(View(Window(lens.box, lens.box), features, owned))
        return proposals, views

    def inputs(
        self, found: Proposals, pairs: Indices, window: Window, features: FeatureMap | None
    ) -> Inputs:
        low, high = np.tile(window.box[:2], 2), np.tile(window.box[2:], 2)
        found = replace(found, boxes=found.boxes.clip(low, high))
        inputs = layout_inputs(found, pairs, window.box, self.model.lexicon)
        if features is None:
            return inputs
        embeddings = self.eyes.embed_boxes(features, found.boxes)
        roi_size = self.model.description.network.roi_size
        return inputs | pixel_inputs(found.boxes, features, embeddings, roi_size)
