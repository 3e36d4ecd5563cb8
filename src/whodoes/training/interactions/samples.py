"""From labels and detections to padded batches, and the loss on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect.pairing import Inputs, Lexicon, Pairing, choose_pairs, layout_inputs
from whodoes.detect.proposals import Proposals
from whodoes.gtnet.loss import symmetric_cross_entropy
from whodoes.metrics.tables import MATCH_IOU
from whodoes.training.interactions.corpus import Labelled
from whodoes.training.interactions.recipes import Recipe
from whodoes.vocabulary import OTHER, PERSON

Item = TypeVar("Item")

UNKNOWN_LABEL_SHARE = 0.02
# Below this overlap with any true person, a detected person is somebody who has no box.
STRANGER_IOU = 0.1


class Matches(NamedTuple):
    """`links` and `known` are (pairs, verbs).

    `links` numbers the true interaction that a pair would match, from 1, and `known` says where the
    labels can judge. `overlaps` is the IoU of each pair's person with the nearest true one.
    """

    links: Indices
    known: np.ndarray
    overlaps: Floats


def match(
    labelled: Labelled, found: Proposals, pairs: Indices, possible: np.ndarray, verbs: Sequence[str]
) -> Matches:
    scene, truth = labelled.scene, labelled.truth
    overlaps = geometry.iou_table(found.boxes, truth.boxes)
    with_people = (overlaps * (truth.labels == PERSON))[pairs[:, 0]]
    who, best = with_people.argmax(1), with_people.max(1)
    links, objectless = np.zeros(possible.shape, np.int64), pairs[:, 1] < 0
    for number, link in enumerate(scene.interactions, 1):
        verb = verbs.index(link.verb)
        own = (who == link.person.index) & (best >= MATCH_IOU)
        matched = np.zeros_like(own)
        if link.object is not None:
            matched = own & ~objectless & possible[:, verb]
            matched &= overlaps[pairs[:, 1], link.object.index] >= MATCH_IOU
        # An action whose object was not found goes to the null object.
        links[matched if matched.any() else own & objectless, verb] = number
    judged = np.isin(who, labelled.actors) & (best >= STRANGER_IOU)
    checked = np.array([scene.verbs is None or verb in scene.verbs for verb in verbs]) | (links > 0)
    return Matches(links, judged[:, None] & checked & possible, best)


@dataclass(frozen=True)
class Sampler:
    lexicon: Lexicon
    verbs: tuple[str, ...]
    pairing: Pairing

    def sample(
        self, labelled: Labelled, found: Proposals, mirror: bool, moved: Proposals | None = None
    ) -> Inputs:
        """Pixel-free inputs, with the `links` and `known` of their `Matches`.

        `found` is in the mirror image if `mirror`. The network sees them where they were `moved`.
        """
        scene, pairs = labelled.scene, choose_pairs(found, self.pairing)
        frame = np.array([0, 0, scene.width, scene.height], np.float32)
        inputs = layout_inputs(moved or found, pairs, frame, self.lexicon)
        if mirror:
            found = replace(found, boxes=geometry.mirrored(found.boxes, scene.width))
        links, known, _ = match(labelled, found, pairs, inputs["possible"], self.verbs)
        model_labelled = np.array([labelled.model_labelled], np.float32)
        return inputs | {"links": links, "known": known, "model_labelled": model_labelled}


def shaken(found: Proposals, generator: np.random.Generator) -> Proposals:
    """Slightly other boxes and scores, and now and then a label that the model does not know."""
    sizes = np.tile(geometry.sizes(found.boxes), 2)
    boxes = found.boxes + sizes * generator.normal(0, 0.02, sizes.shape)
    scores = found.scores ** np.exp(generator.normal(0, 0.25, len(found)))
    unknown = (generator.random(len(found)) < UNKNOWN_LABEL_SHARE) & (found.labels != PERSON)
    return replace(found, boxes=boxes, labels=np.where(unknown, OTHER, found.labels), scores=scores)


def by_size(
    items: Sequence[Item], samples: Sequence[Inputs], size: int, generator: np.random.Generator
) -> list[list[Item]]:
    """Shuffled batches of items whose samples have about as many pairs, to spare padding."""
    counts = np.array([len(sample["pairs"]) for sample in samples])
    order = np.argsort(counts * generator.uniform(0.8, 1.25, len(counts)))
    starts = generator.permutation(np.arange(0, len(order), size))
    return [[items[index] for index in order[start : start + size]] for start in starts]


def collate(samples: Sequence[Inputs], device: str) -> dict[str, Tensor]:
    batch = {}
    for name, first in samples[0].items():
        shape = np.max([sample[name].shape for sample in samples], 0)
        padded = np.zeros((len(samples), *shape), first.dtype)
        for row, sample in zip(padded, samples, strict=True):
            row[tuple(map(slice, sample[name].shape))] = sample[name]
        batch[name] = torch.from_numpy(padded).to(device)
    return batch


def best_matches(log_scores: Tensor, links: Tensor) -> Tensor:
    """As in scoring, only the best of the pairs that match one true interaction is right."""
    scores, flat = log_scores.detach().flatten(1), links.flatten(1)
    lowest = scores.new_full((len(flat), int(flat.max()) + 1), -torch.inf)
    best = lowest.scatter_reduce(1, flat, scores, "amax").gather(1, flat)
    return ((flat > 0) & (scores == best)).reshape(links.shape).float()


class Objective(nn.Module):
    """Symmetric cross entropy, allowing each verb another rate in model-labelled photos."""

    def __init__(self, verbs: int, recipe: Recipe) -> None:
        super().__init__()
        self.weights = recipe.forward_weight, recipe.reverse_weight
        self.published = recipe.network.published
        self.rarer = nn.Parameter(torch.zeros(verbs))

    def forward(self, log_scores: Tensor, batch: dict[str, Tensor]) -> Tensor:
        links = batch["links"]
        labels = (links > 0).float() if self.published else best_matches(log_scores, links)
        logits = log_scores - (-log_scores.exp()).clamp_min(1e-6 - 1).log1p()
        shifted = nn.functional.logsigmoid(
            logits - 10 * self.rarer * batch["model_labelled"][:, None]
        )
        losses = symmetric_cross_entropy(shifted, labels, *self.weights)
        return (losses * batch["known"]).sum() / (
            len(labels) * (len(self.rarer) if self.published else 1)
        )
