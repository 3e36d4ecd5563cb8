"""Users' text, made safe to show."""

from collections.abc import Collection
from itertools import islice


def printable(text: str) -> str:
    """On one line, with nothing that a terminal would act on."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def timecode(seconds: float) -> str:
    """As 1:05.2, or 2:01:05.2 from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{whole}:{tenths / 10:04.1f}"


def listed(names: Collection[str], most: int = 5) -> str:
    """The first few, for a message."""
    return ", ".join(islice(names, most)) + (", ..." if len(names) > most else "")
