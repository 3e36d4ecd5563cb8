"""A labels file in memory. Lines that are not edited stay as they are, to the byte."""

import codecs
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from whodoes.datasets.matching import resolved
from whodoes.datasets.scenes import composed, read_scenes
from whodoes.errors import InputError
from whodoes.outputs.results import Record
from whodoes.server.review.sheets import Status, checked_verbs, status_of


class Line(NamedTuple):
    """`text` has its ending, and any blank lines after it."""

    text: bytes
    status: Status
    lists_verbs: bool

    @property
    def record(self) -> Record:
        return _parsed(self.text)


def _parsed(text: bytes) -> Record:
    record: Record = json.loads(text.decode().strip())
    return record


def _verbs(record: Record) -> list[str]:
    return [composed(link["verb"].strip()) for link in record.get("interactions", ())]


def _mentions(record: Record) -> list[str]:
    return [*_verbs(record), *(composed(verb.strip()) for verb in record.get("verbs") or ())]


class Lines:
    """By each photo's resolved path.

    `uses` counts each verb's interactions. `mentions` also counts the lines that checked it.
    """

    def __init__(self, path: Path) -> None:
        self.by_photo, self.uses, self._head = dict[str, Line](), Counter[str](), b""
        self.mentions, self._ending = Counter[str](), b"\n"
        if not path.exists():
            return
        content = path.read_bytes()
        photos = [resolved(Path(one.image or "")) for one in read_scenes(path)]
        texts = [codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""]
        for text in content[len(texts[0]) :].splitlines(keepends=True):
            if text.decode().strip():
                texts.append(text)
            else:
                texts[-1] += text
        self._ending = b"\r\n" if b"\r\n" in content else b"\n"
        if len(texts) - 1 != len(photos):
            raise InputError(path, "it is being written by another program. Try again.")
        if photos and not texts[-1].endswith((b"\n", b"\r")):
            texts[-1] += self._ending
        self._head, *texts = texts
        for text in texts:
            self.uses.update(_verbs(record := _parsed(text)))
            self.mentions.update(_mentions(record))
        for photo, text in zip(photos, texts, strict=True):
            if photo in self.by_photo:
                raise InputError(path, f"{photo} has two lines. Keep one.")
            self.by_photo[photo] = self._line(text, _parsed(text))

    def line_for(self, record: Record) -> Line:
        return self._line(json.dumps(record, ensure_ascii=False).encode() + self._ending, record)

    def put(self, photo: str, line: Line | None) -> None:
        old, new = (one.record if one else {} for one in (self.by_photo.get(photo), line))
        gone, come = Counter(_mentions(old)), Counter(_mentions(new))
        changing = (self.mentions - gone + come).keys() != self.mentions.keys()
        self._state_verbs({"started", "done"} if changing else {"started"}, other_than=photo)
        self.mentions = self.mentions - gone + come
        self.uses = self.uses - Counter(_verbs(old)) + Counter(_verbs(new))
        if line:
            self.by_photo[photo] = line
        else:
            self.by_photo.pop(photo, None)

    def parts(self) -> list[bytes]:
        return [self._head, *(line.text for line in self.by_photo.values())]

    def _line(self, text: bytes, record: Record) -> Line:
        return Line(text, status_of(record, self.mentions), record.get("verbs") is not None)

    def _state_verbs(self, statuses: set[Status], other_than: str) -> None:
        """Readers take a line without `verbs` to have checked all that its file names.

        That is wrong for unreviewed results, and for labels once the file names other verbs.
        """
        for photo, line in self.by_photo.items():
            if not line.lists_verbs and line.status in statuses and photo != other_than:
                verbs = checked_verbs(record := line.record, self.mentions)
                self.by_photo[photo] = self.line_for(record | {"verbs": verbs})
                self.mentions.update(verbs)
