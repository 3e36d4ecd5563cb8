"""What a lesson covers, as the labels show it: phrases, objects, and verbs that exclude others."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whodoes import boxes as geometry
from whodoes.detect.pairing import Lexicon
from whodoes.detect.proposals import Proposals
from whodoes.hico import gerund
from whodoes.metrics.tables import MATCH_IOU
from whodoes.phrases.wording import has_subject, named_objects, tidy
from whodoes.training.interactions.corpus import Corpus
from whodoes.vocabulary import NULL, OTHER, PERSON, VERBS

log = logging.getLogger(__name__)

# A verb is reported alone if at least this share of its objects are not found.
UNFOUND_SHARE = 1 / 3
# An object joins a verb's phrase if it is this share of the verb's objects.
USUAL_SHARE = 0.6


@dataclass(frozen=True)
class Syllabus:
    """`possible` is (labels, verbs), and `rivals` (verbs, verbs)."""

    phrases: dict[str, str]
    possible: np.ndarray
    rivals: np.ndarray

    @property
    def verbs(self) -> tuple[str, ...]:
        return tuple(self.phrases)


def phrase_of(verb: str, objects: Sequence[str | None]) -> str:
    """As someone would ask for it: "lift" with boxes is "lifting a box"."""
    first, *rest = words = tidy(verb).split() or [verb]
    if first.isascii() and not (has_subject(words) or any(one.endswith("ing") for one in words)):
        words = [gerund(first), *rest]
    phrase, (usual, count) = " ".join(words), Counter(objects or [None]).most_common(1)[0]
    if usual and count >= USUAL_SHARE * len(objects):
        usual = tidy(usual)
        if not (named_objects(phrase) or usual in phrase):
            return f"{phrase} {'an' if usual[:1] in 'aeiou' else 'a'} {usual}"
    return phrase


def plan(corpus: Corpus, found: Sequence[Proposals], lexicon: Lexicon) -> Syllabus:
    """`found` are the boxes that the model gets in each of the corpus's photos."""
    objects, unfound = defaultdict[str, list[str | None]](list), defaultdict[str, list[str]](list)
    kinds, together = defaultdict[str, set[int]](set), set[tuple[str, str]]()
    for one, boxes in zip(corpus.scenes, found, strict=True):
        overlaps = geometry.iou_table(one.truth.boxes, boxes.boxes) >= MATCH_IOU
        for link in one.scene.interactions:
            others = (other for other in one.scene.interactions if other.person == link.person)
            together |= {(link.verb, other.verb) for other in others}
            objects[link.verb].append(link.object.label if link.object else None)
            if link.object is None:
                kinds[link.verb].add(NULL)
                continue
            label = lexicon.objects.index(link.object.label)
            same = overlaps[link.object.index] & ((boxes.labels == PERSON) == (label == PERSON))
            if not same.any():
                unfound[link.verb].append(link.object.label)
            elif label not in boxes.labels[same]:
                # The detector has its own name for it, such as "truck" for a forklift.
                kinds[link.verb].add(boxes.labels[same][boxes.scores[same].argmax()])
            kinds[link.verb].add(label)
    # A built-in verb that was checked and never done is a correction too.
    verbs = [verb for verb in corpus.verbs if verb in objects or verb in VERBS]
    possible = np.zeros((len(lexicon.objects), len(verbs)), bool)
    for column, verb in enumerate(verbs):
        possible[list(kinds[verb] - {OTHER}), column] = True
        if verb in VERBS:
            possible[:, column] |= lexicon.possible[:, VERBS.index(verb)]
        if (missed := unfound[verb]) and len(missed) >= UNFOUND_SHARE * len(objects[verb]):
            possible[NULL, column] = True
            log.warning(
                "%s: %d of its %d objects, such as %s, are not among the boxes that are found. "
                "To learn such objects, add --boxes.",
                *(verb, len(missed), len(objects[verb]), Counter(missed).most_common(1)[0][0]),
            )
    new = np.array([verb not in VERBS for verb in verbs])
    apart = np.array([[(one, other) not in together for other in verbs] for one in verbs])
    phrases = {verb: phrase_of(verb, objects[verb]) for verb in verbs}
    return Syllabus(phrases, possible, apart & new & new[:, None] & _compared(corpus, verbs))


def _compared(corpus: Corpus, verbs: Sequence[str]) -> np.ndarray:
    """Whether each of two verbs was looked for in a photo that shows the other."""
    compared = np.zeros((len(verbs), len(verbs)), bool)
    for one in corpus.scenes:
        shown = np.isin(verbs, [link.verb for link in one.scene.interactions])
        compared[shown] |= one.scene.verbs is None or np.isin(verbs, one.scene.verbs)
    return compared & compared.T
