"""Files that stay readable however a job ends: they appear whole, or grow by whole records."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple


class Extent(NamedTuple):
    """The start of a file: its length in bytes, and their checksum."""

    size: int = 0
    crc: int = 0

    def plus(self, content: bytes) -> "Extent":
        return Extent(self.size + len(content), zlib.crc32(content, self.crc))

    def starts(self, path: Path) -> bool:
        found = Extent()
        with suppress(FileNotFoundError), path.open("rb") as file:
            while block := file.read(min(2**20, self.size - found.size)):
                found = found.plus(block)
        return found == self


class GrowingFile:
    """It goes on after the part that is `kept`. A write that fails leaves nothing of itself."""

    def __init__(self, path: Path, kept: Extent | None = None) -> None:
        self._path, self.extent = path, kept or Extent()
        if self.extent.size:
            os.truncate(path, self.extent.size)
        self._file = path.open("ab" if self.extent.size else "wb", buffering=0)

    def write(self, text: str) -> None:
        rest = content = text.encode(errors="backslashreplace")
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self.extent.size)
            error.filename = str(self._path)
            raise
        self.extent = self.extent.plus(content)

    def sync(self) -> None:
        if not self._file.closed and self._path.is_file():
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync()


def sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A hidden file beside `path`, which takes its place only when it is complete."""
    draft = path.with_name(f".draft-{zlib.crc32(os.fsencode(path.name)):08x}{path.suffix}")
    try:
        yield draft
        if draft.exists():
            sync(draft)
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
