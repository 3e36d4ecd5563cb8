"""The networks, loaded once, and the queue of photos in front of them."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from whodoes.detect.pipeline import Candidates
from whodoes.detector import Detector
from whodoes.drawing.pictures import matplotlib_file
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware
from whodoes.scene import Scene
from whodoes.server.problems import busy, named
from whodoes.server.schemas import Question
from whodoes.track.tracker import Tracker

Done = TypeVar("Done")

# In GB: what the networks saw in about 25,000 pictures, so that asking again is quick.
CACHE_SIZE = 0.5
# Each holds a whole decoded picture.
DECODERS = 3
# In seconds. While photos keep coming, long work waits for the first and runs for the second.
PAUSE, TURN = 3.0, 0.5


def _identity(detector: str) -> object:
    """A hub name, or a folder as it is now: training again may fill it with other weights."""
    if not (folder := Path(detector)).is_dir():
        return detector
    files = sorted(path for path in folder.resolve().iterdir() if path.is_file())
    return [(str(path), path.stat().st_mtime_ns) for path in files]


class Engine:
    def __init__(
        self,
        model: str,
        detector: str | None,
        tracker: str,
        hardware: Hardware,
        cache: Path,
        queue: int,
    ) -> None:
        self.hardware, self.tracker_name, self.limit, self.length = hardware, tracker, queue, 0
        self.detector = Detector(
            model,
            cache=cache,
            cache_size=CACHE_SIZE,
            detector=detector,
            threads=hardware.threads,
            device=hardware.device,
        )
        # Equal in two runs only if their answers are.
        self.identity = self.detector.model.name, detector and _identity(detector)
        # Most pictures are never asked a phrase.
        self.detector.eager = False
        self.tracker = Lazy(lambda: Tracker(tracker, threads=hardware.threads))
        self.explained = lru_cache(1)(lambda path: self.detector(path, explain=True))
        self._pool = ThreadPoolExecutor(self.detector.workers, "photo")
        self._workers = asyncio.Semaphore(self.detector.workers)
        self._decoders = asyncio.Semaphore(DECODERS)
        self._running, self._idle, self._turn_ends = 0, threading.Event(), 0.0
        self._idle.set()
        # A new phrase loads the text tower, and one copy of that is enough.
        self._wording = threading.Lock()

    def warm_up(self) -> None:
        """A model that cannot be fetched fails here, before anyone is waiting."""
        sample = matplotlib_file("sample_data/grace_hopper.jpg")
        self.scene(sample, sample.name, Question())
        if self.tracker_name != "default":
            self.tracker()

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        if self.length >= self.limit:
            raise busy(429, f"{self.length} photos are waiting. Try again in a moment.")
        self.length += 1
        try:
            yield
        finally:
            self.length -= 1

    async def run(self, request: Request, work: Callable[[], Done]) -> Done:
        """In order of arrival, unless the client has left by its turn."""
        self._running += 1
        self._idle.clear()
        try:
            async with self._workers:
                if await request.is_disconnected():
                    raise ClientDisconnect
                return await asyncio.wrap_future(self._pool.submit(work))
        finally:
            self._running -= 1
            if not self._running:
                self._idle.set()

    async def decode(self, work: Callable[[], Done]) -> Done:
        """For work on a file that needs no network, and so does not wait behind those that do."""
        async with self._decoders:
            return await run_in_threadpool(work)

    def give_way(self) -> None:
        """Long work calls this between its steps, so that photos come first."""
        if time.monotonic() > self._turn_ends and not self._idle.wait(PAUSE):
            self._turn_ends = time.monotonic() + TURN

    def asked(self, question: Question) -> Detector:
        def detector() -> Detector:
            return self.detector.asked(
                question.ask or None, vocabulary=question.vocabulary, min_score=question.min_score
            )

        if not question.ask:
            return detector()
        with self._wording:
            return detector()

    def candidates(self, path: Path, name: str, asking: bool, shared: bool = False) -> Candidates:
        """A photo that is alone gets every core. `shared` takes one worker's share anyway."""
        with named(path, name):
            return self.detector.candidates(
                path, asking=asking, side_by_side=shared or self._running > 1
            )

    def scene(self, path: Path, name: str, question: Question) -> Scene:
        detector = self.asked(question)
        seen = self.candidates(path, name, detector.asking)
        return replace(detector.scene(seen, None, detector.min_score), image=Path(name))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
