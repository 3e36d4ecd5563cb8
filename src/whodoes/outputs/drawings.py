"""A folder of drawings, in which nothing but an earlier drawing is ever replaced."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from pathlib import Path

from whodoes.drawing.pictures import is_drawing
from whodoes.errors import UsageError
from whodoes.outputs.files import whole

# In bytes. It leaves room for a number and a suffix in a file name of 255.
MAX_STEM = 200


class DrawingFolder:
    """`claim` takes a path for this job, or says that the job reads or has written it already."""

    def __init__(
        self, folder: Path, inputs: Iterable[Path], claim: Callable[[Path], bool] = lambda _: True
    ) -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder}: it is a file. Name a folder for the drawings.")
        self._folder, self._claim = folder, claim
        self._numbers = lru_cache(10_000)(lambda _: count(1))
        inside = os.path.realpath(folder).casefold()
        for path in inputs:
            if os.path.realpath(path).casefold().startswith(inside):
                claim(path)

    def write(self, name: Path, content: bytes, ending: str = "") -> Path:
        """`name` is the photo's path under the folder that it was found in."""
        stem = name.stem.encode(errors="replace")[:MAX_STEM].decode(errors="ignore") + ending
        base = self._folder / name.parent / stem
        base.parent.mkdir(parents=True, exist_ok=True)
        for number in self._numbers(str(base)):
            path = Path(f"{base}.jpg" if number == 1 else f"{base}-{number}.jpg")
            if (
                not path.is_symlink()
                and (is_drawing(path) or not path.exists())
                and self._claim(path)
            ):
                break
        with whole(path) as draft:
            draft.write_bytes(content)
        return path
