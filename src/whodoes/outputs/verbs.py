"""A vocabulary as records, and as lines of the table."""

from collections.abc import Iterator
from itertools import compress
from textwrap import wrap

import numpy as np

from whodoes.detect.answer import Terms
from whodoes.outputs.results import Layout, Record
from whodoes.text import printable
from whodoes.vocabulary import OBJECTS

_LINE = "{:<18} {:<8} {}"


def verb_records(terms: Terms, learned: np.ndarray) -> Iterator[Record]:
    """`learned` is the model's own table of possible verbs. A verb may be trained only in part."""
    for column, verb in enumerate(terms.verbs):
        possible, trained = terms.possible[: len(OBJECTS), column], verb in terms.trained
        own = learned[: len(OBJECTS), column] if trained else np.zeros_like(possible)
        if trained:
            objects = list(compress(OBJECTS, own))
            yield {
                "verb": verb,
                "trained": True,
                "alone": verb in terms.objectless,
                "objects": objects,
            }
        if objects := list(compress(OBJECTS, possible & ~own)):
            yield {"verb": verb, "trained": False, "alone": False, "objects": objects}


def _lines(record: Record) -> list[str]:
    objects = ["any"] if len(record["objects"]) == len(OBJECTS) else record["objects"]
    first, *rest = wrap(", ".join(objects + ["none"] * record["alone"]), 70) or [""]
    head = _LINE.format(
        printable(record["verb"]), "labels" if record["trained"] else "words", first
    )
    return [head, *(_LINE.format("", "", line) for line in rest)]


VERBS = Layout((), lambda record: [record], _LINE.format("VERB", "FROM", "OBJECTS"), _lines)
