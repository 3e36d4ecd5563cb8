"""`whodoes events` over many videos: here, in several processes or on Ray, and resumable.

A `Watcher` turns a video into `News`: in this process, in one of the `Lanes`, or on a `Cluster`.
The `Relay` puts the news in the order of the videos, and commits it to the journal with each
state. The `Recorder` turns it into records, tracks and exports. Then the video is done. A job that
is resumed cuts its files back to the last video that is done, and relays the stored news again.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from whodoes.batch.annotate import LiveDrawing
from whodoes.batch.cluster import Cluster
from whodoes.batch.events import Progress, Recorder
from whodoes.batch.journal import Journal
from whodoes.batch.lanes import Lanes, lane_count
from whodoes.batch.relay import Feed, Relay
from whodoes.batch.stretches import Stretches
from whodoes.batch.videos import VideoJob
from whodoes.batch.watcher import News, Task, Watcher
from whodoes.event import Update
from whodoes.media.video import Frame
from whodoes.outputs.results import Record
from whodoes.runtime.network import Hardware
from whodoes.timeline.stream import EventStream
from whodoes.timeline.videos import video_name


class Survey:
    """`stream` does the work if it stays in this process."""

    def __init__(
        self,
        jobs: Sequence[VideoJob],
        recorder: Recorder,
        journal: Journal,
        stream: EventStream,
        place: Hardware | Cluster,
    ) -> None:
        self._recorder, self._journal, self._stream, self._place = recorder, journal, stream, place
        self._jobs = {at: job for at, job in enumerate(jobs) if not journal.is_done(job.source)}
        self.videos = [job.source for job in self._jobs.values()]
        self._live = any(isinstance(video, str) for video in self.videos)
        here = isinstance(place, Hardware)
        self._in_lanes = isinstance(place, Hardware) and lane_count(place, len(self.videos)) > 1
        keeping = here and not self._live and (journal.durable or self._in_lanes)
        self._plan = replace(recorder.plan, snapshots=keeping)
        self._stored = Stretches(journal)
        self._relay = Relay(self._stored, self.videos, keeping)
        self.seconds_before = self._relay.seconds_before

    def run(self) -> Generator[Record | Progress, None, None]:
        with ExitStack() as stack:
            feed, ready = self._feed(self._relay.tasks, stack)
            for number, job in self._jobs.items():
                if self._recorder.stop.is_set():
                    return
                results = self._recorder(number, job, self._relay.news(job.source, feed))
                events, failed = 0, False
                with closing(results):
                    for result in results:
                        if isinstance(result, dict):
                            events, failed = (
                                events + ("error" not in result),
                                failed or "error" in result,
                            )
                        elif result.exported:
                            result = replace(result, watched=self._relay.catch_up(feed, ready))
                        yield result
                        # Only here, after the yield, has the caller written all that came before.
                        if isinstance(result, Progress) and result.done:
                            self._finish(video_name(job.source), failed, events)

    def _finish(self, video: Path | str, failed: bool, events: int) -> None:
        self._journal.done(video, failed, events, self._recorder.exports.note())
        self._stored.drop(video)
        self._journal.commit()

    def _feed(self, tasks: Sequence[Task], stack: ExitStack) -> tuple[Feed, Callable[[], bool]]:
        place, stop = self._place, self._recorder.stop
        if isinstance(place, Cluster):
            coming = stack.enter_context(closing(place.run(self._plan, tasks, len(tasks))))
            return _named(tasks, lambda _: coming), lambda: False
        if self._in_lanes:
            lanes = stack.enter_context(closing(Lanes(self._plan, place, tasks, stop)))
            return lanes, lanes.ready
        watcher = Watcher(self._stream, self._plan, stop.is_set, self._live_drawing(stack))
        feed = _named(tasks, lambda task: watcher(task, stop if self._live else None))
        return stack.enter_context(closing(feed)), lambda: False

    def _live_drawing(self, stack: ExitStack) -> Callable[[Frame | None, Update], None] | None:
        exports = self._recorder.exports
        if not (self._live and exports.drawings):
            return None
        drawings: list[LiveDrawing] = []

        def draw(frame: Frame | None, update: Update) -> None:
            if frame and not drawings:
                drawing = LiveDrawing(exports.drawings[0], exports.threads, exports.veil)
                drawings.append(stack.enter_context(closing(drawing)))
            for drawing in drawings:
                drawing.add(frame, update)

        return draw


def _named(
    tasks: Sequence[Task], news_of: Callable[[Task], Iterator[News]]
) -> Generator[tuple[Path | str, News], None, None]:
    for task in tasks:
        for news in news_of(task):
            yield task.source, news
            if news.last:
                break
