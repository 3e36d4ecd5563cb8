"""The files that a list of paths stands for."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from whodoes.media.photo import SUFFIXES

VIDEO_SUFFIXES = {
    f".{suffix}"
    for suffix in """
    mp4 m4v mov mkv webm avi mpg mpeg mts m2ts ts vob flv wmv asf 3gp 3g2 ogv mxf dv dav y4m h264
    264 h265 265 hevc mjpeg mjpg gif
    """.split()
}
_DIGITS = re.compile("[0-9]+")


def natural(name: str) -> bytes:
    """A sort key that puts 2 before 10: each number follows a mark and its length."""

    def number(digits: re.Match[str]) -> str:
        return f"\1{len(short := digits[0].lstrip('0')):03}{short}"

    return f"{_DIGITS.sub(number, name.casefold())}\0{name}".encode(errors="surrogatepass")


def walk(folder: Path, suffixes: Collection[str], enter_links: bool = True) -> Iterator[Path]:
    """Files in natural order, less hidden ones, and then any folder that cannot be read."""
    visited, unreadable, coming = set[str](), [], [folder]
    # One folder may hold millions of names, so they are sorted on disk.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE names (key, name)")
        while coming:
            root, folders = coming.pop(), list[str]()
            database.execute("DELETE FROM names")
            try:
                if (real := os.path.realpath(root)) in visited:
                    continue
                visited.add(real)
                names = _names(root, suffixes, enter_links, folders)
                rows = ((natural(name), os.fsencode(name)) for name in names)
                database.executemany("INSERT INTO names VALUES (?, ?)", rows)
            except OSError:
                unreadable.append(root)
                continue
            for (name,) in database.execute("SELECT name FROM names ORDER BY key"):
                yield root / os.fsdecode(name)
            coming += (root / name for name in sorted(folders, key=natural, reverse=True))
    yield from unreadable


def _names(
    root: Path, suffixes: Collection[str], enter_links: bool, folders: list[str]
) -> Iterator[str]:
    """Of the files. Those of the subfolders go into `folders`."""
    with os.scandir(root) as entries:
        for entry in entries:
            if entry.name[0] == ".":
                continue
            if entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                folders += [entry.name] * enter_links
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.name[entry.name.rfind(".") :].lower() in suffixes:
                yield entry.name


def find_photos(*paths: str | os.PathLike[str]) -> Iterator[Path]:
    """The photos in each folder and its subfolders. Any other path is passed on as it is."""
    for path in map(Path, paths):
        yield from walk(path, SUFFIXES) if path.is_dir() else [path]
