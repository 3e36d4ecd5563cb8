"""Saved events and tracks, as JSON Lines, CSV or Parquet."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field, model_validator

from whodoes.datasets.lines import beside, check_size
from whodoes.datasets.scenes import Box, Name
from whodoes.datasets.tables import decimal_point, read_records, with_box
from whodoes.errors import InputError
from whodoes.event import Event, Position

Number = Annotated[float, Field(ge=0, lt=1e9), BeforeValidator(decimal_point)]
Whole = Annotated[int, Field(gt=-(2**63), lt=2**63)]
VideoName = Annotated[str, Field(pattern=r"^[^\x00]+$")]
Row = TypeVar("Row", bound=BaseModel)


@dataclass
class SavedVideo:
    """`source` is text for a camera or a stream. `error` is why it was not watched whole."""

    source: Path | str
    events: list[Event] = field(default_factory=list)
    sha256: str | None = None
    model: str | None = None
    fps: float | None = None
    error: str | None = None


class _EventRecord(BaseModel):
    video: VideoName
    live: bool = False
    error: str | None = None
    person: Whole | None = None
    verb: Name | None = None
    object: Whole | None = None
    object_label: Name | None = None
    start: Number | None = None
    end: Number | None = None
    score: Number = 1
    peak: Number | None = None
    zone: str | None = None
    start_clock: AwareDatetime | None = None
    sha256: str | None = None
    model: str | None = None
    fps: Annotated[Number, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.error is None:
            if self.person is None or self.verb is None or self.start is None or self.end is None:
                raise ValueError('an event needs "person", "verb", "start" and "end"')
            if self.end <= self.start:
                raise ValueError("the event does not end after it starts")
            # Far enough inside the calendar for any `start` and `end`.
            if self.start_clock and not 100 < self.start_clock.year < 9900:
                raise ValueError(f"start_clock is in the year {self.start_clock.year}")
        return self

    def event(self, video: Path | str) -> Event:
        assert self.person is not None and self.verb and self.start is not None and self.end
        origin: datetime | None = self.start_clock and self.start_clock - timedelta(
            0, round(self.start, 3)
        )
        own = self.peak is not None and self.start <= self.peak < self.end
        return Event(
            *(self.person, self.verb, self.object, self.object_label, self.start, self.end),
            self.score,
            self.peak if own and self.peak is not None else (self.start + self.end) / 2,
            video,
            self.zone,
            origin,
        )


class _PositionRecord(BaseModel):
    video: VideoName
    live: bool = False
    frame: Annotated[Whole, Field(ge=0)]
    time: Number
    target: Whole
    label: Name
    box: Box
    score: Number = 1
    visible: bool = True
    sha256: str | None = None

    _with_box = model_validator(mode="before")(with_box)


def _records(path: Path, schema: type[Row], header: tuple[str, ...]) -> Iterator[Row]:
    if path.suffix.lower() == ".txt":
        raise InputError(path, "MOT text has no times or objects. Give a .jsonl or .csv file.")
    return read_records(path, schema, header)


def _source(file: Path, name: str, live: bool) -> Path | str:
    if not (live or os.path.abspath(beside(file, name)).strip("/")):  # noqa: PTH100
        raise InputError(file, f"{name} is no video. Name its file, or its folder of frames.")
    return name if live else beside(file, name)


def read_events(path: Path) -> list[SavedVideo]:
    check_size(path)
    videos: dict[Path | str, SavedVideo] = {}
    source = cache(partial(_source, path))
    for record in _records(path, _EventRecord, ("video", "person", "verb", "start", "end")):
        name = source(record.video, record.live)
        saved = videos.setdefault(name, SavedVideo(name))
        if record.error is not None:
            saved.error = record.error
            continue
        if saved.sha256 and record.sha256 and saved.sha256 != record.sha256:
            raise InputError(path, f"two different videos are named {record.video}. Keep one.")
        saved.events.append(record.event(name))
        saved.sha256, saved.model = saved.sha256 or record.sha256, record.model
        saved.fps = record.fps
    return list(videos.values())


def read_positions(path: Path) -> Iterator[tuple[Path | str, str | None, Position]]:
    """Each with its video, and with that video's hash if it is the first."""
    source = cache(partial(_source, path))
    for one in _records(path, _PositionRecord, ("video", "time", "target", "label", "x1")):
        yield (
            source(one.video, one.live),
            one.sha256,
            Position(one.frame, one.time, one.target, one.label, one.box, one.score, one.visible),
        )
