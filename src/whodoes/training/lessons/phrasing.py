"""The phrase that a verb's score starts from."""

from collections import Counter
from collections.abc import Callable, Sequence

from whodoes.hico import gerund
from whodoes.phrases.wording import has_subject, named_objects, tidy

# An object joins a verb's phrase if it is this share of the verb's objects.
USUAL_SHARE = 0.6
_PREPOSITIONS = {"in", "up", "off", "out", "near"}


def phrase_of(verb: str, objects: Sequence[str | None], is_word: Callable[[str], bool]) -> str:
    """As someone would ask for it: "lifts" with boxes is "lifting a box"."""
    first, *rest = words = tidy(verb).split() or [verb]
    if not (
        has_subject(words) or first in _PREPOSITIONS or any(one.endswith("ing") for one in words)
    ):
        stems = first, first.removesuffix("s"), first.removesuffix("es"), first.replace("ies", "y")
        words = [next(filter(is_word, map(gerund, stems)), first), *rest]
    phrase, (usual, count) = " ".join(words), Counter(objects or [None]).most_common(1)[0]
    if usual and count >= USUAL_SHARE * len(objects):
        usual = tidy(usual)
        if not (named_objects(phrase) or usual in phrase):
            return f"{phrase} {'an' if usual[:1] in 'aeiou' else 'a'} {usual}"
    return phrase
