"""The photos of the chosen folder, and nothing else."""

import logging
from functools import lru_cache
from pathlib import Path

from starlette.exceptions import HTTPException

from whodoes.errors import UsageError
from whodoes.media.listing import walk
from whodoes.media.photo import SUFFIXES, read_photo
from whodoes.outputs.results import Record
from whodoes.server.pictures import THUMBNAIL_SIDE
from whodoes.server.problems import named

log = logging.getLogger(__name__)


@lru_cache(1024)
def _size(path: Path, _changed: int) -> Record:
    photo = read_photo(path, THUMBNAIL_SIDE)
    return {"width": photo.width, "height": photo.height}


class PhotoFolder:
    """Links are never followed: what they lead to is outside, or is listed under its own name."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UsageError(f"{folder}: not a folder. Name the folder that holds the photos.")
        self.root, self.paths = folder.resolve(), dict[str, Path]()
        links = 0
        for path in walk(self.root, SUFFIXES, enter_links=False):
            name = path.relative_to(self.root).as_posix()
            if path.is_symlink():
                links += 1
            elif not path.is_file():
                log.warning("%s: it cannot be read, and is left out.", folder / name)
            elif "\\" in name or name != name.encode(errors="replace").decode():
                log.warning("%s: a labels file cannot hold this name. Rename it.", folder / name)
            else:
                self.paths[name] = path
        if not self.paths:
            raise UsageError(f"{folder}: no photos there. Links are not followed.")
        if links:
            log.warning("%s: links are not followed, which leaves out %d.", folder, links)

    def path(self, name: str) -> Path:
        """Checked each time, since a link may have taken a photo's place."""
        path = self.paths.get(name)
        if path is None or not path.is_file() or path.resolve() != path:
            raise HTTPException(404, f"{name}: no such photo in the folder. It may have moved.")
        return path

    def size(self, name: str) -> Record:
        """The upright photo's `width` and `height`."""
        with named(path := self.path(name), name):
            return _size(path, path.stat().st_ctime_ns)
