"""The news of videos that are not done, in the journal, with the state that goes on from it."""

from collections.abc import Iterator
from pathlib import Path

from whodoes.batch.journal import Journal
from whodoes.batch.watcher import News, Task, digest_of
from whodoes.timeline.snapshot import code_version


class Stretches:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._execute = journal, journal.database.execute

    def add(self, video: Path | str, news: News) -> None:
        """`news` reaches up to a state, or to the video's end."""
        key = self._journal.key(video)
        self._execute("SAVEPOINT both")
        try:
            self._execute("INSERT INTO stretches VALUES (?, ?)", (key, news.packed()))
            self._execute(
                "REPLACE INTO states VALUES (?, ?, ?)", (key, _mark(news.sha256), news.state)
            )
        except KeyboardInterrupt:
            self._execute("ROLLBACK TO both")
            raise
        self._execute("RELEASE both")
        self._journal.commit()

    def of(self, video: Path | str) -> Iterator[News]:
        query = "SELECT rowid FROM stretches WHERE key = ? ORDER BY rowid"
        for row in self._execute(query, (self._journal.key(video),)).fetchall():
            (packed,) = self._execute("SELECT news FROM stretches WHERE rowid = ?", row).fetchone()
            yield News.unpacked(packed)

    def rest(self, video: Path | str) -> Task | None:
        """What is left to watch. What is stored of another file, or by other code, is dropped."""
        query = "SELECT mark, state FROM states WHERE key = ?"
        for mark, state in self._execute(query, (self._journal.key(video),)).fetchall():
            if mark == _mark(digest_of(video)):
                return Task(video, state) if state else None
        self.drop(video)
        return Task(video)

    def drop(self, video: Path | str) -> None:
        for table in ("states", "stretches"):
            self._execute(f"DELETE FROM {table} WHERE key = ?", (self._journal.key(video),))


def _mark(digest: str | None) -> str:
    return f"{digest} {code_version()}"
