"""What a lesson covers, as the labels show it: phrases, objects, and verbs that exclude others."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Corners
from whodoes.detect.pairing import Lexicon
from whodoes.detect.pipeline import Candidates
from whodoes.metrics.tables import MATCH_IOU
from whodoes.training.interactions.corpus import Corpus
from whodoes.training.lessons.phrasing import phrase_of
from whodoes.vocabulary import NULL, OTHER, PERSON, VERBS

log = logging.getLogger(__name__)

# From this share of a verb's interactions without a found object, it is reported alone.
ALONE_SHARE = 1 / 3


@dataclass(frozen=True)
class Syllabus:
    """`possible` is (labels, verbs), and `rivals` (verbs, verbs). The `alone` need no object."""

    phrases: dict[str, str]
    possible: np.ndarray
    rivals: np.ndarray
    alone: tuple[str, ...]

    @property
    def verbs(self) -> tuple[str, ...]:
        return tuple(self.phrases)


def plan(
    corpus: Corpus, seen: Sequence[Candidates], lexicon: Lexicon, is_word: Callable[[str], bool]
) -> Syllabus:
    """`seen` is what the model makes of each of the corpus's photos."""
    objects, unfound = defaultdict[str, list[str | None]](list), defaultdict[str, list[str]](list)
    kinds, together = defaultdict[str, set[int]](set), set[tuple[str, str]]()
    for one, candidates in zip(corpus.scenes, seen, strict=True):
        for link in one.scene.interactions:
            others = (other for other in one.scene.interactions if other.person == link.person)
            together |= {(link.verb, other.verb) for other in others}
            objects[link.verb].append(link.object.label if link.object else None)
            if link.object is None:
                kinds[link.verb].add(NULL)
                continue
            label = lexicon.objects.index(link.object.label)
            names = _names_found(candidates, link.person.box, link.object.box, label == PERSON)
            if not names:
                unfound[link.verb].append(link.object.label)
            # The detector may have its own name for it, such as "truck" for a forklift.
            kinds[link.verb] |= {label, *(() if label in names else names[:1])}
    # A built-in verb that was checked and never done is a correction too.
    verbs = [verb for verb in corpus.verbs if verb in objects or verb in VERBS]
    possible, alone = np.zeros((len(lexicon.objects), len(verbs)), bool), []
    for column, verb in enumerate(verbs):
        possible[list(kinds[verb] - {OTHER}), column] = True
        missed, least = unfound[verb], max(ALONE_SHARE * len(objects[verb]), 1)
        if len(missed) + objects[verb].count(None) >= least:
            possible[NULL, column] = True
            alone.append(verb)
        elif verb not in VERBS and possible[NULL, column]:
            alone.append(verb)
        if verb in VERBS:
            possible[:, column] |= lexicon.possible[:, VERBS.index(verb)]
        if len(missed) >= least:
            log.warning(
                "%s: %d of its %d objects, such as %s, are not found near their person, so it is "
                "also reported alone. To learn such objects, bring them with --boxes.",
                *(verb, len(missed), len(objects[verb]), Counter(missed).most_common(1)[0][0]),
            )
    new = np.array([verb not in VERBS for verb in verbs])
    apart = np.array([[(one, other) not in together for other in verbs] for one in verbs])
    rivals = apart & new & new[:, None] & _compared(corpus, verbs)
    phrases = {verb: phrase_of(verb, objects[verb], is_word) for verb in verbs}
    return Syllabus(phrases, possible, rivals, tuple(alone))


def _names_found(seen: Candidates, person: Corners, thing: Corners, human: bool) -> list[int]:
    """The label indices under which an object is paired with its person, the surest first."""
    found, pairs = seen.proposals, seen.pairs[seen.pairs[:, 1] >= 0]
    fits = geometry.iou(found.boxes[pairs], np.array([person, thing])).min(1) >= MATCH_IOU
    things = found[pairs[fits & ((found.labels[pairs[:, 1]] == PERSON) == human), 1]]
    return list(things.labels[np.argsort(-things.scores)].tolist())


def _compared(corpus: Corpus, verbs: Sequence[str]) -> np.ndarray:
    """Whether each of two verbs was looked for in a photo that shows the other."""
    compared = np.zeros((len(verbs), len(verbs)), bool)
    for one in corpus.scenes:
        shown = np.isin(verbs, [link.verb for link in one.scene.interactions])
        compared[shown] |= one.scene.verbs is None or np.isin(verbs, one.scene.verbs)
    return compared & compared.T
