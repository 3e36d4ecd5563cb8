"""`whodoes events`: a video's news, as records, tracks and exports."""

import threading
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from whodoes.batch.exports import Exports
from whodoes.batch.footage import Footage, Source
from whodoes.batch.tracks import problem_with
from whodoes.batch.videos import VideoJob
from whodoes.batch.watcher import News, VideoPlan, digest_of
from whodoes.datasets.positions import PositionStore
from whodoes.errors import InputError
from whodoes.event import Event, video_record
from whodoes.media.about import read_about
from whodoes.outputs.results import Record
from whodoes.outputs.tracks import TrackFiles
from whodoes.timeline.videos import video_name


@dataclass(frozen=True)
class Progress:
    """Seconds of video that count towards the job, and those of a video's exports after it.

    Once it is `under_way`, the models have loaded, and older results may be replaced. `done`
    says that all of a video has been written.
    """

    watched: float = 0
    exported: float = 0
    under_way: bool = False
    done: bool = False


@dataclass(frozen=True)
class Recorder:
    plan: VideoPlan
    model: str
    tracks: TrackFiles | None
    exports: Exports
    stop: threading.Event

    def __call__(
        self, number: int, job: VideoJob, news: Iterable[News]
    ) -> Generator[Record | Progress, None, None]:
        """Each event as it ends. A video that fails ends with an error record."""
        with closing(PositionStore()) as store:
            done = yield from self._video(number, job, news, store)
        if self.tracks:
            self.tracks.end_video()
        yield Progress(done=done)

    def _video(
        self, number: int, job: VideoJob, stretches: Iterable[News], store: PositionStore
    ) -> Generator[Record | Progress, None, bool]:
        name, plan, exports = video_name(job.source), self.plan, self.exports
        file = name if isinstance(name, Path) else None
        events: list[Event] = []
        digest, reached = None, None
        for news in stretches:
            digest, reached = news.sha256 or digest, news.reached or reached
            under_way = bool(news.positions or news.state or news.last)
            yield Progress(news.seconds, under_way=under_way)
            for one in news.events:
                # Stored news has only the offset of a time zone.
                event = replace(one, video=name, recorded_at=plan.recorded_at or one.recorded_at)
                yield event.to_record() | provenance(digest, self.model, plan.fps)
                events += [event] if file and exports else []
            if self.tracks and under_way and reached is not None:
                self.tracks.write(number, name, digest, news.positions)
            if file and exports:
                store.add(number, news.positions)
        problem, done = news.problem, not news.interrupted
        if problem:
            yield video_record(name) | {"error": problem}
        if file and exports and reached is not None and done:
            span = plan.selection.start, min(plan.selection.end, reached)
            try:
                about, digest = read_about(file, plan.fps), digest or digest_of(file)
                source = Source(about, digest or "", self.model, plan.fps, problem)
                footage = Footage(job, number, source, events, store, exports.veil, *span)
                with closing(exports.add(footage)) as frames:
                    for seconds in frames:
                        if not (done := not self.stop.is_set()):
                            break
                        yield Progress(exported=seconds)
                    else:
                        return True
            except InputError as error:
                problem = problem_with(name, error)
                yield video_record(name) | {"error": problem}
        if exports.report:
            exports.report.add_unseen(job, events, problem or "it was interrupted.")
        return done


def provenance(digest: str | None, model: str | None, fps: float | None) -> Record:
    """What `whodoes report` needs, to trust a source and to read it in the same way."""
    known = {"sha256": digest, "model": model, "fps": fps}
    return {key: value for key, value in known.items() if value is not None}
