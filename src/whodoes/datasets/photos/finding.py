"""Where the photos are, for formats that give only their names."""

import os
import re
from functools import cache
from pathlib import Path

from whodoes.datasets.lines import beside

PHOTO_FOLDERS = ("images", "coco/images", "coco", "hico_20160224_det/images", "photos")


def around(file: Path) -> list[Path]:
    """A file's folder and the two above it, where the rest of its data set may be."""
    above = (os.path.normpath(file.parent / up) for up in ("..", "../.."))
    return [file.parent, *map(Path, above)]


class PhotoFinder:
    """Looks beside a labels file, then in the folders of COCO's and HICO-DET's archives."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._folders = cache(self._existing_folders)

    def __call__(self, name: str) -> Path:
        """Where the photo is, or else where it is expected."""
        near = beside(self._file, name)
        if re.search(r"[/\\]", name) or is_file(near):
            return near
        part = re.search(r"(train|val|test)20\d\d", name)
        paths = [folder / name for folder in self._folders(part[0] if part else "")]
        expected = [path for path in paths if part and path.parent.name == part[0]]
        return next(filter(is_file, paths), [*expected, near][0])

    def _existing_folders(self, part: str) -> list[Path]:
        roots = around(self._file)
        folders = [
            root / name / end for root in roots for name in PHOTO_FOLDERS for end in (part, "")
        ]
        folders += [root / part for root in roots if part]
        return [folder for folder in dict.fromkeys(folders) if folder.is_dir()]


def is_file(path: Path) -> bool:
    """False also for a name that no file can have."""
    return os.path.isfile(path)  # noqa: PTH113


def photo_number(photo: Path) -> int | None:
    """COCO's and HICO-DET's file names end in the image id."""
    digits = re.search(r"[0-9]{1,18}$", photo.stem)
    return int(digits[0]) if digits else None
