"""A new model's word vectors, verb vectors and table of possible verbs."""

from collections.abc import Sequence

import numpy as np

from whodoes.boxes import Floats
from whodoes.detect.pairing import Lexicon
from whodoes.runtime.network import Hardware
from whodoes.runtime.text import TextEncoder
from whodoes.training.interactions.corpus import Corpus
from whodoes.vocabulary import NULL, OBJECTS, OTHER, VERB_PHRASES, Objects

VECTOR_LENGTH = 5
# A verb seen with this many kinds of object is taken to go with any.
OPEN_VERB_KINDS = 20
# Verbs that name their object: an unknown thing is not skied or kicked.
BOUND_VERBS = {"ski", "surf", "skateboard", "snowboard", "talk_on_phone", "work_on_computer"}


def _spread(encoder: TextEncoder, meanings: Sequence[Sequence[str]]) -> Floats:
    """One vector for each list of phrases. What all of them share is taken out."""
    vectors = np.array([encoder(phrases).mean(0) for phrases in meanings])
    if len(vectors) > 1:
        vectors -= vectors.mean(0)
    vectors *= VECTOR_LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return vectors.astype(np.float16).astype(np.float32)


def build_lexicon(corpus: Corpus, hardware: Hardware) -> Lexicon:
    encoder = TextEncoder(hardware)
    words = _spread(encoder, [[f"a photo of a {name}."] for name in (*OBJECTS, "thing")])
    actions = (VERB_PHRASES.get(verb, [verb.replace("_", " ")]) for verb in corpus.verbs)
    verbs = _spread(encoder, [[f"a photo of a person {way}." for way in ways] for ways in actions])

    possible = np.zeros((NULL + 1, len(corpus.verbs)), bool)
    for labelled in corpus.scenes:
        for link in labelled.scene.interactions:
            if link.object is not None:
                possible[
                    labelled.truth.labels[link.object.index], corpus.verbs.index(link.verb)
                ] = 1
    possible[:, possible.sum(0) >= OPEN_VERB_KINDS] = True
    possible[OTHER] |= possible.any(0) & ~np.isin(corpus.verbs, list(BOUND_VERBS))
    possible[NULL] = True
    return Lexicon(np.concatenate([words, np.zeros_like(words[:1])]), verbs, possible, Objects())
