"""One video with its events and tracks: the pictures that every export is made from."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from whodoes.batch.videos import VideoJob
from whodoes.boxes import Pixels
from whodoes.datasets.positions import PositionStore
from whodoes.errors import InputError
from whodoes.event import TIME_TOLERANCE, Event, Ongoing, Position
from whodoes.media.about import About
from whodoes.media.video import Frame, read_frames
from whodoes.privacy.veil import Veil

# A frame this many seconds ahead is reached sooner by seeking than by decoding.
FAR_AHEAD = 6


class Still(NamedTuple):
    """A frame as it may be written: masked, if masks are wanted."""

    frame: Frame
    pixels: Pixels
    positions: list[Position]
    events: list[Event]

    @property
    def picture(self) -> Image.Image:
        return Image.fromarray(self.pixels)


@dataclass(frozen=True)
class Source:
    """What is known of a video's file. `broken` says why it ends early, if it does."""

    about: About
    sha256: str
    model: str | None
    fps: float | None
    broken: str | None


@dataclass(frozen=True)
class Footage:
    """`number` is the video's key in `store`."""

    job: VideoJob
    number: int
    source: Source
    events: Sequence[Event]
    store: PositionStore
    veil: Veil | None
    start: float
    end: float

    @property
    def path(self) -> Path:
        return Path(self.job.source)

    @property
    def sound(self) -> Path | None:
        """A voice names a person as well as a face does."""
        return None if self.veil else self.path

    def stills(
        self, start: float, end: float, subject: Event | None = None, side: int | None = None
    ) -> Iterator[Still]:
        """Each frame of a span. With a `subject`, all other people are bystanders.

        With `side`, the pixels may be reduced to that longer side, and the positions are not.
        """
        ongoing = Ongoing(self.events)
        if self.veil:
            self.veil.forget()
        for frame, picture, found in self._searched(self._frames(start, end)):
            events = [subject] if subject else ongoing.at(frame.time)
            yield self._still(frame, picture, found, events, side)

    def peaks(self) -> Iterator[tuple[int, Still]]:
        """Each event's place in `events`, and the frame that shows it best, in order of time."""
        waiting = sorted(range(len(self.events)), key=lambda at: -self.events[at].peak)
        times = sorted({one.peak for one in self.events})
        for frame, picture, found in self._searched(self._frames_at(times)):
            while waiting and _shows(frame, self.events[waiting[-1]].peak):
                if self.veil:
                    self.veil.forget()
                at = waiting.pop()
                yield at, self._still(frame, picture, found, [self.events[at]])

    def _searched(
        self, frames: Iterator[Frame]
    ) -> Iterable[tuple[Frame, Image.Image | None, np.ndarray | None]]:
        if self.veil:
            return self.veil.search(self.number, frames)
        return ((frame, None, None) for frame in frames)

    def _still(
        self,
        frame: Frame,
        picture: Image.Image | None,
        found: np.ndarray | None,
        events: list[Event],
        side: int | None = None,
    ) -> Still:
        positions = self.store.at(self.number, frame.time)
        if self.veil is None:
            return Still(frame, frame.overview(side) if side else frame.pixels, positions, events)
        assert picture is not None and found is not None
        return Still(
            frame, np.asarray(self.veil.cover(picture, found, positions, events)), positions, events
        )

    def _frames(self, start: float, end: float) -> Iterator[Frame]:
        with closing(
            read_frames(self.path, self.source.fps, start=start, numbered=False)
        ) as frames:
            try:
                for frame in frames:
                    if frame.time >= end - TIME_TOLERANCE:
                        return
                    yield frame
            except InputError:
                if not self.source.broken:
                    raise

    def _frames_at(self, times: list[float]) -> Iterator[Frame]:
        times = times[::-1]
        while times:
            for frame in self._frames(max(0, times[-1] - 1), math.inf):
                if _shows(frame, times[-1]):
                    yield frame
                    while times and _shows(frame, times[-1]):
                        times.pop()
                    if not times or (
                        self.source.about.indexed and times[-1] - frame.time > FAR_AHEAD
                    ):
                        break
            else:
                return


def _shows(frame: Frame, time: float) -> bool:
    """Whether the frame is on screen at that time, or later."""
    return time < frame.time + frame.duration - TIME_TOLERANCE or time <= frame.time
