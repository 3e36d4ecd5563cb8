"""One photo through the networks: every candidate pair, scored for every verb."""

from dataclasses import dataclass, replace

import numpy as np

from whodoes.boxes import Floats, Indices
from whodoes.detect.features import Eyes, FeatureMap
from whodoes.detect.model import InteractionModel
from whodoes.detect.pairing import Inputs, choose_pairs, layout_inputs, pixel_inputs
from whodoes.detect.proposals import Proposals, merge_duplicates
from whodoes.detect.windows import Window, split
from whodoes.media.photo import Photo
from whodoes.runtime.network import Hardware


@dataclass(frozen=True)
class Candidates:
    """`pairs` index `proposals`, with -1 for the null object. `scores` are (pairs, verbs)."""

    proposals: Proposals
    pairs: Indices
    scores: Floats
    views: list[tuple[Window, FeatureMap | None]]


class Pipeline:
    def __init__(self, model: InteractionModel, hardware: Hardware) -> None:
        self.model = model
        about = model.description
        backbone = about.backbone if about.network.pixels else None
        self.eyes = Eyes(backbone, about.detector_pixels, hardware)

    def __call__(self, photo: Photo, given: Proposals | None) -> Candidates:
        views, parts = [], []
        for window in split(photo.width, photo.height):
            shown = None if given is None else given[window.touches(given.boxes)]
            found, features = self.eyes.look(photo, window.box, shown)
            views.append((window, features))
            parts.append(found[window.owns(found.boxes)])
        proposals = Proposals.join(parts) if given is None else given
        if given is None and len(parts) > 1:
            proposals = merge_duplicates(proposals)

        all_pairs = [np.zeros((0, 2), np.int64)]
        scores: list[Floats] = [np.zeros((0, len(self.model.description.verbs)))]
        for window, features in views:
            owned = np.intersect1d(window.owns(proposals.boxes), proposals.people)
            if len(owned):
                near = window.touches(proposals.boxes)
                pairs = choose_pairs(proposals[near])
                inputs = self.inputs(proposals[near], pairs, window, features)
                own = np.isin(near[pairs[:, 0]], owned)
                all_pairs.append(np.append(near, -1)[pairs[own]])
                scores.append(self.model.scores(inputs)[own])
        return Candidates(proposals, np.concatenate(all_pairs), np.concatenate(scores), views)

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
