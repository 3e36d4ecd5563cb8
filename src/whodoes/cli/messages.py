"""Messages and progress, on stderr."""

import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from whodoes.text import printable

Item = TypeVar("Item")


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
    total: float | None, unit: str, to_file: bool
) -> Iterator[Callable[[float], None]]:
    """Gives the function that advances it. No bar if nobody watches, or results scroll past."""
    if not sys.stderr.isatty() or (sys.stdout.isatty() and not to_file):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        yield partial(bar.advance, bar.add_task(unit, total=total))


def progress(items: Iterable[Item], total: int | None, unit: str, to_file: bool) -> Iterator[Item]:
    with progress_bar(total, unit, to_file) as advance:
        for item in items:
            yield item
            advance(1)
