"""Things that clients name by an id, and that go once nobody has used them for a while."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException


@dataclass(eq=False, kw_only=True)
class Kept:
    """Its files are in `folder`, which stays for as long as it has `users`."""

    folder: Path
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    used: float = field(default_factory=time.monotonic)
    users: int = 0
    unwanted: bool = False


Item = TypeVar("Item", bound=Kept)


class Shelf(Generic[Item]):
    """Only the event loop's thread uses it."""

    def __init__(self, kind: str, seconds: float) -> None:
        self._kind, self._seconds = kind, seconds
        self.items: dict[str, Item] = {}

    def __getitem__(self, id: str) -> Item:
        if (item := self.items.get(id)) is None or item.unwanted:
            raise HTTPException(
                404, f"that {self._kind} was removed, or has expired. Send it again."
            )
        item.used = time.monotonic()
        return item

    def add(self, item: Item) -> None:
        self.items[item.id] = item

    @contextmanager
    def using(self, item: Item) -> Iterator[Item]:
        item.users += 1
        try:
            yield item
        finally:
            item.users -= 1
            item.used = time.monotonic()
            if item.unwanted:
                self.remove(item)

    def remove(self, item: Item) -> None:
        """At once, or as its last user finishes."""
        item.unwanted = True
        if not item.users:
            self.items.pop(item.id, None)
            shutil.rmtree(item.folder, ignore_errors=True)

    def sweep(self) -> None:
        for item in list(self.items.values()):
            if not item.users and time.monotonic() - item.used > self._seconds:
                self.remove(item)
