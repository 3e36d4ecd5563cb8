"""The phrasebook: what turns SigLIP's likeness to any phrase into a score."""

from functools import cache
from pathlib import Path

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.detect.pipeline import Candidates
from whodoes.runtime.folder import Description, ModelFolder

KIND = "phrases"
# Likeness is counted in hundredths, about as SigLIP's own logits are.
SCALE = 100
# The rivals are summed up at two sharpnesses: how well most fit, and how well the best does.
SHARPNESS = (0.4, 1.0)
# What is known of a person, and of a pair, whatever the phrase.
CUES = (
    "most rivals",
    "best rival",
    "person's score",
    "person's size",
    "link",
    "no object",
    "offset",
)
SUREST_LOGIT = 6


class PhraseDescription(Description):
    kind: str = KIND
    # The weight of a phrase's likeness, and of each of CUES.
    likeness: float
    cues: dict[str, float]
    # The HICO-DET interactions that the default answer has, as verb and object.
    wider: tuple[tuple[str, str], ...] = ()


class Phrasebook:
    """`rivals` start with HICO-DET's classes, in the order of `hico.ALL`."""

    def __init__(self, description: PhraseDescription, rivals: Floats) -> None:
        self.description, self.rivals = description, rivals.astype(np.float32)
        self._weights = np.array([description.cues[name] for name in CUES])

    def logits(self, candidates: Candidates, likeness: Floats) -> Floats:
        """(pairs, phrases). No phrase's logit depends on another phrase."""
        return self.weighed(cues(candidates, self.rivals), likeness)

    def weighed(self, cues: Floats, likeness: Floats) -> Floats:
        return np.asarray(self.description.likeness * likeness + (cues @ self._weights)[:, None])


@cache
def load_phrasebook(name: str | Path = "default") -> Phrasebook:
    folder = ModelFolder(name, KIND)
    return Phrasebook(folder.description(PhraseDescription), folder.weights()["rivals"])


def scaled_dots(embeddings: Floats, vectors: Floats) -> Floats:
    """(people, phrases). A matrix product would leave BLAS spinning a thread on every core."""
    return np.asarray(np.vecdot(SCALE * embeddings.astype(vectors.dtype)[:, None], vectors))


def likeness_to(candidates: Candidates, vectors: Floats) -> Floats:
    """Of each pair's person to each phrase: (pairs, phrases)."""
    rows, embeddings = person_rows(candidates)
    return np.asarray(scaled_dots(embeddings, vectors)[rows])


def cues(candidates: Candidates, rivals: Floats) -> Floats:
    """(pairs, CUES)."""
    found, (person, thing) = candidates.proposals, candidates.pairs.T
    rows, embeddings = person_rows(candidates)
    fits = scaled_dots(embeddings, rivals)
    best = fits.max(1)
    rivalry = [
        (best + np.log(np.exp(one * (fits.T - best)).sum(0)) / one)[rows] for one in SHARPNESS
    ]
    sure = found.scores[person].clip(0.01, 0.9999)
    areas = geometry.areas(found.boxes[person]).clip(1)
    # Beside the largest person who is surely one.
    size = np.log(areas / areas[sure >= min(0.9, sure.max())].max()).clip(-3, 0)
    own = np.log(sure / (1 - sure)).clip(max=SUREST_LOGIT)
    link = np.where(thing < 0, 0, np.log(_links(candidates).clip(1e-3)))
    return np.stack([*rivalry, own, size, link, thing < 0, np.ones(len(person))], 1)


def person_rows(candidates: Candidates) -> tuple[np.ndarray, Floats]:
    """Each pair's row among the people's embeddings."""
    assert candidates.embeddings is not None
    return np.searchsorted(
        candidates.proposals.people, candidates.pairs[:, 0]
    ), candidates.embeddings


def _links(candidates: Candidates) -> Floats:
    """From 0 to 1: the thing is there, it is near, and GTNet sees nobody else do more with it."""
    found, (person, thing) = candidates.proposals, candidates.pairs.T
    near = 1 / (1 + geometry.gaps(found.boxes[person], found.boxes[thing]))
    busy, busiest = candidates.scores.max(1) + 0.05, np.zeros(len(found) + 1)
    np.maximum.at(busiest, thing, busy)
    return np.asarray(found.scores[thing] * near * busy / busiest[thing])
