"""`--draw`: a video with its events drawn over it."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from PIL import Image

from whodoes.batch.footage import Footage
from whodoes.drawing.events import draw_events
from whodoes.event import TIME_TOLERANCE, Event, Position, Update
from whodoes.media.video import Frame
from whodoes.outputs.video import VideoWriter
from whodoes.privacy.veil import Veil

# In seconds: how long a live frame waits for its events, and at most for its positions.
SHORTEST_DELAY, LONGEST_DELAY = 2.5, 7


def annotate(footage: Footage, path: Path, threads: int | None) -> Iterator[float]:
    """Gives the seconds of each frame as it is done."""
    with closing(VideoWriter(path, threads, footage.sound)) as writer:
        for still in footage.stills(footage.start, footage.end):
            drawing = draw_events(still.picture, still.positions, still.events)
            writer.write(drawing, still.frame.time, still.frame.duration)
            yield still.frame.duration


class LiveDrawing:
    """Live frames cannot be read again, so each is held until what it shows is known."""

    def __init__(self, path: Path, threads: int | None, veil: Veil | None) -> None:
        self._writer, self._veil = VideoWriter(path, threads), veil
        self._frames: deque[Frame] = deque()
        self._positions: deque[Position] = deque()
        self._finished: list[Event] = []

    def add(self, frame: Frame | None, update: Update) -> None:
        """Without a frame, the video has ended."""
        self._frames += [frame] if frame else []
        self._positions += update.positions
        self._finished += update.finished
        while self._frames:
            time = self._frames[0].time
            delay = SHORTEST_DELAY if time < update.settled else LONGEST_DELAY
            if frame and frame.time - time < delay:
                break
            self._finished = [one for one in self._finished if one.end > time + TIME_TOLERANCE]
            events = [one for one in (*self._finished, *update.open) if one.start <= time]
            self._draw(self._frames.popleft(), events)

    def _draw(self, frame: Frame, events: list[Event]) -> None:
        positions = []
        while self._positions and self._positions[0].frame <= frame.index:
            if (position := self._positions.popleft()).frame == frame.index:
                positions.append(position)
        if self._veil:
            ((_, picture, found),) = self._veil.search(None, [frame])
            picture = self._veil.cover(picture, found, positions, events)
        else:
            picture = Image.fromarray(frame.convert())
        self._writer.write(draw_events(picture, positions, events), frame.time, frame.duration)

    def close(self) -> None:
        self._writer.close()
