"""A progress bar on stderr, if somebody watches."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    console = Console(stderr=True)
    hidden = not console.is_terminal or os.environ.get("RANK", "0") != "0"
    yield from track(items, title, total, console=console, transient=True, disable=hidden)
