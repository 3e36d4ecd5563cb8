"""One photo through the networks: every candidate pair, scored for every verb."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect import zoom
from whodoes.detect.features import WIDTH, Eyes, FeatureMap
from whodoes.detect.groups import groups
from whodoes.detect.model import InteractionModel
from whodoes.detect.other_finder import OtherFinder
from whodoes.detect.pairing import Inputs, choose_pairs, layout_inputs, pixel_inputs
from whodoes.detect.proposals import Proposals, merge_duplicates
from whodoes.detect.windows import Window, split
from whodoes.media.photo import Photo
from whodoes.runtime.network import Hardware
from whodoes.vocabulary import NULL


class View(NamedTuple):
    """A window, its features, and the people who are scored in it, as indices of proposals.

    A view that does not `show` its people says nothing about how they look.
    """

    window: Window
    features: FeatureMap | None
    people: Indices
    shows: bool = True


class Place(NamedTuple):
    """A window, the detector's cells if it saw that window, and the people who belong to it."""

    window: Window
    cells: Floats | None
    people: Indices


@dataclass(frozen=True)
class Candidates:
    """`pairs` index `proposals`, with -1 for the null object. `scores` are (pairs, verbs).

    `embeddings` has a row for each of the proposals' people, if the model reads words.
    `traits` has one for each pair, if it has a lesson.
    """

    width: int
    height: int
    proposals: Proposals
    pairs: Indices
    scores: Floats
    embeddings: Floats | None
    traits: Floats | None = None
    views: Sequence[View] = ()

    @property
    def object_labels(self) -> Indices:
        """The label index of each pair's object."""
        return np.asarray(np.append(self.proposals.labels, NULL)[self.pairs[:, 1]])


class Pipeline:
    def __init__(
        self, model: InteractionModel, hardware: Hardware, finder: OtherFinder | None = None
    ) -> None:
        self.model = model
        about = model.description
        backbone = about.backbone if about.network.pixels else None
        self.eyes = Eyes(backbone, about.detector_pixels, hardware, model.backbone_graph, finder)

    def __call__(
        self,
        photo: Photo,
        given: Proposals | None,
        regions: Sequence[Floats] = (),
        asking: bool = False,
    ) -> Candidates:
        """With `regions`, only the people in those boxes are scored, and seen in full detail.

        `asking` gives prominent people a view each: a phrase has only the pixels to go by.
        """
        found, places = self._zoom(photo, given, regions) if regions else self._survey(photo, given)
        views = [view for place in places for view in self._views(photo, found, place, asking)]
        about = self.model.description
        all_pairs = [np.zeros((0, 2), np.int64)]
        scores: list[Floats] = [np.zeros((0, len(about.verbs)))]
        traits: list[Floats] = [np.zeros((0, about.network.width), np.float16)]
        embeddings = np.zeros((len(found), WIDTH), np.float16)
        for window, features, owned, shows in views:
            near = window.touches(found.boxes)
            if not len(pairs := choose_pairs(found[near], about.pairing)):
                continue
            own = np.isin(near[pairs[:, 0]], owned)
            all_pairs.append(np.append(near, -1)[pairs[own]])
            scored, described = self.model.scores(self.inputs(found[near], pairs, window, features))
            scores.append(scored[own])
            if described is not None:
                traits.append(described[own].astype(np.float16))
            if features and shows and self.model.reads_words:
                everyone = found[found.people]
                embeddings[owned] = self.eyes.embed_people(features, found.boxes[owned], everyone)
        return Candidates(
            *(photo.width, photo.height, found, np.concatenate(all_pairs), np.concatenate(scores)),
            embeddings[found.people] if self.model.reads_words else None,
            np.concatenate(traits) if self.model.for_lessons else None,
            views,
        )

    def _views(self, photo: Photo, found: Proposals, place: Place, asking: bool) -> Iterator[View]:
        window, cells, people = place
        if len(people) and (asking or self.model.for_lessons):
            views = [
                View(window, self.eyes.siglip_features(photo, view), people[members])
                for view, members in groups(found[people], window.box)
            ]
            yield from views
            if views and not asking:
                unseen = np.setdiff1d(people, np.concatenate([view.people for view in views]))
                if len(unseen):
                    yield views[0]._replace(people=unseen, shows=False)
        elif len(people):
            yield View(window, self.eyes.features(photo, window.box, found[people], cells), people)

    def _survey(self, photo: Photo, given: Proposals | None) -> tuple[Proposals, list[Place]]:
        windows = split(photo.width, photo.height)
        cells: list[Floats | None] = [None] * len(windows)
        if (proposals := given) is None:
            found, cells[:] = zip(
                *(self.eyes.finder()(photo, one.box) for one in windows), strict=True
            )
            parts = [own[one.owns(own.boxes)] for one, own in zip(windows, found, strict=True)]
            proposals = merge_duplicates(Proposals.join(parts)) if len(parts) > 1 else parts[0]
        return proposals, [
            Place(window, own, np.intersect1d(window.owns(proposals.boxes), proposals.people))
            for window, own in zip(windows, cells, strict=True)
        ]

    def _zoom(
        self, photo: Photo, given: Proposals | None, regions: Sequence[Floats]
    ) -> tuple[Proposals, list[Place]]:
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
        return proposals, [
            Place(Window(lens.box, lens.box), cells[at], people[closest == at])
            for at, lens in enumerate(chosen)
        ]

    def inputs(
        self, found: Proposals, pairs: Indices, window: Window, features: FeatureMap | None
    ) -> Inputs:
        low, high = np.tile(window.box[:2], 2), np.tile(window.box[2:], 2)
        found = replace(found, boxes=found.boxes.clip(low, high))
        inputs = layout_inputs(found, pairs, window.box, self.model.lexicon)
        if features is None:
            return inputs
        settings = self.model.description.network
        embeddings = self.eyes.embed_boxes(features, found.boxes)[:, : settings.embedding_width]
        return inputs | pixel_inputs(found.boxes, features, embeddings, settings.roi_size)
