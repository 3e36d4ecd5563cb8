"""COCO's captions as what people do."""

import re
import zlib
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from whodoes.datasets.lines import beside, read_lines
from whodoes.hico import HicoClass, gerund
from whodoes.phrases.wording import objects_called
from whodoes.vocabulary import OBJECTS

_PERSON = (
    r"\b(?:man|woman|person|people|men|women|boys?|girls?|child|children|kids?|guys?|lady|baby"
    r"|players?|couple|someone|\w+ers?)\b"
)
_DOING = re.compile(rf"{_PERSON}.*?\b(\w{{2,}}ing\b.*)")
_NOT_VERBS = {
    *("building", "living", "dining", "parking", "ceiling", "clothing", "during", "something"),
    *("thing", "being", "getting", "going"),
}
_STOPS = set("while and as with near next in on at that of by for to from down over".split())
MAX_WORDS, OBJECT_WITHIN = 5, 6


class Captioned(BaseModel):
    image: str
    captions: list[str]

    @property
    def held_out(self) -> bool:
        """Two photos in three, which only ever judge."""
        return zlib.crc32(Path(self.image).name.encode()) % 3 > 0

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(action, self.captions))))

    @property
    def gerunds(self) -> set[str]:
        return set(re.findall(r"\b[a-z]{2,}ing\b", " ".join(self.captions).lower())) - _NOT_VERBS

    def confirms(self, wanted: HicoClass) -> bool:
        """Whether a caption has the verb and then the object. "In a tie" is wearing one."""
        verb, *particle = wanted.verb.split("_")
        forms = [verb, f"{verb}s", f"{verb}es", gerund(verb), *(["in", "with"] * (verb == "wear"))]
        label = OBJECTS.index(wanted.object)
        for words in (re.findall(r"[a-z]+", text.lower()) for text in self.captions):
            for at in (at for at, word in enumerate(words) if word in forms):
                rest = words[at + 1 : at + 1 + OBJECT_WITHIN]
                nouns = [*rest, *map(" ".join, pairwise(rest))]
                if set(particle) <= set(rest) and any(
                    label in objects_called(one) for one in nouns
                ):
                    return True
        return False


def read_captions(path: Path) -> list[Captioned]:
    records = read_lines(path, Captioned)
    return [one.model_copy(update={"image": str(beside(path, one.image))}) for one in records]


def action(text: str) -> str | None:
    """What a caption's person does, up to the end of its first noun phrase."""
    if not (found := _DOING.search(text.lower())):
        return None
    words = re.findall(r"[a-z]+", re.split(r"[,.;]", found[1])[0])
    end = next((at for at, word in enumerate(words) if at > 1 and word in _STOPS), len(words))
    while end > 1 and words[end - 1] in {*_STOPS, "a", "the", "front", "top"}:
        end -= 1
    return (
        " ".join(words[:end]) if words and end <= MAX_WORDS and words[0] not in _NOT_VERBS else None
    )


def content_words(text: str) -> set[str]:
    """Their first four letters, which mostly leaves out their endings."""
    words = set(re.findall(r"[a-z]{3,}", text.lower())) - _STOPS - {"the", "his", "her", "some"}
    return {word[:4] for word in words}
