"""What a lesson reads, and a taught model's answer."""

from collections.abc import Sequence

import numpy as np

from whodoes.boxes import Floats
from whodoes.detect.answer import Terms
from whodoes.detect.model import Taught
from whodoes.detect.pairing import Inputs
from whodoes.detect.pipeline import Candidates
from whodoes.phrases.book import CUES, Phrasebook, cues, person_rows, scaled_dots
from whodoes.phrases.wording import named_objects
from whodoes.vocabulary import NULL, VERBS

# GTNet gives 0 to a verb that an object does not admit, which the user's labels may overrule.
LOWEST_PRIOR = 1e-4
# "Feeding a horse" may be labelled without the horse. In logits, what one nearby is worth.
NAMED_OBJECT_WEIGHT = 3


def pair_rows(candidates: Candidates, book: Phrasebook) -> Inputs:
    """What is known of each pair, whatever the verbs. Only `embeddings` has a row for a person."""
    assert candidates.traits is not None
    people, embeddings = person_rows(candidates)
    return {
        "traits": candidates.traits.astype(np.float32),
        "cues": cues(candidates, book.rivals).astype(np.float32),
        "scores": candidates.scores.astype(np.float32),
        "labels": candidates.object_labels,
        "people": people,
        "embeddings": embeddings.astype(np.float32),
    }


def lesson_inputs(rows: Inputs, taught: Taught, book: Phrasebook) -> Inputs:
    """The inputs of `Lesson.forward`."""
    likeness = scaled_dots(rows["embeddings"], taught.vectors)[rows["people"]]
    priors = book.weighed(rows["cues"], likeness)
    for column, (verb, phrase) in enumerate(taught.phrases.items()):
        if verb in VERBS:
            scores = rows["scores"][:, VERBS.index(verb)].clip(LOWEST_PRIOR, 1 - LOWEST_PRIOR)
            priors[:, column] = np.log(scores / (1 - scores))
        elif (named := named_objects(phrase)) and not taught.possible[:NULL, column].any():
            priors[:, column] += NAMED_OBJECT_WEIGHT * (_best_links(rows, named) - 0.5)
    labels = taught.known_labels(rows["labels"])
    in_view = np.abs(rows["embeddings"]).max(1)[rows["people"], None] > 0
    return {name: rows[name] for name in ("traits", "people", "embeddings")} | {
        "priors": priors.astype(np.float32),
        "possible": taught.possible[labels] & in_view,
        "labels": labels,
        "sizes": rows["cues"][:, CUES.index("person's size")],
    }


def _best_links(rows: Inputs, labels: Sequence[int]) -> Floats:
    """For each pair, from 0 to 1: how surely its person is at one of those kinds of object."""
    links = np.exp(rows["cues"][:, CUES.index("link")]) * np.isin(rows["labels"], labels)
    best = np.zeros(len(rows["embeddings"]))
    np.maximum.at(best, rows["people"], links)
    return np.asarray(best[rows["people"]])


def with_lesson(terms: Terms, taught: Taught) -> Terms:
    verbs = tuple(dict.fromkeys([*terms.verbs, *taught.verbs]))
    possible = np.pad(terms.possible, ((0, 0), (0, len(verbs) - len(terms.verbs))))
    labels = taught.known_labels(np.arange(len(possible)))
    possible[:, [verbs.index(verb) for verb in taught.verbs]] |= taught.possible[labels]
    trained = tuple(dict.fromkeys([*terms.trained, *taught.verbs]))
    return terms._replace(verbs=verbs, possible=possible, trained=trained)
