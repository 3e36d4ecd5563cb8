"""What the model makes of each photo, and how unsure it is, kept from one run to the next."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np
from starlette.exceptions import HTTPException

from whodoes import __version__
from whodoes.errors import InputError
from whodoes.outputs.results import Record
from whodoes.runtime.cache import ArrayCache
from whodoes.runtime.store import cache_folder
from whodoes.server.engine import Engine
from whodoes.server.problems import describe
from whodoes.server.review.folder import PhotoFolder

# In GB: enough for about 200,000 photos.
CACHE_SIZE = 0.8
# A candidate under this score is no doubt worth counting.
FAINTEST = 0.25
# In seconds: ranking goes on for this long after a page last asked for it.
PATIENCE = 120
# In seconds: how long a page waits for what earlier runs worked out.
RECALL_WAIT = 15
UNREADABLE = -1.0


class Opinion(NamedTuple):
    """A photo's record, and the verb and score of every candidate that is not faint."""

    record: Record
    candidates: list[tuple[str, float]]

    def doubt(self, verbs: Collection[str]) -> float:
        """How near its scores are to even odds, on average: from 0 to 0.5."""
        doubts = [min(score, 1 - score) for verb, score in self.candidates if verb in verbs]
        return round(sum(doubts) / max(len(doubts), 1), 3)


class Suggestions:
    def __init__(self, folder: PhotoFolder, engine: Engine, verbs: Collection[str]) -> None:
        self._folder, self._engine, self._verbs = folder, engine, verbs
        self._cache = ArrayCache(cache_folder() / "review", CACHE_SIZE)
        self._ranker: threading.Thread | None = None
        self._lock, self._wanted_until = threading.Lock(), 0.0
        self._recalled = threading.Event()
        self._failure: str | None = None
        self.doubts: dict[str, float] = {}

    def known(self, name: str) -> Opinion | None:
        stored = self._cache.get(self._key(name))
        return Opinion(*json.loads(stored["json"].tobytes())) if stored else None

    def look(self, name: str, shared: bool = False) -> Opinion:
        key, detector = self._key(name), self._engine.detector
        seen = self._engine.candidates(self._folder.path(name), name, False, shared)
        links = detector.scene(seen, None, FAINTEST).interactions
        opinion = Opinion(
            detector.scene(seen, None, detector.min_score).to_record(),
            [(link.verb, link.score or 0) for link in links],
        )
        self._cache.put(key, {"json": np.frombuffer(json.dumps(opinion).encode(), np.uint8)})
        return opinion

    def keep_ranking(self, names: Callable[[], Iterable[str]]) -> None:
        """If ranking has stopped on an error, one call hears why, and the next starts it again."""
        with self._lock:
            self._wanted_until = time.monotonic() + PATIENCE
            if self._ranker and self._ranker.is_alive():
                return
            if failure := self._failure:
                self._failure = None
                raise HTTPException(500, f"ranking stopped: {failure}")
            if waiting := [name for name in names() if name not in self.doubts]:
                self._ranker = threading.Thread(target=self._rank, args=[waiting], daemon=True)
                self._ranker.start()
                self._recalled.wait(RECALL_WAIT)

    def close(self) -> None:
        self._wanted_until = 0
        if self._ranker:
            self._ranker.join()

    def _rank(self, names: list[str]) -> None:
        """First all that earlier runs worked out, and then the rest, on every worker."""

        def look(name: str) -> Opinion:
            self._engine.give_way()
            return self.look(name, shared=True)

        try:
            for name in names:
                self._note(name, self.known)
            self._recalled.set()
            rest = (name for name in names if name not in self.doubts and self._wanted())
            for _ in self._engine.detector.each(rest, lambda _, name: self._note(name, look)):
                pass
        except Exception as error:  # Whatever it was, the page must hear that it stopped.
            self._failure = describe(error)[1]
            self._recalled.set()

    def _note(self, name: str, find: Callable[[str], Opinion | None]) -> None:
        try:
            if self._wanted() and (opinion := find(name)):
                self.doubts[name] = opinion.doubt(self._verbs)
        except (InputError, HTTPException):
            self.doubts[name] = UNREADABLE

    def _wanted(self) -> bool:
        return time.monotonic() < self._wanted_until

    def _key(self, name: str) -> str:
        about = (path := self._folder.path(name)).stat()
        model = __version__, FAINTEST, self._engine.identity
        facts = model, str(path), about.st_size, about.st_mtime_ns, about.st_ctime_ns
        return hashlib.sha256(ascii(facts).encode()).hexdigest()
