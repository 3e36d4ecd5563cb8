"""A vocabulary as records, and as lines of the table."""

from collections.abc import Iterator
from textwrap import wrap

import numpy as np

from whodoes.detect.answer import Terms
from whodoes.detect.model import InteractionModel
from whodoes.outputs.results import Layout, Record
from whodoes.text import printable
from whodoes.vocabulary import NULL, OBJECTS, OTHER

_LINE = "{:<18} {:<8} {}"


def verb_records(terms: Terms, model: InteractionModel) -> Iterator[Record]:
    """A verb may be trained for some objects, and come from its words for others."""
    learned = dict(zip(model.description.verbs, model.lexicon.possible.T, strict=True))
    if model.taught:
        learned |= zip(model.taught.verbs, model.taught.possible.T, strict=True)

    def named(chosen: np.ndarray) -> list[str]:
        return [terms.objects.names[at] for at in np.flatnonzero(chosen) if at not in (OTHER, NULL)]

    for verb, possible in zip(terms.verbs, terms.possible.T, strict=True):
        if verb in terms.trained:
            alone, objects = verb in terms.objectless, named(learned[verb])
            yield {"verb": verb, "trained": True, "alone": alone, "objects": objects}
            possible = possible & ~learned[verb]
        if objects := named(possible):
            yield {"verb": verb, "trained": False, "alone": False, "objects": objects}


def _lines(record: Record) -> list[str]:
    objects = ["any"] if set(record["objects"]) >= set(OBJECTS) else record["objects"]
    first, *rest = wrap(", ".join(objects + ["none"] * record["alone"]), 70) or [""]
    head = _LINE.format(
        printable(record["verb"]), "labels" if record["trained"] else "words", first
    )
    return [head, *(_LINE.format("", "", line) for line in rest)]


VERBS = Layout({}, lambda record: [record], _LINE.format("VERB", "FROM", "OBJECTS"), _lines)
