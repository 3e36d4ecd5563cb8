"""Work on videos, one job at a time in each lane, with progress and cancelling."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from whodoes.server.limits import Limits
from whodoes.server.problems import busy, describe, named
from whodoes.server.schemas import JobKind, JobState, JobStatus
from whodoes.server.shelf import Kept, Shelf
from whodoes.server.uploads import Upload, Uploads
from whodoes.server.workspace import Workspace


@dataclass(eq=False, kw_only=True)
class Job(Kept):
    """Its thread writes the progress. `ended` is set once its files are whole."""

    kind: JobKind
    upload: Upload
    seconds: float
    state: JobState = "queued"
    seconds_done: float = 0
    records: int = 0
    error: str | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    future: Future[None] = field(default_factory=Future)

    @property
    def lane(self) -> str:
        """A page cannot show a video before its playback, so that does not wait for analyses."""
        return "playback" if self.kind == "playback" else "analysis"

    @property
    def results(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def tracks(self) -> Path:
        return self.folder / "tracks.jsonl"

    def cancel(self) -> None:
        if not self.ended.is_set():
            self.stop.set()
            self.future.cancel()


class Jobs(Shelf[Job]):
    def __init__(self, workspace: Workspace, uploads: Uploads, limits: Limits) -> None:
        super().__init__("job", limits.kept_seconds)
        self._workspace, self._uploads, self._limits = workspace, uploads, limits
        self._lanes = {lane: ThreadPoolExecutor(1, lane) for lane in ("analysis", "playback")}
        self._arriving = 0
        self.active: list[Job] = []

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        """Held until the job starts, so that nobody uploads a video only to be refused."""
        if (length := len(self.active) + self._arriving) >= self._limits.video_queue:
            raise busy(429, f"{length} video jobs are waiting. Try again when one has ended.")
        self._arriving += 1
        try:
            yield
        finally:
            self._arriving -= 1

    def start(
        self, kind: JobKind, upload: Upload, seconds: float, work: Callable[[Job], None]
    ) -> Job:
        if len(self.items) >= self._limits.kept_jobs:
            self.remove(min(self.items.values(), key=lambda one: (one.users, one.used)))
        job = Job(folder=self._workspace.new_folder(), kind=kind, upload=upload, seconds=seconds)
        job.results.touch()
        job.tracks.touch()
        self.add(job)
        self.active.append(job)
        held = ExitStack()
        held.enter_context(self.using(job))
        held.enter_context(self._uploads.using(upload))

        def run() -> None:
            job.state = "running"
            try:
                with named(upload.path, upload.name):
                    work(job)
            except Exception as error:  # Whatever it was, the client must hear that it ended.
                job.error = describe(error)[1]

        def end(_: object) -> None:
            job.state = "failed" if job.error else "cancelled" if job.stop.is_set() else "done"
            self.active.remove(job)
            self._uploads.recount(upload)
            held.close()
            job.ended.set()

        job.future = self._lanes[job.lane].submit(run)
        asyncio.wrap_future(job.future).add_done_callback(end)
        return job

    def status(self, job: Job) -> JobStatus:
        lane = [one for one in self.active if one.lane == job.lane]
        return JobStatus(
            id=job.id,
            kind=job.kind,
            video=job.upload.name,
            state=job.state,
            ahead=lane.index(job) if job in lane else 0,
            seconds_done=round(job.seconds_done, 3),
            seconds=round(job.seconds, 3),
            records=job.records,
            error=job.error,
        )

    def cancel_all(self) -> None:
        for job in self.active:
            job.cancel()

    def close(self) -> None:
        self.cancel_all()
        for lane in self._lanes.values():
            lane.shutdown()
