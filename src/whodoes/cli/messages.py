"""Messages and progress, on stderr."""

import io
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, partial
from typing import TypeVar

from whodoes.text import printable

log = logging.getLogger(__name__)

Item = TypeVar("Item")

# In seconds.
LOG_INTERVAL = 60


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "whodoes: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar stands in for stderr while it shows.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def show_messages() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("whodoes")
    logger.handlers = [_Lines()]
    logger.setLevel(logging.INFO)


@contextmanager
def progress_bar(
    total: Callable[[], float | None], unit: str, to_file: bool, done: float = 0
) -> Iterator[Callable[[float], None]]:
    """Gives the function that advances it. There is none where results scroll past."""
    if not sys.stderr.isatty():
        yield _Log(cache(total), unit, done).advance
        return
    if sys.stdout.isatty() and not to_file:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn(), "left"
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    ) as bar:
        yield partial(bar.advance, bar.add_task(unit, total=total(), completed=int(done)))


class _Log:
    """Progress for a job that nobody watches: a line now and then."""

    def __init__(self, total: Callable[[], float | None], unit: str, done: float) -> None:
        self._total, self._unit, self._before = total, unit, done
        self._began = self._said = time.monotonic()
        self._done = 0.0

    def advance(self, step: float) -> None:
        self._done += step
        if self._done and (now := time.monotonic()) - self._said >= LOG_INTERVAL:
            self._said, done = now, self._before + self._done
            if total := self._total():
                left = timedelta(0, round(max(0, total - done) * (now - self._began) / self._done))
                log.info("%s of %s %s, %s left", f"{done:,.0f}", f"{total:,.0f}", self._unit, left)


def progress(
    items: Iterable[Item], total: int | None, unit: str, to_file: bool, done: int = 0
) -> Iterator[Item]:
    with progress_bar(lambda: total, unit, to_file, done) as advance:
        for item in items:
            yield item
            advance(1)
