"""`whodoes events`: many videos, from paths to records, tracks and exports."""

import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from whodoes.batch.annotate import LiveDrawing
from whodoes.batch.exports import Exports
from whodoes.batch.footage import Footage, Source
from whodoes.batch.selection import Selection
from whodoes.batch.tracks import problem_with
from whodoes.batch.videos import VideoJob
from whodoes.datasets.positions import PositionStore
from whodoes.errors import InputError
from whodoes.event import Event, video_record
from whodoes.media.about import read_about, sha256
from whodoes.outputs.results import Record
from whodoes.outputs.tracks import TrackFiles
from whodoes.timeline.stream import EventStream
from whodoes.timeline.videos import video_name, watch


@dataclass(frozen=True)
class Progress:
    """Seconds of video that were watched, or that were written to exports."""

    watched: float = 0
    exported: float = 0


@dataclass(frozen=True)
class Watching:
    stream: EventStream
    model: str
    selection: Selection
    tracks: TrackFiles | None
    exports: Exports
    fps: float | None
    recorded_at: datetime | None
    stop: threading.Event

    def run(self, jobs: Sequence[VideoJob]) -> Generator[Record | Progress, None, None]:
        """Each event as it ends. A video that fails ends with an error record."""
        for number, job in enumerate(jobs):
            if self.stop.is_set():
                return
            with closing(PositionStore()) as store:
                yield from self._video(number, job, store)

    def _video(
        self, number: int, job: VideoJob, store: PositionStore
    ) -> Generator[Record | Progress, None, None]:
        name, chosen, exports = video_name(job.source), self.selection, self.exports
        file = name if isinstance(name, Path) else None
        digest = cache(lambda: sha256(file) if file else None)
        events: list[Event] = []
        problem, reached = None, None
        with ExitStack() as stack:
            drawing = None
            watched = watch(
                self.stream,
                job.source,
                chosen.start,
                chosen.end,
                self.fps,
                self.stop,
                self.recorded_at,
            )
            try:
                for frame, update in stack.enter_context(closing(watched)):
                    finished = tuple(chosen(update.finished))
                    for event in finished:
                        yield event.to_record() | provenance(digest(), self.model, self.fps)
                    if self.tracks and (frame or reached is not None):
                        self.tracks.write(number, name, digest(), update.positions)
                    if file and exports:
                        events += finished
                        store.add(number, update.positions)
                    elif exports.drawings and (frame or drawing):
                        if drawing is None:
                            drawing = LiveDrawing(
                                exports.drawings[0], exports.threads, exports.veil
                            )
                            stack.callback(drawing.close)
                        going_on = tuple(chosen(update.open))
                        drawing.add(frame, replace(update, open=going_on, finished=finished))
                    if frame:
                        reached = frame.time + frame.duration
                        yield Progress(watched=frame.duration)
            except InputError as error:
                problem = problem_with(name, error)
                yield video_record(name) | {"error": problem}
        if file and exports and reached is not None and not self.stop.is_set():
            span = chosen.start, min(chosen.end, reached)
            try:
                source = Source(
                    read_about(file, self.fps), digest() or "", self.model, self.fps, problem
                )
                footage = Footage(job, number, source, events, store, exports.veil, *span)
                for seconds in exports.add(footage):
                    if self.stop.is_set():
                        break
                    yield Progress(exported=seconds)
                else:
                    return
            except InputError as error:
                problem = problem_with(name, error)
                yield video_record(name) | {"error": problem}
        if exports.report:
            exports.report.add_unseen(job, events, problem or "it was interrupted.")


def provenance(digest: str | None, model: str | None, fps: float | None) -> Record:
    """What `whodoes report` needs, to trust a source and to read it in the same way."""
    known = {"sha256": digest, "model": model, "fps": fps}
    return {key: value for key, value in known.items() if value is not None}
