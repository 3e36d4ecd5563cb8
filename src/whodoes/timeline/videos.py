"""`whodoes.events`: a file, a camera or a stream through an `EventStream`."""

import math
import os
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from whodoes.detector import Detector
from whodoes.errors import InputError, UsageError
from whodoes.event import TIME_TOLERANCE, Event, Update
from whodoes.media.about import read_about
from whodoes.media.live import is_live, public_name, read_live
from whodoes.media.video import Frame, frame_size, read_frames
from whodoes.runtime.parallel import prefetched
from whodoes.timeline.snapshot import Snapshot
from whodoes.timeline.stream import EventStream


def events(
    video: str | os.PathLike[str],
    model: str | Path | Detector = "default",
    *,
    start: float = 0,
    end: float = math.inf,
    fps: float | None = None,
    stop: threading.Event | None = None,
    recorded_at: datetime | None = None,
    **settings: Any,
) -> Iterator[Event]:
    """Each event of a video, as it ends. `settings` are those of `EventStream`.

    `video` is a file, a folder of frames, "camera:0" or a stream's address. Setting `stop` ends it
    early. A video that breaks gives its events so far, and then raises `InputError`.
    `recorded_at` is when it began, with a time zone, if its metadata does not say so or is wrong.
    """
    settings.setdefault("background", True)
    stream = EventStream(model, **settings)
    for _, update in watch(stream, video, start, end, fps, stop, recorded_at):
        yield from update.finished


def video_name(video: str | os.PathLike[str]) -> Path | str:
    """As results name it: a path, or text for live input."""
    return public_name(str(video)) if is_live(video) else Path(video)


def check_span(start: float, end: float) -> None:
    if not 0 <= start < end:
        raise UsageError(
            f"from {start:g} s to {end:g} s is no span. Start at 0 or later, and end after."
        )


def watch(
    stream: EventStream,
    video: str | os.PathLike[str],
    start: float = 0,
    end: float = math.inf,
    fps: float | None = None,
    stop: threading.Event | None = None,
    recorded_at: datetime | None = None,
    state: bytes | None = None,
) -> Generator[tuple[Frame | None, Update], None, None]:
    """Each frame with its update, and then the closing update without a frame.

    With the `state` that `stream.snapshot` gave, it goes on after that frame.
    """
    check_span(start, end)
    name, stop, broken = video_name(video), stop or threading.Event(), None

    if recorded_at and recorded_at.utcoffset() is None:
        raise UsageError("recorded_at has no time zone. Give it a tzinfo.")
    if recorded_at is None and isinstance(name, Path) and name.is_file():
        with suppress(InputError):  # Reading its frames says the same.
            recorded_at = read_about(name).recorded_at

    def named(update: Update) -> Update:
        finished = (replace(one, video=name, recorded_at=recorded_at) for one in update.finished)
        return replace(update, finished=tuple(finished))

    live = isinstance(name, str)
    source = read_live(str(video), stop) if live else read_frames(video, fps, start=start)
    if state:
        source = _restored(stream, Path(video), fps, Snapshot(state))
    frames = source if live or stream.cores == 1 else prefetched(source)
    try:
        with closing(source), closing(frames):
            for frame in frames:
                if frame.time >= end - TIME_TOLERANCE or stop.is_set():
                    break
                if frame.time >= start - TIME_TOLERANCE:
                    yield frame, named(stream.update(frame))
    except InputError as error:
        broken = error
    except BaseException:
        stream.reset()
        raise
    yield None, named(stream.close())
    if broken:
        raise broken


def _restored(
    stream: EventStream, video: Path, fps: float | None, snapshot: Snapshot
) -> Generator[Frame, None, None]:
    """Puts the stream where the snapshot was taken, and gives the frames after that."""
    times, size = snapshot.times, frame_size(video, fps)
    # A seek gives frames of another size where a recording changes its resolution.
    for start in (min(times.values()), 0):
        source, frames = read_frames(video, fps, start=start), {}
        for frame in source:
            if times.get(frame.index) == frame.time:
                frames[frame.index] = frame
            if frame.index >= max(times):
                break
        if len(frames) == len(times) and frame.convert().shape[1::-1] == size:
            stream.restore(snapshot, frames)
            return source
        source.close()
    raise InputError(video, "its frames differ from those of the run before. Use --overwrite.")
