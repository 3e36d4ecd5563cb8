"""What a video holds: who was where in each frame, and who did what from when to when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from whodoes.boxes import Corners
from whodoes.vocabulary import is_person

# A time that was rounded to the millisecond still names its frame.
TIME_TOLERANCE = 1e-3


def video_record(video: Path | str | None) -> dict[str, Any]:
    """How a record names its video. Text is a camera or a stream, and no path."""
    if isinstance(video, str):
        return {"video": video, "live": True}
    return {"video": video and video.as_posix()}


@dataclass(frozen=True, slots=True)
class Event:
    """It covers [`start`, `end`), in seconds. `person` and `object` are targets of its video.

    `peak` is the time of the frame that showed it best. `recorded_at` is when the video began.
    """

    person: int
    verb: str
    object: int | None
    object_label: str | None
    start: float
    end: float
    score: float
    peak: float
    video: Path | str | None = None
    zone: str | None = None
    recorded_at: datetime | None = None

    @property
    def start_clock(self) -> datetime | None:
        return self._clock(self.start)

    @property
    def end_clock(self) -> datetime | None:
        return self._clock(self.end)

    def _clock(self, seconds: float) -> datetime | None:
        """Counted in UTC, because the clocks may change during a recording."""
        began = self.recorded_at
        return began and (began.astimezone(UTC) + timedelta(0, round(seconds, 3))).astimezone(
            began.tzinfo
        )

    def during(self, start: float, end: float) -> "Event | None":
        """The part inside a span, if there is one."""
        start, end = max(start, self.start), min(end, self.end)
        peak = self.peak if start <= self.peak < end else round((start + end) / 2, 6)
        return replace(self, start=start, end=end, peak=peak) if start < end else None

    def to_record(self) -> dict[str, Any]:
        """The event as its line of a JSON Lines file."""
        names = "person", "verb", "object", "object_label", "start", "end", "score", "peak"
        clocks = {"start_clock": self.start_clock, "end_clock": self.end_clock}
        return {
            **video_record(self.video),
            **{name: getattr(self, name) for name in names},
            **({} if self.zone is None else {"zone": self.zone}),
            **{key: one.isoformat(timespec="milliseconds") for key, one in clocks.items() if one},
        }


class Ongoing:
    """The events that cover each of a rising series of times."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._coming = sorted(events, key=lambda one: -one.start)
        self._open: list[Event] = []

    def at(self, time: float) -> list[Event]:
        time += TIME_TOLERANCE
        while self._coming and self._coming[-1].start <= time:
            self._open.append(self._coming.pop())
        self._open = [one for one in self._open if one.end > time]
        return self._open


@dataclass(frozen=True, slots=True)
class Position:
    """Where a target is in one frame. While it is hidden, its box is an estimate."""

    frame: int
    time: float
    target: int
    label: str
    box: Corners
    score: float
    visible: bool

    @property
    def is_person(self) -> bool:
        return is_person(self.label)

    def to_record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {"box": list(self.box)}


@dataclass(frozen=True, slots=True)
class Update:
    """`finished` and `positions` are news, and come once. `open` is all that is going on.

    Every position before the time `settled` has come.
    """

    open: tuple[Event, ...]
    finished: tuple[Event, ...]
    positions: tuple[Position, ...]
    settled: float
