"""`--resume`: which inputs of a job are done, and how long its files were after each."""

import json
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import TracebackType
from typing import Any, Self
from unicodedata import normalize

from whodoes import __version__
from whodoes.errors import UsageError
from whodoes.outputs.files import Extent, GrowingFile
from whodoes.outputs.parquet import growing_path, unpack
from whodoes.outputs.results import relative

# A job that is killed does at most this many seconds of finished inputs again.
COMMIT_INTERVAL = 1.0
_TABLES = {
    "job": "(token, settings, finished)",
    "done": "(turn INTEGER PRIMARY KEY, key UNIQUE, extents, failed, records, note)",
    "claims": "(key PRIMARY KEY, turn) WITHOUT ROWID",
    "places": "(key UNIQUE)",
    "stretches": "(key, news)",
    "states": "(key PRIMARY KEY, digest, state)",
}
_AFRESH = "Write to another file, or start again with --overwrite."


def journal_path(out: Path) -> Path:
    return out.with_name(f".{out.name}.resume")


class Journal:
    """A database beside `out`, or a temporary one. No file changes until the first is opened.

    `others` are the job's other growing files, and `settings` all that shapes its results.
    """

    def __init__(
        self,
        out: Path | None,
        others: Sequence[Path | None],
        settings: Mapping[str, object],
        resume: bool,
    ) -> None:
        self._out = out
        self._folder = (out.parent if out else Path()).resolve()
        self._seen_from_here = lru_cache(1000)(lambda folder: relative(f"{folder}/_", self._folder))
        self._paths = [path for path in (out, *others) if path]
        self._files: dict[Path, GrowingFile] = {}
        self._committed, self._turn, self._kept_stretches = -COMMIT_INTERVAL, 0, False
        self._kept = dict.fromkeys(map(growing_path, self._paths), Extent())
        # A pipe or a device cannot be continued.
        self._path = journal_path(out) if out and (out.is_file() or not out.exists()) else None
        self.durable = self._path is not None
        self.resumed = resume
        self._folder.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(self._path or "", timeout=0.5, isolation_level=None)
        stated = json.dumps({"whodoes": __version__, **settings}, default=self._stated)
        self._lock()
        try:
            self.token = self._take_up(json.loads(stated)) if self.resumed else self._begin(stated)
        except BaseException:
            self._close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: object, __: TracebackType | None
    ) -> None:
        try:
            if self._files:
                self._database.execute("UPDATE job SET finished = ?", (kind is None,))
                self._commit()
                if kind is None and self._kept_stretches:
                    self._database.execute("COMMIT").execute("VACUUM")
        except (sqlite3.Error, OSError):
            if kind is None:  # Otherwise the first error is the one to tell.
                raise
        finally:
            self._close()

    def open(self, path: Path) -> GrowingFile:
        """One of the job's files, less whatever it got after the last input that is done."""
        self._commit()
        self._files[path] = GrowingFile(path, self._kept[path])
        return self._files[path]

    def key(self, source: Path | str) -> bytes:
        """From the results' folder, so that a job can be moved with its inputs."""
        if isinstance(source, Path):
            source = self._seen_from_here(source.parent)[:-1] + source.name
        return os.fsencode(normalize("NFC", source))

    def is_done(self, source: Path | str) -> bool:
        return self.resumed and bool(self._value("SELECT 1 FROM done WHERE key = ?", source))

    def done(self, source: Path | str, failed: bool, records: int, note: object = None) -> None:
        """All of an input's results have been written. `note` is for the run that goes on."""
        now = [
            self._files[at].extent if at in self._files else kept for at, kept in self._kept.items()
        ]
        row = self._turn + 1, self.key(source), json.dumps(now), failed, records, json.dumps(note)
        self._database.execute("REPLACE INTO done VALUES (?, ?, ?, ?, ?, ?)", row)
        self._turn += 1
        self.forget(source)
        if self._files and time.monotonic() - self._committed >= COMMIT_INTERVAL:
            self._commit()

    def totals(self) -> tuple[int, int, int]:
        """The inputs that are done, those that failed, and the records of all."""
        query = "SELECT count(), total(failed), total(records) FROM done"
        inputs, failed, records = self._database.execute(query).fetchone()
        return inputs, int(failed), int(records)

    def notes(self) -> Iterator[Any]:
        rows = self._database.execute("SELECT note FROM done ORDER BY turn")
        return (json.loads(note) for (note,) in rows)

    def claim(self, path: Path) -> bool:
        """Takes a path for the current input, unless the job has it. Case does not count."""
        row = os.fsencode(os.fsdecode(self.key(path.resolve())).casefold()), self._turn + 1
        return bool(
            self._database.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", row).rowcount
        )

    def place(self, source: Path | str) -> int:
        """In the order in which the job, in all its runs, first met its inputs."""
        self._database.execute("INSERT OR IGNORE INTO places VALUES (?)", (self.key(source),))
        return int(self._value("SELECT rowid FROM places WHERE key = ?", source))

    def keep(self, video: Path | str, news: bytes, digest: str | None, state: bytes | None) -> None:
        """A stretch of a video that is not done, and the state that goes on from it."""
        key, self._kept_stretches = self.key(video), True
        self._database.execute("SAVEPOINT keep")
        try:
            self._database.execute("INSERT INTO stretches VALUES (?, ?)", (key, news))
            self._database.execute("REPLACE INTO states VALUES (?, ?, ?)", (key, digest, state))
        except KeyboardInterrupt:
            self._database.execute("ROLLBACK TO keep")
            raise
        self._database.execute("RELEASE keep")
        if self._files:
            self._commit()

    def stretches(self, video: Path | str) -> Iterator[bytes]:
        query = "SELECT rowid FROM stretches WHERE key = ? ORDER BY rowid"
        for row in self._database.execute(query, (self.key(video),)).fetchall():
            query = "SELECT news FROM stretches WHERE rowid = ?"
            yield self._database.execute(query, row).fetchone()[0]

    def state(self, video: Path | str) -> tuple[str | None, bytes | None] | None:
        """What the last `keep` was given, if there was one."""
        query = "SELECT digest, state FROM states WHERE key = ?"
        found = self._database.execute(query, (self.key(video),)).fetchall()
        return found[0] if found else None

    def forget(self, video: Path | str) -> None:
        key = self.key(video)
        for table in ("states", "stretches"):
            self._database.execute(f"DELETE FROM {table} WHERE key = ?", (key,))

    def _commit(self) -> None:
        """The files reach the disk first, so that a power cut finds them as long as is stated."""
        for file in self._files.values():
            file.sync()
        self._database.execute("COMMIT")
        self._database.execute("BEGIN")
        self._committed = time.monotonic()

    def _close(self) -> None:
        self._database.close()
        if self._path and self._path.exists() and not self._path.stat().st_size:
            self._path.unlink()

    def _value(self, query: str, source: Path | str) -> Any:
        found = self._database.execute(query, (self.key(source),)).fetchall()
        return found[0][0] if found else None

    def _stated(self, path: Path) -> str:
        return os.fsdecode(self.key(path))

    def _lock(self) -> None:
        try:
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._database.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            self._database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UsageError(f"{self._out}: another run is writing it. Wait for it.") from None
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise UsageError(
                    f"{self._path}: it is damaged. Delete it to start again."
                ) from None
            raise

    def _begin(self, settings: str) -> str:
        for name, columns in _TABLES.items():
            self._database.execute(f"DROP TABLE IF EXISTS {name}")
            self._database.execute(f"CREATE TABLE {name} {columns}")
        token = secrets.token_hex(8)
        self._database.execute("INSERT INTO job VALUES (?, ?, 0)", (token, settings))
        return token

    def _take_up(self, settings: dict[str, object]) -> str:
        execute = self._database.execute
        if not execute("SELECT 1 FROM sqlite_master").fetchall():
            raise UsageError(f"{self._out}: nothing says how it was made. {_AFRESH}")
        token, stated, finished = execute("SELECT * FROM job").fetchone()
        before = json.loads(stated)
        for name, value in settings.items():
            if before.get(name) != value:
                raise UsageError(
                    f"{self._out}: it was begun with {name} {_shown(before.get(name))}, not "
                    f"{_shown(value)}. Give the same settings, or start again with --overwrite."
                )
        packed = [path for path in self._paths if path.exists() and not growing_path(path).exists()]
        try:
            for path in packed:
                unpack(path)
            self._find_end(finished)
        except BaseException:
            for path in packed:
                growing_path(path).unlink(missing_ok=True)
            raise
        for table in ("done", "claims"):
            execute(f"DELETE FROM {table} WHERE turn > ?", (self._turn,))
        execute("UPDATE job SET finished = 0")
        return str(token)

    def _find_end(self, finished: bool) -> None:
        """The last input that the files hold whole.

        Failures at the very end are tried again: their disk may only have gone away.
        """
        sizes = [path.stat().st_size if path.exists() else 0 for path in self._kept]
        query = "SELECT turn, extents, failed AND NOT records FROM done ORDER BY turn DESC"
        for turn, stated, failed in self._database.execute(query):
            extents = [Extent(*one) for one in json.loads(stated)]
            if all(one.size <= size for one, size in zip(extents, sizes, strict=True)):
                for path, kept, extent, size in zip(
                    self._paths, self._kept, extents, sizes, strict=True
                ):
                    if (finished and size > extent.size) or not (failed or extent.starts(kept)):
                        raise UsageError(f"{path}: it has been changed since. {_AFRESH}")
                if not failed:
                    self._turn, self._kept = turn, dict(zip(self._kept, extents, strict=True))
                    return
            finished = False


def _shown(setting: object) -> str:
    text = "none" if setting in (None, []) else json.dumps(setting, ensure_ascii=False).strip('"')
    return text if len(text) <= 70 else f"{text[:70]}..."
