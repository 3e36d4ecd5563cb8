"""SigLIP's say on V-COCO's verbs, from their words: too few photos are labelled to learn it."""

from dataclasses import dataclass

import numpy as np

from whodoes import hico
from whodoes.boxes import Floats, Indices
from whodoes.detect.proposals import with_odds
from whodoes.vocabulary import NULL, OTHER, VERBS

# In logits, for a likeness of 1. Chosen on the training photos, where 20 to 40 do about as well.
WEIGHT = 30


def deed_vectors(rivals: Floats) -> Floats:
    """(VERBS, width): what each verb adds to a phrase, in logits. Zero if HICO-DET lacks it.

    "Throwing a frisbee" mostly says "frisbee", so each of HICO-DET's phrases is taken less the
    mean of its object's, and a verb is the mean of what is left of its phrases.
    """
    phrases, objects = rivals[: len(hico.ALL)], np.array([one.object for one in hico.ALL])
    own = np.array([[one.vcoco_verb == verb for one in hico.ALL] for verb in VERBS], np.float32)
    own /= own.sum(1, keepdims=True).clip(1)
    siblings = objects[:, None] == objects
    shares = own - own @ (siblings / siblings.sum(1))
    return np.asarray(WEIGHT * shares.astype(np.float32) @ phrases)


@dataclass(frozen=True)
class Deeds:
    """`usual` is (labels up to OTHER, VERBS): the fit of those who do that with such an object."""

    vectors: Floats
    usual: Floats

    def revised(self, scores: Floats, embeddings: Floats, labels: Indices) -> Floats:
        """GTNet's (pairs, VERBS), from each pair's person's embedding and its object's label."""
        fits = embeddings.astype(np.float32) @ self.vectors.T
        judged = (labels != NULL) & embeddings.any(1)
        ratio = np.exp((fits - self.usual[labels.clip(max=OTHER)]) * judged[:, None])
        return with_odds(scores, ratio)
