"""The files that a list of paths stands for."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from whodoes.media.photo import SUFFIXES

VIDEO_SUFFIXES = {
    f".{suffix}"
    for suffix in """
    mp4 m4v mov mkv webm avi mpg mpeg mts m2ts ts vob flv wmv asf 3gp 3g2 ogv mxf dv dav y4m h264
    264 h265 265 hevc mjpeg mjpg gif
    """.split()
}


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def walk(folder: Path, suffixes: Collection[str], enter_links: bool = True) -> Iterator[Path]:
    """Files in natural order, less hidden ones, and then any folder that cannot be read."""
    visited = set()
    unreadable: list[OSError] = []
    for root, folders, names in os.walk(folder, onerror=unreadable.append, followlinks=enter_links):
        if (real := Path(root).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if name[0] != "."), key=natural)
        for name in sorted(names, key=natural):
            if name[0] != "." and Path(name).suffix.lower() in suffixes:
                yield Path(root, name)
    yield from (Path(error.filename) for error in unreadable)


def find_photos(*paths: str | os.PathLike[str]) -> Iterator[Path]:
    """The photos in each folder and its subfolders. Any other path is passed on as it is."""
    for path in map(Path, paths):
        yield from walk(path, SUFFIXES) if path.is_dir() else [path]
