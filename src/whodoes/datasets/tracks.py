"""Tracks in the product's own format: labels, and results of a whole data set."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from whodoes.boxes import Floats
from whodoes.datasets.lines import beside, read_lines
from whodoes.datasets.scenes import Box, Name
from whodoes.errors import InputError


@dataclass(frozen=True)
class Track:
    """`boxes` is (frames, 4) from `first_frame` on, with NaN where the target is hidden."""

    name: str
    video: Path
    first_frame: int
    boxes: Floats

    @property
    def end(self) -> int:
        return self.first_frame + len(self.boxes)


def by_video(tracks: Sequence[Track]) -> dict[Path, dict[int, Track]]:
    """Each video's tracks, by their places in the list."""
    groups = defaultdict[Path, dict[int, Track]](dict)
    for at, track in enumerate(tracks):
        groups[track.video][at] = track
    return groups


class _AnyRecord(BaseModel):
    video: str | None = None


def holds_tracks(path: Path) -> bool:
    for record in read_lines(path, _AnyRecord):
        return record.video is not None
    raise InputError(path, "the file is empty. Give one record a line, as in docs/formats.md.")


class _TrackRecord(BaseModel):
    name: Name
    video: str = Field(pattern=r"^[^\x00]+$")
    first_frame: NonNegativeInt = 0
    boxes: list[Box | None] = []
    error: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.error is None and not any(self.boxes):
            raise ValueError('"boxes" holds no box')
        return self


def read_tracks(path: Path) -> list[Track]:
    """Each track from its first box on. A line that holds only an error is passed over."""
    tracks = []
    for record in read_lines(path, _TrackRecord):
        if any(record.boxes):
            start = next(at for at, box in enumerate(record.boxes) if box)
            boxes = np.array([box or (np.nan,) * 4 for box in record.boxes[start:]])
            video = beside(path, record.video)
            tracks.append(Track(record.name, video, record.first_frame + start, boxes))
    if not tracks:
        raise InputError(path, "it holds no tracks. Give one a line, as in docs/formats.md.")
    name, count = Counter(track.name for track in tracks).most_common(1)[0]
    if count > 1:
        raise InputError(path, f"{count} tracks are named {name}. Give each its own name.")
    return tracks
