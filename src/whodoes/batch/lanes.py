"""Several videos side by side on one machine, each in a process of its own."""

import multiprocessing
import signal
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Self

from whodoes.batch.watcher import News, Task, VideoPlan
from whodoes.errors import WhodoesError
from whodoes.runtime.network import Hardware

# A video's frames are decoded and matched in order, which keeps about this many cores busy.
CORES_PER_VIDEO = 4


def lane_count(hardware: Hardware, videos: int) -> int:
    return 1 if hardware.on_gpu else max(1, min(videos, hardware.cores // CORES_PER_VIDEO))


class Lanes:
    """Gives each piece of news with its video, as it arrives."""

    def __init__(
        self, plan: VideoPlan, hardware: Hardware, tasks: Sequence[Task], stop: threading.Event
    ) -> None:
        self._tasks, self._stop, self._told = deque(tasks), stop, False
        self._busy: dict[Connection, Path | str] = {}
        self._idle, self._processes = list[Connection](), []
        context, count = multiprocessing.get_context("spawn"), lane_count(hardware, len(tasks))
        for number in range(min(count, len(tasks))):
            ours, theirs = context.Pipe()
            own = replace(hardware, threads=(hardware.cores + number) // count)
            self._processes.append(
                context.Process(target=_work, args=(theirs, plan, own), daemon=True)
            )
            # Inherited: Ctrl-C is this process's to handle, also while the others import.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                self._processes[-1].start()
            finally:
                signal.signal(signal.SIGINT, handler)
            theirs.close()
            self._idle.append(ours)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Path | str, News]:
        while not self.ready(timeout=0.2):
            pass
        lane = next(lane for lane in self._busy if lane.poll())
        # It goes to the back, so that none is starved.
        video = self._busy.pop(lane)
        try:
            news = lane.recv()
        except (EOFError, OSError):
            raise WhodoesError(
                f"{video}: its process ended, perhaps for lack of memory. "
                "Go on with --resume, and fewer --threads."
            ) from None
        if isinstance(news, Exception):
            raise news
        if news.last:
            self._idle.append(lane)
        else:
            self._busy[lane] = video
        return video, news

    def ready(self, timeout: float = 0) -> bool:
        """Also hands out the next videos, or the word to stop. A dead lane shows on reading."""
        while self._idle and self._tasks:
            lane, task = self._idle.pop(), self._tasks.popleft()
            self._busy[lane], self._told = task.source, False
            with suppress(OSError):
                lane.send(task)
        if self._stop.is_set() and not self._told:
            self._told = True
            for lane in self._busy:
                with suppress(OSError):
                    lane.send(None)
        return bool(wait(self._busy, timeout))

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()


def _work(lane: Connection, plan: VideoPlan, hardware: Hardware) -> None:
    """Anything to read, during a video, is the word to stop or the end of the parent."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        try:
            watcher = plan(hardware, lane.poll)
            while True:
                if task := lane.recv():
                    for news in watcher(task):
                        lane.send(news)
        except (WhodoesError, OSError) as error:
            lane.send(error)
