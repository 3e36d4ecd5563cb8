"""One video through an `EventStream`, as news that can be stored or sent to another process."""

import threading
import time
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from whodoes.batch.selection import Selection
from whodoes.batch.tracks import problem_with
from whodoes.errors import InputError
from whodoes.event import Event, Position, Update
from whodoes.media.about import sha256
from whodoes.media.video import Frame
from whodoes.runtime.network import Hardware
from whodoes.timeline.stream import EventStream
from whodoes.timeline.videos import video_name, watch

# In seconds of work: how often a video's state is saved, and how often a worker sends its news.
SNAPSHOT_INTERVAL, SENDING_INTERVAL = 10.0, 1.0


class Task(NamedTuple):
    """`state` is where an earlier run stopped."""

    source: Path | str
    state: bytes | None = None


@dataclass(frozen=True)
class News:
    """What a stretch of `seconds` brought, up to the time `reached`.

    `state` goes on from there. The `last` has any `problem`, or says that it was `interrupted`.
    """

    events: tuple[Event, ...] = ()
    positions: tuple[Position, ...] = ()
    seconds: float = 0
    reached: float | None = None
    sha256: str | None = None
    state: bytes | None = None
    last: bool = False
    problem: str | None = None
    interrupted: bool = False

    @staticmethod
    def joined(parts: Sequence["News"]) -> "News":
        return replace(
            parts[-1],
            events=tuple(one for part in parts for one in part.events),
            positions=tuple(one for part in parts for one in part.positions),
            seconds=sum(part.seconds for part in parts),
            sha256=next((part.sha256 for part in parts if part.sha256), None),
        )

    def packed(self) -> bytes:
        """Without its state."""
        problem = self.problem and self.problem.encode(errors="backslashreplace").decode()
        return zlib.compress(_adapter().dump_json(replace(self, state=None, problem=problem)), 1)

    @staticmethod
    def unpacked(content: bytes) -> "News":
        return _adapter().validate_json(zlib.decompress(content))


@cache
def _adapter() -> TypeAdapter[News]:
    return TypeAdapter(News)


@dataclass(frozen=True)
class VideoPlan:
    """What is done with each video. `settings` are those of `EventStream`."""

    settings: Mapping[str, Any]
    selection: Selection
    fps: float | None = None
    recorded_at: datetime | None = None
    positions: bool = True
    snapshots: bool = False

    def __call__(
        self, hardware: Hardware, stopped: Callable[[], bool] = lambda: False
    ) -> Callable[[Task], Iterator[News]]:
        """A worker for another process."""
        stream = EventStream(**self.settings, background=True, **vars(hardware))
        watcher = Watcher(stream, self, stopped)
        return lambda task: _gathered(watcher(task))


@dataclass(frozen=True)
class Watcher:
    """`on_update` sees each frame with the events that are kept, for drawing live input."""

    stream: EventStream
    plan: VideoPlan
    stopped: Callable[[], bool]
    on_update: Callable[[Frame | None, Update], None] | None = None

    def __call__(
        self, task: Task, stop: threading.Event | None = None
    ) -> Generator[News, None, None]:
        """News of each frame. Live input ends when `stop` is set, even if no frame comes."""
        plan, chosen, name = self.plan, self.plan.selection, video_name(task.source)
        saving, stop = plan.snapshots and isinstance(name, Path), stop or threading.Event()
        watched = watch(
            self.stream,
            task.source,
            chosen.start,
            chosen.end,
            plan.fps,
            stop,
            plan.recorded_at,
            task.state,
        )
        digest = cache(lambda: digest_of(name))
        reached, problem, due = None, None, time.monotonic() + SNAPSHOT_INTERVAL
        try:
            with closing(watched):
                for frame, update in watched:
                    finished = tuple(chosen(update.finished))
                    if self.on_update:
                        going_on = tuple(chosen(update.open))
                        self.on_update(frame, replace(update, open=going_on, finished=finished))
                    reached, state = frame.time + frame.duration if frame else reached, None
                    if frame and self.stopped():
                        stop.set()
                    if frame and saving and (stop.is_set() or time.monotonic() >= due):
                        state, due = self.stream.snapshot(), time.monotonic() + SNAPSHOT_INTERVAL
                    events = tuple(replace(one, video=None) for one in finished)
                    positions = update.positions if plan.positions else ()
                    known = digest() if events or positions or state else None
                    seconds = frame.duration if frame else 0
                    yield News(events, positions, seconds, reached, known, state)
        except InputError as error:
            problem = problem_with(name, error)
        known = digest() if saving else None
        yield News((), (), 0, reached, known, last=True, problem=problem, interrupted=stop.is_set())


def digest_of(video: Path | str) -> str | None:
    """None if it is live or unreadable, which reading its frames explains."""
    with suppress(OSError, InputError):
        return sha256(video) if isinstance(video, Path) else None
    return None


def _gathered(news: Iterable[News]) -> Iterator[News]:
    waiting, due = [], 0.0
    for one in news:
        waiting.append(one)
        if one.state or one.last or time.monotonic() >= due:
            yield News.joined(waiting)
            waiting, due = [], time.monotonic() + SENDING_INTERVAL
