"""Users' phrases: reading them, and finding the object that one names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from whodoes.datasets.lines import check_size, placed_lines
from whodoes.errors import InputError, UsageError
from whodoes.vocabulary import OBJECTS, OTHER, PERSON, object_index

MAX_PHRASES = 5000
# Far more letters than SigLIP's 64 tokens can hold, but known without its tokenizer.
MAX_LETTERS = 1000
_SUBJECTS = "a an the some two someone somebody anyone anybody".split()
_SOMEBODY = {"someone", "somebody", "another", "other", "baby", "kid", "friend"}
# Words that end a noun phrase. Before any other word, a noun only describes: "an orange vest".
_AFTER_NOUN = set(
    """
    with without on onto in into at to from over under by for through while and or near beside
    behind down up out off across along around inside outside away back of that as when if against
    towards toward between next past above below together open a an the some his her their its
    fast hard sideways upright aloft high alone indoors outdoors home uphill downhill
    """.split()
)
_NOUNS_IN_ING = {"clothing", "building", "painting", "drawing", "ring", "string", "wing", "topping"}
# After these, "football" is a game and no ball.
_GAME_VERBS = {"playing", "play", "plays", "watching", "practising", "practicing", "coaching"}
_GAMES = {"football", "baseball", "basketball"}
# Everyday words for several of COCO's objects, or for one that no detector's label would be.
_MEANINGS = {
    "computer": "laptop, tv, keyboard",
    "screen": "laptop, tv",
    "monitor": "tv",
    "bag": "handbag, backpack, suitcase",
    "rucksack": "backpack",
    "glass": "wine glass, cup",
    "wine": "wine glass, bottle",
    "beer": "bottle, cup, wine glass",
    "coffee": "cup",
    "tea": "cup",
    "bat": "baseball bat",
    "telephone": "cell phone",
    "mobile": "cell phone",
    "fridge": "refrigerator",
    "stove": "oven",
    "desk": "dining table",
    "seat": "chair, bench, couch",
    "bike": "bicycle",
    "scooter": "motorcycle",
    "lorry": "truck",
    "van": "car, truck",
    "taxi": "car",
    "vehicle": "car, truck, bus",
    "canoe": "boat",
    "kayak": "boat",
    "puppy": "dog",
    "kitten": "cat",
    "pony": "horse",
    "cattle": "cow",
    "lamb": "sheep",
    "plant": "potted plant",
    "necktie": "tie",
    "burger": "sandwich",
    "teddy": "teddy bear",
    "parasol": "umbrella",
}
_PLURALS = (
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ves", "fe"),
    ("ice", "ouse"),
    ("ren", ""),
    ("en", "an"),
)


def tidy(phrase: str) -> str:
    """What counts of a phrase: not its case, its spacing or its last full stop."""
    return " ".join(normalize("NFC", phrase).replace("_", " ").lower().split()).rstrip(". ")


def checked(phrases: str | Iterable[str]) -> tuple[str, ...]:
    """Each once, as typed but for the space around it."""
    typed = [phrases] if isinstance(phrases, str) else phrases
    unique = tuple(dict.fromkeys(normalize("NFC", phrase).strip() for phrase in typed))
    if not unique:
        raise UsageError("no phrase was asked. Give one, or None for the usual verbs.")
    for phrase in unique:
        if len(phrase) > MAX_LETTERS:
            raise too_long(phrase)
        if not any(map(str.isalnum, phrase)):
            raise UsageError(f'the phrase "{phrase}" has no words. Ask for one such as "waving".')
    if len(unique) > MAX_PHRASES:
        raise UsageError(f"{len(unique)} phrases are over the limit of {MAX_PHRASES}. Ask fewer.")
    return unique


def too_long(phrase: str) -> UsageError:
    return UsageError(f'the phrase "{phrase[:40]}…" is too long. Keep it under about 50 words.')


def read_phrases(path: Path) -> list[str]:
    """Each once. Reading stops at the first line that is past a limit."""
    check_size(path)
    phrases: dict[str, None] = {}
    for place, phrase in placed_lines(path):
        if "\0" in phrase:
            raise InputError(path, "not UTF-8 text. Save it as UTF-8.")
        if len(phrase) > MAX_LETTERS:
            raise InputError(place, str(too_long(phrase)))
        phrases[phrase] = None
        if len(phrases) > MAX_PHRASES:
            raise InputError(place, f"over the limit of {MAX_PHRASES} phrases. Ask fewer.")
    if not phrases:
        raise InputError(path, "it holds no phrase. Write one on each line.")
    return list(phrases)


def caption(phrase: str) -> str:
    """The sentence that SigLIP reads."""
    phrase = tidy(phrase)
    return f"a photo of {'' if has_subject(phrase.split()) else 'a person '}{phrase}."


@lru_cache(MAX_PHRASES)
def named_objects(phrase: str) -> tuple[int, ...]:
    """The places in OBJECTS of what the phrase's first known object may be, if it has one."""
    words = re.findall(r"[^\W_]+(?:'s)?", tidy(phrase).replace("\u2019", "'"))
    # The first word is the verb or its subject, unless a verb follows it: "horse riding".
    first = int(not (len(words) == 2 and _is_verb(words[1])))
    for start in range(first, len(words)):
        for end in (start + 2, start + 1):
            if end <= len(words) and _is_noun(words, start, end):
                found = objects_called(" ".join(words[start:end]))
                subject = found == (PERSON,) and start <= 2 and has_subject(words)
                if found and not subject:
                    return found
    return ()


def _is_verb(word: str) -> bool:
    return word.endswith("ing") and word not in _NOUNS_IN_ING


def _is_noun(words: list[str], start: int, end: int) -> bool:
    """Whether those words end a noun phrase, and mean a thing."""
    word, before = words[start], words[start - 1] if start else ""
    following = words[end] if end < len(words) else ""
    if word in _GAMES and before in _GAME_VERBS:
        return False
    if word == "orange" and (before not in ("an", "the") or following in ("and", "or")):
        return False
    return (
        not following or following in _AFTER_NOUN or _is_verb(following) or following.endswith("ly")
    )


def has_subject(words: list[str]) -> bool:
    return bool(words) and (words[0] in _SUBJECTS or objects_called(words[0]) == (PERSON,))


def objects_called(noun: str) -> tuple[int, ...]:
    if noun == "glasses":
        return ()
    for plural, singular in _PLURALS:
        if noun.endswith(plural):
            word = noun.removesuffix(plural) + singular
            if word in _MEANINGS:
                return tuple(map(OBJECTS.index, _MEANINGS[word].split(", ")))
            if (index := PERSON if word in _SOMEBODY else object_index(word)) != OTHER:
                return (index,)
    return ()
