"""Where GTNet looked for a pair, and what spoke for each verb (the paper's figure 4)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.detect.pipeline import Candidates, Pipeline
from whodoes.drawing.heat import draw_heat_maps
from whodoes.drawing.pictures import jpeg
from whodoes.errors import UsageError
from whodoes.media.photo import Photo
from whodoes.scene import Detection


@dataclass(frozen=True)
class Explanation:
    """Each map is (rows, columns) and spans the box `view` of the photo.

    `attention` is the last TX module's, and sums to 1. `activations` holds, for each verb that the
    object admits, the pixels' share of the verb's logit if all the picture looked like that cell,
    less its mean, times how much the pair reads that cell.
    """

    person: Detection
    object: Detection | None
    view: Floats
    attention: Floats = field(repr=False)
    activations: Mapping[str, Floats] = field(repr=False)
    _photo: Photo = field(repr=False)
    _likeliest: tuple[str, ...] = field(repr=False)

    def over(self, picture: Image.Image) -> "Explanation":
        """The same maps, to be drawn on another version of the photo."""
        return replace(self, _photo=replace(self._photo, picture=picture))

    def draw(self, *verbs: str) -> Image.Image:
        """The attention beside the activation map of each verb: by default, the likeliest."""
        if unknown := set(verbs) - set(self.activations):
            raise UsageError(f"no map for {min(unknown)!r}: use {', '.join(self.activations)}.")
        maps = {f"verb: {verb}": self.activations[verb] for verb in verbs or self._likeliest}
        pair = [found.box for found in (self.person, self.object) if found]
        return draw_heat_maps(self._photo, self.view, pair, {"attention": self.attention} | maps)

    def _repr_jpeg_(self) -> bytes:
        return jpeg(self.draw())


@dataclass(frozen=True)
class Explainer:
    pipeline: Pipeline
    photo: Photo
    candidates: Candidates

    def __call__(self, person: Detection, thing: Detection | None) -> Explanation:
        found, model = self.candidates.proposals, self.pipeline.model
        chosen = [self._place(one) for one in (person, thing) if one]
        views = (view for view in self.candidates.views if chosen[0] in view.people)
        window, features, *_ = next(views, (None, None))
        if window is None or features is None:
            raise UsageError("only a person can be explained, by a model that reads pixels.")
        pair = np.array([[0, 1 if thing else -1]])
        inputs = self.pipeline.inputs(found[np.array(chosen)], pair, window, features)
        scores, _, attention, *_ = model.run({name: array[None] for name, array in inputs.items()})

        # A batch of feature maps of one cell each, which every box covers.
        count, grid = len(inputs["cells"]), features.cells.shape[:2]
        alone = inputs | {"inside": inputs["inside"][:1], "bins": inputs["bins"][..., :1].copy()}
        alone["bins"][1:] = 1
        batch = {
            name: np.repeat(one[None], count, 0) for name, one in alone.items() if name != "cells"
        }
        evidence = model.run(batch | {"cells": inputs["cells"][:, None]})[1][:, 0]
        verbs = model.description.verbs
        order = [at for at in np.argsort(-scores[0, 0]) if inputs["possible"][0, at]]
        covered = inputs["bins"].sum(1).max(0)
        read = np.maximum(covered / max(covered.max(), 1e-6), attention[0, 0] / attention.max())
        evidence = (evidence - evidence.mean(0)) * read[:, None]
        activations = {verbs[at]: evidence[:, at].reshape(grid) for at in order}
        # A taught verb has no map, and those of other verbs would mislead in its place.
        likeliest = () if model.taught else tuple(activations)[:2]
        looked = attention[0, 0].reshape(grid)
        return Explanation(person, thing, features.view, looked, activations, self.photo, likeliest)

    def _place(self, detection: Detection) -> int:
        found = self.candidates.proposals
        box = geometry.clipped(np.array(detection.box), self.photo.width, self.photo.height)
        other_label = found.labels != self.pipeline.model.lexicon.objects.index(detection.label)
        return int((np.abs(found.boxes - box).sum(1) + other_label).argmin())
