"""A folder of drawings, in which nothing but an earlier drawing is ever replaced."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from whodoes.datasets.matching import resolved
from whodoes.drawing.pictures import is_drawing
from whodoes.errors import UsageError

# In bytes. It leaves room for a number and a suffix in a file name of 255.
MAX_STEM = 200


class DrawingFolder:
    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder}: it is a file. Name a folder for the drawings.")
        self._folder = folder
        # Without case, as on Windows and macOS.
        self._taken = {resolved(path).casefold() for path in inputs}
        self._numbers: dict[str, count[int]] = {}

    def write(self, name: Path, content: bytes, ending: str = "") -> Path:
        """`name` is the photo's path under the folder that it was found in."""
        stem = name.stem.encode(errors="replace")[:MAX_STEM].decode(errors="ignore") + ending
        base = self._folder / name.parent / stem
        for number in self._numbers.setdefault(str(base), count(1)):
            path = Path(f"{base}.jpg" if number == 1 else f"{base}-{number}.jpg")
            if (key := resolved(path).casefold()) not in self._taken and (
                is_drawing(path) or not (path.exists() or path.is_symlink())
            ):
                break
        self._taken.add(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path
