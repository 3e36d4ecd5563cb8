"""What an answer is put in: a model's own verbs, HICO-DET's, or the user's phrases."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from whodoes import boxes as geometry
from whodoes import hico
from whodoes.boxes import Floats
from whodoes.detect.answer import Terms
from whodoes.detect.model import InteractionModel, Taught
from whodoes.detect.pipeline import Candidates
from whodoes.errors import UsageError
from whodoes.phrases.book import Phrasebook, likeness_to, load_phrasebook, person_rows
from whodoes.phrases.taught import lesson_inputs, pair_rows, with_lesson
from whodoes.phrases.vectors import phrase_vectors
from whodoes.phrases.wording import named_objects
from whodoes.runtime.network import Hardware, sigmoid
from whodoes.vocabulary import DEFAULT_MIN_SCORE, NULL, OBJECTS, VERBS, Conflicts, Objects

Vocabulary: TypeAlias = Literal["default", "hico-det"]

# A phrase whose object is not found keeps this share of its score: too little for the default.
OBJECT_MISSING = 0.9 * DEFAULT_MIN_SCORE
# How fast a HICO-DET verb's score falls with its likeness behind the best verb of its object.
SIBLING_SHARPNESS = 0.7
# How far behind that verb an asked phrase may be, since its wording is another.
SIBLING_MARGIN = 1
SAME_PERSON_IOU = 0.6


class Lexis:
    """The model's own verbs. `terms` describes the columns of `scores`."""

    def __init__(self, model: InteractionModel) -> None:
        about, lexicon = model.description, model.lexicon
        self.terms = Terms(
            *(about.verbs, lexicon.possible, about.objectless_verbs, about.verbs, lexicon.objects),
            Conflicts(several_object_verbs=about.several_object_verbs),
        )

    def scores(self, candidates: Candidates) -> Floats:
        """(pairs, verbs)."""
        return candidates.scores


class Wider(Lexis):
    """Those with SigLIP's say, and for each pair at most one of HICO-DET's that they lack."""

    def __init__(self, model: InteractionModel, book: Phrasebook) -> None:
        super().__init__(model)
        own, self._book = self.terms, book
        self._added = np.array([one in book.description.wider for one in hico.ALL])
        verbs = tuple(dict.fromkeys([*own.verbs, *(verb for verb, _ in book.description.wider)]))
        self._columns = np.array(
            [verbs.index(one.verb) if one.verb in verbs else 0 for one in hico.ALL]
        )
        possible = np.pad(own.possible, ((0, 0), (0, len(verbs) - len(own.verbs))))
        possible[_LABELS[self._added], self._columns[self._added]] = True
        self.terms = own._replace(verbs=verbs, possible=possible)

    def scores(self, candidates: Candidates) -> Floats:
        (rows, embeddings), labels = person_rows(candidates), candidates.object_labels
        scores = self._book.deeds.revised(candidates.scores, embeddings[rows], labels)
        scores = np.pad(scores, ((0, 0), (0, len(self.terms.verbs) - len(VERBS))))
        if np.isin(labels, _LABELS[self._added]).any():
            added = hico_scores(candidates, self._book) * self._added
            rows = np.flatnonzero(added.any(1))
            scores[rows, self._columns[added[rows].argmax(1)]] = added[rows].max(1)
        return scores


class WithLesson(Wider):
    """Those, and a user's own. Where the lesson judges a verb and an object, it has the say."""

    def __init__(self, model: InteractionModel, taught: Taught, book: Phrasebook) -> None:
        super().__init__(model, book)
        self.terms, self._taught, self._lesson = (
            with_lesson(self.terms, taught),
            taught,
            model.lesson,
        )
        self._taught_columns = [self.terms.verbs.index(verb) for verb in taught.verbs]

    def scores(self, candidates: Candidates) -> Floats:
        scores, columns = super().scores(candidates), self._taught_columns
        inputs = lesson_inputs(pair_rows(candidates, self._book), self._taught, self._book)
        own = sigmoid(self._lesson(**inputs)[0].astype(float))
        scores[:, columns] = np.where(inputs["possible"], own, scores[:, columns])
        return scores


class HicoDet(Lexis):
    """All 600 classes. Where V-COCO has the same interaction, GTNet has half the say."""

    def __init__(self, model: InteractionModel, book: Phrasebook) -> None:
        self._book, own = book, model.description.verbs
        verbs = tuple(sorted({one.verb for one in hico.ALL}))
        self._columns = np.eye(len(verbs))[[verbs.index(one.verb) for one in hico.ALL]]
        same = np.array(
            [own.index(one.vcoco_verb) if one.vcoco_verb in own else -1 for one in hico.ALL]
        )
        self._same = np.where(model.lexicon.possible[_LABELS, same], same, -1)
        objects = model.lexicon.objects
        possible = np.eye(len(objects))[_LABELS].T @ self._columns > 0
        self.terms = Terms(verbs, possible, (), (), objects)

    def scores(self, candidates: Candidates) -> Floats:
        scores = hico_scores(candidates, self._book)
        blended = np.sqrt(scores * candidates.scores[:, self._same])
        return np.asarray(np.where(self._same < 0, scores, blended) @ self._columns)


class Asked(Lexis):
    def __init__(
        self, phrases: Sequence[str], objects: Objects, book: Phrasebook, hardware: Hardware
    ) -> None:
        self._book, self._vectors = book, phrase_vectors(phrases, hardware).astype(float)
        possible = np.zeros((len(objects), len(phrases)), bool)
        for column, phrase in enumerate(phrases):
            possible[list(named_objects(phrase)), column] = True
        self._weights = possible.astype(float)
        self._weights[NULL] = np.where(possible.any(0), OBJECT_MISSING, 1)
        self.terms = Terms(tuple(phrases), self._weights > 0, tuple(phrases), (), objects)

    def scores(self, candidates: Candidates) -> Floats:
        likeness, things = likeness_to(candidates, self._vectors), candidates.pairs[:, 1]
        logits = self._book.logits(candidates, likeness)
        # Any phrase about a horse fits a horse, so it must keep up with HICO-DET's verbs for one.
        best = _best_sibling(
            candidates, likeness_to(candidates, self._book.rivals[: len(hico.ALL)])
        )
        logits += (likeness + SIBLING_MARGIN - best).clip(max=0)
        # And whoever fits it worse than another person at the same thing is likely a bystander.
        leading = np.full((len(candidates.proposals) + 1, logits.shape[1]), -np.inf)
        np.maximum.at(leading, things, logits)
        logits += (logits - leading[things]) * (things >= 0)[:, None]
        weights = self._weights[candidates.object_labels] * _only_boxes(candidates)[:, None]
        return np.asarray(sigmoid(logits) * weights)


_LABELS = np.array([OBJECTS.index(one.object) for one in hico.ALL])


def hico_scores(candidates: Candidates, book: Phrasebook) -> Floats:
    """(pairs, hico.ALL). The verbs of one object look alike, so they also compete."""
    likeness = likeness_to(candidates, book.rivals[: len(hico.ALL)])
    own = candidates.object_labels[:, None] == _LABELS
    lead = np.exp(SIBLING_SHARPNESS * (likeness - _best_sibling(candidates, likeness)).clip(max=0))
    return np.asarray(sigmoid(book.logits(candidates, likeness)) * lead * own)


def _best_sibling(candidates: Candidates, likeness: Floats) -> Floats:
    """From (pairs, hico.ALL), the best among the verbs of each pair's object: (pairs, 1)."""
    own = candidates.object_labels[:, None] == _LABELS
    return np.asarray(np.where(own, likeness, -np.inf).max(1, keepdims=True))


def _only_boxes(candidates: Candidates) -> np.ndarray:
    """For each pair, false if its person is a second, worse box of someone."""
    found, people = candidates.proposals, candidates.proposals.people
    person = candidates.pairs[:, 0]
    same = geometry.iou_table(found.boxes[person], found.boxes[people]) > SAME_PERSON_IOU
    return np.asarray(~(same & (found.scores[person, None] < found.scores[people])).any(1))


def choose_lexis(
    model: InteractionModel, phrases: Sequence[str], vocabulary: Vocabulary, hardware: Hardware
) -> Lexis:
    if vocabulary not in ("default", "hico-det"):
        raise UsageError(f"unknown vocabulary {vocabulary!r}: use default or hico-det.")
    if phrases and vocabulary != "default":
        raise UsageError("asked phrases are the whole vocabulary. Leave out the other one.")
    if not model.reads_words:
        if phrases or vocabulary != "default":
            what = "be asked phrases" if phrases else "speak HICO-DET's verbs"
            name = model.name.partition("@")[0]
            raise UsageError(
                f"the model {name} has no text side, so it cannot {what}. Use default."
            )
        return Lexis(model)
    if phrases:
        return Asked(phrases, model.lexicon.objects, load_phrasebook(), hardware)
    if vocabulary == "hico-det":
        return HicoDet(model, load_phrasebook())
    if model.taught:
        return WithLesson(model, model.taught, load_phrasebook())
    return Wider(model, load_phrasebook()) if model.description.verbs == VERBS else Lexis(model)
