"""Which pairs GTNet is asked about, and its inputs for one picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect.features import FeatureMap
from whodoes.detect.proposals import ODDS_RATIO, Proposals
from whodoes.vocabulary import NULL, OBJECTS, OTHER, PERSON, Objects

Inputs: TypeAlias = dict[str, NDArray[Any]]

_FLYING = [OBJECTS.index(name) for name in ("sports ball", "frisbee", "kite")]


class Pairing(BaseModel):
    """Which pairs GTNet is asked about."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # Boxes under these scores are in no pair.
    person_score: float = Field(default=0, ge=0, le=1)
    object_score: float = Field(default=0, ge=0, le=1)
    # Each person is paired with this many of the nearest, so a crowd costs no more per head.
    objects_each: NonNegativeInt = 14
    people_each: NonNegativeInt = 3
    # In person sizes. Only people and things that fly are paired from farther away. 0 is no limit.
    reach: float = Field(default=1.5, ge=0)
    # What the odds of boxes from another detector are multiplied by.
    given_odds: float = Field(default=ODDS_RATIO, gt=0)


@dataclass(frozen=True)
class Lexicon:
    """Vectors for each label index and each verb, and which (label, verb) can occur."""

    words: Floats
    verbs: Floats
    possible: NDArray[np.bool_]
    objects: Objects

    def including(self, labels: Iterable[str]) -> "Lexicon":
        """With an index for each new label, which GTNet reads as any unknown thing."""
        objects = Objects([*self.objects.added, *labels])
        rows = np.arange(len(objects))
        rows[len(self.objects) :] = OTHER
        return Lexicon(self.words[rows], self.verbs, self.possible[rows], objects)


def choose_pairs(proposals: Proposals, rules: Pairing) -> Indices:
    """(pairs, 2) as person and object. An object of -1 is the null object."""
    is_person, boxes = proposals.labels == PERSON, proposals.boxes
    sure = proposals.scores >= np.where(is_person, rules.person_score, rules.object_score)
    people = np.flatnonzero(is_person & sure)
    own = boxes[people, None]
    scale = np.sqrt(geometry.areas(own)).clip(1e-3)
    gaps = geometry.gaps(own, boxes)
    apart = np.abs(geometry.centres(own) - geometry.centres(boxes)).max(2) / scale
    flying = np.isin(proposals.labels, _FLYING)
    costs = 3 * gaps * ~flying + 0.3 * apart - proposals.scores**2
    costs[((gaps > (rules.reach or np.inf)) & ~flying & ~is_person) | ~sure] = np.inf
    costs[np.arange(len(people)), people] = np.inf
    pairs = [np.stack([people, np.full_like(people, -1)], 1)]
    for kind, count in ((~is_person, rules.objects_each), (is_person, rules.people_each)):
        offered = np.where(kind, costs, np.inf)
        nearest = np.argsort(offered, 1, kind="stable")[:, :count]
        rows, ranks = np.nonzero(np.isfinite(np.take_along_axis(offered, nearest, 1)))
        pairs.append(np.stack([people[rows], nearest[rows, ranks]], 1))
    return np.concatenate(pairs)


def _after_null(values: NDArray[Any], null: float = 0) -> NDArray[Any]:
    return np.concatenate([np.full((1, *values.shape[1:]), null, values.dtype), values])


def layout_inputs(proposals: Proposals, pairs: Indices, window: Floats, lexicon: Lexicon) -> Inputs:
    """GTNet's pixel-free inputs, without the batch axis or the verbs."""
    size = geometry.sizes(window)
    boxes = (proposals.boxes - np.tile(window[:2], 2)) / size.max()
    labels = _after_null(proposals.labels, NULL)
    return {
        "boxes": _after_null(boxes.astype(np.float32)),
        "scores": _after_null(proposals.scores.astype(np.float32), 1),
        "words": lexicon.words[labels],
        "frame": (size / size.max()).astype(np.float32),
        "pairs": pairs.astype(np.int64) + 1,
        "possible": lexicon.possible[labels[pairs[:, 1] + 1]],
    }


def pixel_inputs(boxes: Floats, features: FeatureMap, embeddings: Floats, roi_size: int) -> Inputs:
    """GTNet's other inputs, without the batch axis."""
    steps = np.indices((roi_size, roi_size), np.float32)[::-1].reshape(2, -1).T
    bin_size = geometry.sizes(boxes)[:, None] / roi_size
    bins = geometry.around(boxes[:, None, :2] + (steps + 0.5) * bin_size, bin_size)
    coverage = features.coverage(bins.reshape(-1, 4)).reshape(len(boxes), roi_size**2, -1)
    return {
        "cells": features.cells.reshape(coverage.shape[2], -1).astype(np.float32, copy=False),
        "inside": np.ones(coverage.shape[2], np.float32),
        "bins": _after_null(coverage.astype(np.float32)),
        "embeddings": _after_null(embeddings.astype(np.float32)),
    }
