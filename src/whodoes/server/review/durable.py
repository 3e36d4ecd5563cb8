"""Replacing a file so that a kill, a power cut or a full disk leaves it old or new, and whole."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path


def replace_file(path: Path, parts: Iterable[bytes], aside: Path) -> None:
    """`aside` is a free name on the same disk."""
    try:
        aside.unlink(missing_ok=True)
        with aside.open("xb", buffering=1 << 20) as file:
            if path.exists():
                shutil.copymode(path, aside)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
