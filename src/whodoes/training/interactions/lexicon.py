"""A new model's word vectors, verb vectors and table of possible verbs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from whodoes.boxes import Floats
from whodoes.datasets.lines import text_file
from whodoes.detect.pairing import Lexicon
from whodoes.errors import InputError, UsageError
from whodoes.pretrained.text import TextEncoder
from whodoes.runtime.network import Hardware
from whodoes.training.interactions.corpus import Corpus
from whodoes.training.interactions.recipes import Recipe
from whodoes.vocabulary import NULL, OTHER, VERB_PHRASES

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
    return vectors


def read_glove(path: Path, names: Sequence[str]) -> Floats:
    """Each name's mean over its words, from lines of a word and its numbers."""
    spelt = [name.lower().replace("_", " ").split() for name in names]
    wanted, vectors = {word for words in spelt for word in words}, dict[str, list[float]]()
    with text_file(path) as lines:
        for number, line in enumerate(lines, 1):
            word, _, rest = line.strip().partition(" ")
            # The largest files also have entries of several words.
            if word in wanted and word not in vectors and not rest[:1].isalpha():
                try:
                    vectors[word] = [float(value) for value in rest.split()]
                except ValueError:
                    raise InputError(f"{path}, line {number}", _NOT_GLOVE) from None
    if missing := sorted(wanted - vectors.keys()):
        raise InputError(path, f"it has no vector for {', '.join(missing[:5])}. {_GLOVE}")
    if len({len(vector) for vector in vectors.values()} - {0}) != 1 or [] in vectors.values():
        raise InputError(path, f"its vectors differ in length. {_GLOVE}")
    return np.array([np.mean([vectors[word] for word in words], 0) for words in spelt])


_GLOVE = "Give a whole GloVe text file, such as glove.6B.300d.txt."
_NOT_GLOVE = f"not a word and its numbers. {_GLOVE}"


def build_lexicon(corpus: Corpus, recipe: Recipe, hardware: Hardware) -> Lexicon:
    objects = corpus.objects
    names = [name for at, name in enumerate(objects.names) if at != NULL]
    verbs: Floats
    if recipe.network.published:
        if recipe.glove is None:
            raise UsageError("the paper's GTNet reads GloVe. Add --glove glove.6B.300d.txt.")
        words, verbs = read_glove(recipe.glove, ["persons", *names[1:]]), np.eye(len(corpus.verbs))
    else:
        encoder = TextEncoder(hardware)
        words = _spread(encoder, [[f"a photo of a {name}."] for name in names])
        ways = (VERB_PHRASES.get(verb, [verb.replace("_", " ")]) for verb in corpus.verbs)
        verbs = _spread(encoder, [[f"a photo of a person {way}." for way in own] for own in ways])
    # As they are stored.
    words, verbs = (one.astype(np.float16).astype(np.float32) for one in (words, verbs))

    possible = corpus.seen_together() | (not recipe.mask_verbs)
    if recipe.network.published:
        possible[NULL] |= np.isin(
            corpus.verbs, [one.verb for _, one in corpus.links() if not one.object]
        )
    else:
        possible[:, possible.sum(0) >= OPEN_VERB_KINDS] = True
        possible[OTHER] |= possible.any(0) & ~np.isin(corpus.verbs, list(BOUND_VERBS))
        possible[NULL] = True
    return Lexicon(np.insert(words, NULL, 0, 0), verbs, possible, objects)
