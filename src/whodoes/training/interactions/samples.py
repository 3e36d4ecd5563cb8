"""From labels and detections to padded batches, and the loss on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from whodoes import boxes as geometry
from whodoes.detect.pairing import Inputs, Lexicon, choose_pairs, layout_inputs
from whodoes.detect.proposals import Proposals
from whodoes.gtnet.loss import symmetric_cross_entropy
from whodoes.metrics.pairs import MATCH_IOU
from whodoes.training.interactions.corpus import Labelled
from whodoes.vocabulary import OTHER, PERSON

UNKNOWN_LABEL_SHARE = 0.02
# Below this overlap with any true person, a detected person is somebody who has no box.
STRANGER_IOU = 0.1


@dataclass(frozen=True)
class Sampler:
    lexicon: Lexicon
    verbs: tuple[str, ...]

    def sample(self, labelled: Labelled, found: Proposals, mirror: bool) -> Inputs:
        """Pixel-free inputs, with `links` and `known` as (pairs, verbs).

        `found` is in the mirror image if `mirror`. `links` numbers the true interaction that a
        pair would match, from 1, and `known` says where the labels can judge.
        """
        scene, truth = labelled.scene, labelled.truth
        pairs = choose_pairs(found)
        frame = np.array([0, 0, scene.width, scene.height], np.float32)
        inputs = layout_inputs(found, pairs, frame, self.lexicon)
        true_boxes = geometry.mirrored(truth.boxes, scene.width) if mirror else truth.boxes
        overlaps = geometry.iou_table(found.boxes, true_boxes)
        with_people = (overlaps * (truth.labels == PERSON))[pairs[:, 0]]
        who, best = with_people.argmax(1), with_people.max(1)
        links = np.zeros(inputs["possible"].shape, np.int64)
        objectless = pairs[:, 1] < 0
        for number, link in enumerate(scene.interactions, 1):
            verb = self.verbs.index(link.verb)
            own = (who == link.person.index) & (best >= MATCH_IOU)
            matched = np.zeros_like(own)
            if link.object is not None:
                matched = own & ~objectless & inputs["possible"][:, verb]
                matched &= overlaps[pairs[:, 1], link.object.index] >= MATCH_IOU
            # An action whose object was not found goes to the null object.
            links[matched if matched.any() else own & objectless, verb] = number
        judged = np.isin(who, labelled.actors) & (best >= STRANGER_IOU)
        checked = np.isin(self.verbs, self.verbs if scene.verbs is None else scene.verbs)
        return inputs | {
            "links": links,
            "known": judged[:, None] & checked & inputs["possible"],
            "model_labelled": np.array([labelled.model_labelled], np.float32),
        }


def shaken(found: Proposals, generator: np.random.Generator) -> Proposals:
    """Slightly other boxes and scores, and now and then a label that the model does not know."""
    sizes = np.tile(geometry.sizes(found.boxes), 2)
    boxes = found.boxes + sizes * generator.normal(0, 0.02, sizes.shape)
    scores = found.scores ** np.exp(generator.normal(0, 0.25, len(found)))
    unknown = (generator.random(len(found)) < UNKNOWN_LABEL_SHARE) & (found.labels != PERSON)
    return replace(found, boxes=boxes, labels=np.where(unknown, OTHER, found.labels), scores=scores)


def by_size(
    samples: Sequence[Inputs], size: int, generator: np.random.Generator
) -> list[list[Inputs]]:
    """Shuffled batches whose members have about as many pairs, to waste little on padding."""
    counts = np.array([len(sample["pairs"]) for sample in samples])
    order = np.argsort(counts * generator.uniform(0.8, 1.25, len(counts)))
    starts = generator.permutation(np.arange(0, len(order), size))
    return [[samples[index] for index in order[start : start + size]] for start in starts]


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

    def __init__(self, verbs: int, reverse_weight: float) -> None:
        super().__init__()
        self.reverse_weight = reverse_weight
        self.rarer = nn.Parameter(torch.zeros(verbs))

    def forward(self, log_scores: Tensor, batch: dict[str, Tensor]) -> Tensor:
        labels = best_matches(log_scores, batch["links"])
        logits = log_scores - (-log_scores.exp()).clamp_min(1e-6 - 1).log1p()
        shifted = nn.functional.logsigmoid(
            logits - 10 * self.rarer * batch["model_labelled"][:, None]
        )
        losses = symmetric_cross_entropy(shifted, labels, 1, self.reverse_weight)
        return (losses * batch["known"]).sum() / len(labels)
