"""Arrays by key, in a folder of limited size. What was used longest ago goes first."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from whodoes.errors import UsageError, WhodoesError

FILE = "whodoes-cache.sqlite"
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 100;
PRAGMA journal_size_limit = 0;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, arrays BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, time REAL);
CREATE INDEX IF NOT EXISTS by_time ON uses (time);
"""
_SIZE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class ArrayCache:
    """Threads and processes may share one folder."""

    def __init__(self, folder: Path, gigabytes: float) -> None:
        if not gigabytes > 0:
            raise UsageError(f"the cache's size must be above 0 GB, not {gigabytes}.")
        if folder.is_file():
            raise UsageError(f"{folder}: it is a file. Name a folder for the cache.")
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self._limit, self._lock = folder / FILE, gigabytes * 1e9, threading.Lock()
        with self._explained():
            self._database = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
            self._database.executescript(_SCHEMA)
            with self._database:
                self._trim()

    def get(self, key: str) -> dict[str, NDArray[Any]] | None:
        with self._explained(), self._database as database:
            rows = database.execute("SELECT arrays FROM entries WHERE key = ?", (key,)).fetchall()
            database.execute("UPDATE uses SET time = ? WHERE key = ?", (time.time(), key))
        return load(rows[0][0]) if rows else None

    def put(self, key: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        packed = save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
        with self._explained(), self._database as database:
            database.execute("REPLACE INTO entries VALUES (?, ?)", (key, packed))
            database.execute("REPLACE INTO uses VALUES (?, ?)", (key, time.time()))
            self._trim()

    def _trim(self) -> None:
        execute = self._database.execute
        while execute(_SIZE).fetchall()[0][0] > self._limit and (
            oldest := execute("SELECT key FROM uses ORDER BY time LIMIT 1").fetchall()
        ):
            execute("DELETE FROM entries WHERE key = ?", oldest[0])
            execute("DELETE FROM uses WHERE key = ?", oldest[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            remedy = "Check its permissions and the free space, or delete it."
            raise WhodoesError(f"{self._path}: {error}. {remedy}") from None
