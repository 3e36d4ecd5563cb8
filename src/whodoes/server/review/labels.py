"""The labels file on disk, shared safely with other tabs, servers and editors."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from starlette.exceptions import HTTPException

from whodoes.datasets.matching import resolved
from whodoes.errors import UsageError
from whodoes.outputs.results import Record, relative
from whodoes.server.review.durable import replace_file
from whodoes.server.review.lines import Line, Lines
from whodoes.server.review.sheets import Sheet, Versioned, checked_verbs, confirmed, sheet_of

UNTOUCHED = "new"


class Labels:
    """An unfinished photo's open suggestions are a draft, in a hidden folder beside the file.

    A draft is named after its line and written first, so a kill between the two changes nothing.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".jsonl" or path.is_dir():
            raise UsageError(f"{path}: end the labels file's name in .jsonl.")
        self.path, self._real = path, path.resolve()
        self._drafts = self._real.with_name(f".{self._real.name}.review")
        if self._drafts.is_symlink():
            raise UsageError(
                f"{self._drafts}: it is a link, and the review needs its name. Move it."
            )
        if not all(os.access(one, os.W_OK) for one in (self._real.parent, self._existing())):
            raise UsageError(f"{path}: it cannot be written. Name another file with --labels.")
        self._lock = threading.RLock()
        self._stamp: object = None
        with self.lines():
            pass

    @contextmanager
    def lines(self) -> Iterator[Lines]:
        """As they are on disk now."""
        with self._lock:
            if (stamp := self._on_disk()) != self._stamp:
                self._lines, self._stamp = Lines(self.path), stamp
            yield self._lines

    def read(self, photo: Path, size: Callable[[], Record]) -> tuple[str, Sheet | None]:
        """The version, and the sheet if there is one. `size` is for a line that states none."""
        with self.lines() as lines:
            line = lines.by_photo.get(resolved(photo))
            version, draft, verbs = self._version(line), self._draft(line), list(lines.mentions)
        if line is None or line.status == "new":
            return version, None
        if draft:
            return version, Sheet.model_validate_json(draft)
        record = line.record
        unstated = {side: length for side, length in size().items() if not record.get(side)}
        return version, sheet_of(record | unstated, verbs)

    def save(self, photo: Path, edit: Versioned) -> str:
        """The new version, once it is on disk."""
        self._drafts.mkdir(exist_ok=True)
        with self._lock, FileLock(self._drafts / "lock"), self.lines() as lines:
            old = lines.by_photo.get(key := resolved(photo))
            record = self._edited(photo, old, edit.sheet)
            line = lines.line_for(record) if record else None
            draft = b""
            if line and line.status == "started" and edit.sheet.status != "done":
                draft = (
                    edit.sheet.model_copy(update={"status": "started"}).model_dump_json().encode()
                )
            # An edit that is sent again, because its answer was lost, is no conflict.
            if (line, draft) != (old, self._draft(old)):
                if edit.version != self._version(old):
                    raise HTTPException(409, f"{photo.name}: its labels were changed elsewhere.")
                self._write(key, old, line, draft)
            return self._version(line)

    def _edited(self, photo: Path, old: Line | None, sheet: Sheet) -> Record | None:
        record = old.record if old else {"image": relative(str(photo), self.path.parent.resolve())}
        labels = confirmed(sheet)
        if sheet.status != "new":
            return {key: value for key, value in record.items() if key != "error"} | labels
        # Undoing a photo's first edit removes its line, unless that holds someone else's keys.
        if record.keys() <= {"image", *labels}:
            return None
        return record | {"boxes": [], "interactions": [], "verbs": []}

    def _write(self, key: str, old: Line | None, line: Line | None, draft: bytes) -> None:
        aside = self._drafts / "aside"
        if line and draft:
            replace_file(self._draft_file(line), [draft], aside)
        if line != old:
            # If the writing fails, the lines in memory are ahead of the disk: read them again.
            self._stamp = None
            self._lines.put(key, line)
            replace_file(self._real, self._lines.parts(), aside)
            self._stamp = self._on_disk()
        if old and (line != old or not draft):
            self._draft_file(old).unlink(missing_ok=True)

    def _version(self, line: Line | None) -> str:
        """By what the line means, so that stating the file's verbs in it is no edit."""
        if line is None:
            return UNTOUCHED
        record = line.record
        if not line.lists_verbs and line.status != "new":
            record["verbs"] = checked_verbs(record, self._lines.mentions)
        content = json.dumps(record, sort_keys=True).encode() + self._draft(line)
        return hashlib.sha256(content).hexdigest()[:16]

    def _draft_file(self, line: Line) -> Path:
        content = json.dumps(line.record, sort_keys=True).encode()
        return self._drafts / f"{hashlib.sha256(content).hexdigest()[:32]}.json"

    def _draft(self, line: Line | None) -> bytes:
        if line is None or line.status != "started":
            return b""
        file = self._draft_file(line)
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""

    def _existing(self) -> Path:
        return self._real if self._real.exists() else self._real.parent

    def _on_disk(self) -> tuple[int, ...]:
        if self.path.resolve() != self._real:
            raise UsageError(f"{self.path}: it has become a link. Put the file back.")
        if not self._real.exists():
            return ()
        about = self._real.stat()
        return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns
