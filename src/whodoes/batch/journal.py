"""`--resume`: which inputs of a job are done, and how long its files were after each.

Files are synced before each commit. So after any crash they are at least as long as the journal
says, and whatever follows belongs to an input that is not done.
"""

import json
import os
import secrets
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from whodoes import __version__
from whodoes.errors import UsageError
from whodoes.outputs.files import Extent, GrowingFile
from whodoes.outputs.parquet import growing_path, unpack
from whodoes.outputs.results import relative

# A job that is killed does at most this many seconds of finished photos again.
COMMIT_INTERVAL = 1.0
_TABLES = {
    # `final` holds the files' extents, once a run has reached the end.
    "job": "(token, settings, final)",
    # Inputs take turns from 1. `size` is the input's, and `extents` are the files' after it.
    "done": "(turn INTEGER PRIMARY KEY, key UNIQUE, size, extents, failed, records, note)",
    # The paths of photos' drawings, and the names of videos' outputs.
    "claims": "(key PRIMARY KEY, turn) WITHOUT ROWID",
    "names": "(key PRIMARY KEY, name)",
    # For `Stretches`.
    "stretches": "(key, news)",
    "states": "(key PRIMARY KEY, mark, state)",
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
        self._out, self.resumed = out, resume
        self._folder = (out.parent if out else Path()).resolve()
        self._seen_from_here = lru_cache(1000)(lambda folder: relative(f"{folder}/_", self._folder))
        self._paths = [path for path in (out, *others) if path]
        self._starts = dict.fromkeys(map(growing_path, self._paths), Extent())
        self._files: dict[Path, GrowingFile] = {}
        self._unpacked: list[Path] = []
        self._committed, self._turn = -COMMIT_INTERVAL, 0
        # A pipe or a device cannot be continued.
        self._path = journal_path(out) if out and (out.is_file() or not out.exists()) else None
        self.durable = self._path is not None
        self._folder.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(self._path or "", timeout=0.5, isolation_level=None)
        stated = json.dumps({"whodoes": __version__, **settings}, default=self._stated)
        self._lock()
        try:
            self.token = self._take_up(json.loads(stated)) if resume else self._begin(stated)
        except BaseException:
            self._close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.database.execute("UPDATE job SET final = ?", (None if kind else self._extents(),))
            self.commit()
            # The states of videos leave free pages, which still hold their thumbnails.
            if not kind and self._files and self._value("PRAGMA freelist_count"):
                self.database.execute("COMMIT").execute("VACUUM")
        except (sqlite3.Error, OSError):
            if kind is None:  # Otherwise the first error is the one to tell.
                raise
        finally:
            self._close()

    def open(self, path: Path) -> GrowingFile:
        """One of the job's files, less whatever it got after the last input that is done."""
        self._commit()
        self._files[path] = GrowingFile(path, self._starts[path])
        return self._files[path]

    def commit(self) -> None:
        if self._files:
            self._commit()

    def key(self, source: Path | str) -> bytes:
        """From the results' folder, so that a job can be moved with its inputs."""
        if isinstance(source, Path):
            source = self._seen_from_here(source.parent)[:-1] + source.name
        # There, both ways to write an accent name one file.
        return os.fsencode(normalize("NFC", source) if sys.platform == "darwin" else source)

    def is_done(self, source: Path | str) -> bool:
        query = "SELECT 1 FROM done WHERE key = ?"
        return self.resumed and bool(self._value(query, self.key(source)))

    def count_done(self, inputs: Iterable[Path | str]) -> int:
        """Refuses inputs that have moved, which would all be done twice."""
        query = "SELECT key, size FROM done WHERE records OR NOT failed ORDER BY turn DESC LIMIT 1"
        if not (rows := self.database.execute(query).fetchall()):
            return sum(map(self.is_done, inputs)) if self._turn else 0
        count, last, size = 0, self._folder / os.fsdecode(rows[0][0]), rows[0][1]
        twin, listed = None, False
        for source in inputs:
            count += (done := self.is_done(source))
            if Path(source).name == last.name:
                listed |= self.key(source) == rows[0][0]
                twin = source if not done and _size(source) == size else twin
        if twin and not listed and (not last.exists() or last.samefile(twin)):
            raise UsageError(
                f"{self._out}: it has {twin} as {os.fsdecode(rows[0][0])}. "
                "Put the results and their inputs back, or start again with --overwrite."
            )
        return count

    def done(self, source: Path | str, failed: bool, records: int, note: object = None) -> None:
        """All of an input's results have been written. `note` is for the run that goes on."""
        which = self._turn + 1, self.key(source), _size(source)
        row = *which, self._extents(), failed, records, json.dumps(note)
        self.database.execute("REPLACE INTO done VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._turn += 1
        if time.monotonic() - self._committed >= COMMIT_INTERVAL:
            self.commit()

    def totals(self) -> tuple[int, int, int]:
        """The inputs that are done, those that failed, and the records of all."""
        query = "SELECT count(), total(failed), total(records) FROM done"
        inputs, failed, records = self.database.execute(query).fetchone()
        return inputs, int(failed), int(records)

    def notes(self) -> Iterator[Any]:
        rows = self.database.execute("SELECT note FROM done ORDER BY turn")
        return (json.loads(note) for (note,) in rows)

    def claim(self, path: Path) -> bool:
        """Takes a path for the current input, unless the job has it. Case does not count."""
        key = os.fsencode(normalize("NFC", self._stated(path.resolve())).casefold())
        query = "INSERT OR IGNORE INTO claims VALUES (?, ?)"
        return bool(self.database.execute(query, (key, self._turn + 1)).rowcount)

    def names(self) -> dict[bytes, Path]:
        """Of the outputs of each video that the job has met, by its `key`."""
        rows = self.database.execute("SELECT key, name FROM names")
        return {key: Path(os.fsdecode(name)) for key, name in rows}

    def name(self, video: Path, name: Path) -> None:
        self.database.execute(
            "REPLACE INTO names VALUES (?, ?)", (self.key(video), os.fsencode(name))
        )

    def _extents(self) -> str:
        files = self._files
        return json.dumps(
            [files[at].extent if at in files else self._starts[at] for at in self._starts]
        )

    def _commit(self) -> None:
        for file in self._files.values():
            file.sync()
        self.database.execute("COMMIT").execute("BEGIN")
        self._committed = time.monotonic()

    def _close(self) -> None:
        for path in set(self._unpacked) - set(self._files):
            path.unlink(missing_ok=True)
        self.database.close()
        if self._path and self._path.exists() and not self._path.stat().st_size:
            self._path.unlink()

    def _value(self, query: str, *values: object) -> Any:
        rows = self.database.execute(query, values).fetchall()
        return rows[0][0] if rows else None

    def _stated(self, path: Path) -> str:
        return os.fsdecode(self.key(path))

    def _lock(self) -> None:
        try:
            self.database.execute("PRAGMA locking_mode = EXCLUSIVE").execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self.database.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UsageError(f"{self._out}: another run is writing it. Wait for it.") from None
            raise

    def _begin(self, settings: str) -> str:
        for name, columns in _TABLES.items():
            self.database.execute(f"DROP TABLE IF EXISTS {name}")
            self.database.execute(f"CREATE TABLE {name} {columns}")
        token = secrets.token_hex(8)
        self.database.execute("INSERT INTO job VALUES (?, ?, NULL)", (token, settings))
        return token

    def _take_up(self, settings: dict[str, object]) -> str:
        if not self._value("SELECT 1 FROM sqlite_master"):
            raise UsageError(f"{self._out}: nothing says how it was made. {_AFRESH}")
        token, stated, final = self.database.execute("SELECT * FROM job").fetchone()
        before = json.loads(stated)
        for name, value in settings.items():
            if before.get(name) != value:
                raise UsageError(
                    f"{self._out}: it was begun with {name} {_shown(before.get(name))}, not "
                    f"{_shown(value)}. Give the same settings, or start again with --overwrite."
                )
        for path in self._paths:
            if path.exists() and not growing_path(path).exists():
                self._unpacked.append(growing_path(path))
                unpack(path)
        self._check_files(final)
        self._go_back(finished=final is not None)
        for table in ("done", "claims"):
            self.database.execute(f"DELETE FROM {table} WHERE turn > ?", (self._turn,))
        self.database.execute("UPDATE job SET final = NULL")
        return str(token)

    def _turns(self) -> Iterator[tuple[int, list[Extent], Path, bool, int]]:
        """From the last back to the job's beginning: extents, input, failure and records."""
        query = "SELECT turn, extents, key, failed, records FROM done ORDER BY turn DESC"
        for turn, stated, key, failed, records in self.database.execute(query):
            yield turn, _read(stated), self._folder / os.fsdecode(key), failed, records
        yield 0, [Extent()] * len(self._paths), Path(), False, 0

    def _check_files(self, final: str | None) -> None:
        """Each holds what the job wrote. Only the results may have lost their end, as in a copy."""
        expected = _read(final) if final else next(self._turns())[1]
        for at, (path, file) in enumerate(zip(self._paths, self._starts, strict=True)):
            extent, size = expected[at], _size(file)
            if at == 0 and size < extent.size:
                extent = next(own[0] for _, own, *_ in self._turns() if own[0].size <= size)
                # An edit leaves whole lines.
                whole = size == extent.size or not _ends_a_line(file)
            else:
                whole = not final or size == extent.size
            if not (whole and extent.starts(file)):
                problem = "has been changed" if path.exists() else "is gone"
                raise UsageError(f"{path}: it {problem} since the last run. Put it back. {_AFRESH}")

    def _go_back(self, finished: bool) -> None:
        """To the last input that the results hold whole, and past the failures that end them.

        Their disk may only have gone away. That includes one video that broke off, if the job ran
        to its end and the video is there to be watched again.
        """
        size = _size(next(iter(self._starts)))
        for turn, extents, source, failed, records in self._turns():
            again = failed and (not records or (finished and source.exists()))
            finished &= not records
            if extents[0].size <= size and not again:
                self._turn, self._starts = turn, dict(zip(self._starts, extents, strict=True))
                return


def _read(extents: str) -> list[Extent]:
    return [Extent(*one) for one in json.loads(extents)]


def _size(file: Path | str) -> int:
    with suppress(OSError, ValueError):
        return Path(file).stat().st_size
    return 0


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _shown(setting: object) -> str:
    text = "none" if setting in (None, []) else json.dumps(setting, ensure_ascii=False).strip('"')
    return text if len(text) <= 70 else f"{text[:70]}..."
