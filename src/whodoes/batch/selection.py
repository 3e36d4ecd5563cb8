"""`--verb`, `--object`, `--min-duration`, `--from` and `--to`: which events are kept."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from whodoes.errors import UsageError
from whodoes.event import Event
from whodoes.timeline.videos import check_span
from whodoes.vocabulary import OBJECTS, OTHER, object_index, squeezed


@dataclass(frozen=True)
class Selection:
    """No `verbs` means any verb, and no `objects` any object or none. Both are `squeezed`."""

    verbs: Collection[str] = ()
    objects: Collection[str] = ()
    min_duration: float = 0
    start: float = 0
    end: float = math.inf

    def __post_init__(self) -> None:
        check_span(self.start, self.end)

    def __call__(self, events: Iterable[Event]) -> Iterator[Event]:
        """An event that reaches past the span is cut to it."""
        for event in events:
            if (
                (not self.verbs or squeezed(event.verb) in self.verbs)
                and (not self.objects or squeezed(event.object_label or "") in self.objects)
                and (part := event.during(self.start, self.end))
                and part.end - part.start >= self.min_duration - 1e-6
            ):
                yield part


def known_names(typed: Iterable[str], known: Collection[str], kind: str) -> set[str]:
    """Names as people type them, with commas or not. A typo must not just find nothing."""
    spellings, names = set(map(squeezed, known)), set()
    for word in typed:
        for part in [word] if squeezed(word) in spellings else word.split(","):
            index = object_index(part) if kind == "object" else OTHER
            if squeezed(part) in spellings or index != OTHER:
                names.add(squeezed(part if squeezed(part) in spellings else OBJECTS[index]))
                continue
            close = get_close_matches(part, known, 1)
            remedy = f"Did you mean {close[0]}?" if close else f"Use {', '.join(sorted(known))}."
            raise UsageError(f"--{kind} {part.strip()}: no such {kind}. {remedy}")
    return names
