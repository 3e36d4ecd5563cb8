"""News of many videos, one video after another: what the journal holds, and then what comes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from whodoes.batch.journal import Journal
from whodoes.batch.watcher import News, Task, digest_of
from whodoes.timeline.snapshot import code_version

Feed = Iterator[tuple[Path | str, News]]


class Relay:
    """With `keeping`, news goes into the journal with each state, and waits there for its turn."""

    def __init__(self, journal: Journal, videos: Sequence[Path | str], keeping: bool) -> None:
        self._journal, self._videos, self._keeping = journal, videos, keeping
        self._fresh = defaultdict[Path | str, list[News]](list)
        # Of video, in earlier runs.
        self.seconds_kept = 0.0
        for video in videos:
            if (saved := journal.state(video)) and saved[0] != _mark(digest_of(video)):
                journal.forget(video)
            self.seconds_kept += sum(one.seconds for one in self._stored(video))

    def tasks(self) -> list[Task]:
        states = ((video, self._journal.state(video)) for video in self._videos)
        return [Task(video, saved and saved[1]) for video, saved in states if not saved or saved[1]]

    def news(self, video: Path | str, feed: Feed) -> Iterator[News]:
        """Its `seconds` count as they arrive, whichever video they are of."""
        news = None
        for news in chain(self._stored(video), self._fresh.get(video, ())):
            yield replace(news, seconds=0)
        while not (news and news.last):
            source, arrived = self._next(feed)
            news = arrived if source == video else News(seconds=arrived.seconds)
            yield news

    def catch_up(self, feed: Feed, ready: Callable[[], bool]) -> float:
        """Takes in what has arrived, so that workers need not wait. Gives its seconds."""
        seconds = 0.0
        while ready():
            seconds += self._next(feed)[1].seconds
        return seconds

    def _stored(self, video: Path | str) -> Iterator[News]:
        return map(News.unpacked, self._journal.stretches(video))

    def _next(self, feed: Feed) -> tuple[Path | str, News]:
        video, news = next(feed)
        if self._keeping:
            self._fresh[video].append(news)
            if news.state or (news.last and not news.interrupted):
                stretch = News.joined(self._fresh.pop(video))
                self._journal.keep(video, stretch.packed(), _mark(stretch.sha256), news.state)
        return video, news


def _mark(digest: str | None) -> str:
    return f"{digest} {code_version()}"
