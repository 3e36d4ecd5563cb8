"""News of many videos, one video after another: what the journal holds, and then what comes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from whodoes.batch.stretches import Stretches
from whodoes.batch.watcher import News

Feed = Iterator[tuple[Path | str, News]]


class Relay:
    """With `keeping`, news goes into the journal with each state, and waits there for its turn."""

    def __init__(self, stored: Stretches, videos: Sequence[Path | str], keeping: bool) -> None:
        self._stored, self._keeping = stored, keeping
        self._fresh = defaultdict[Path | str, list[News]](list)
        self.tasks = [task for video in videos if (task := stored.rest(video))]
        self.seconds_before = sum(one.seconds for video in videos for one in stored.of(video))

    def news(self, video: Path | str, feed: Feed) -> Iterator[News]:
        """Its `seconds` count as they arrive, whichever video they are of."""
        news = None
        for news in chain(self._stored.of(video), self._fresh.get(video, ())):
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

    def _next(self, feed: Feed) -> tuple[Path | str, News]:
        video, news = next(feed)
        if self._keeping:
            self._fresh[video].append(news)
            if news.state or (news.last and not news.interrupted):
                self._stored.add(video, News.joined(self._fresh.pop(video)))
        return video, news
