"""Positions kept on disk by video and time, so that hours of them cost no memory."""

import sqlite3
from collections.abc import Iterable, Iterator

from whodoes.event import Position

_SCHEMA = """
CREATE TABLE positions (video, frame, time, target, label, x1, y1, x2, y2, score, visible);
CREATE INDEX by_time ON positions (video, time);
"""


class PositionStore:
    """A temporary database, which is gone when it is closed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def add(self, video: int, positions: Iterable[Position]) -> None:
        self._database.executemany(
            "INSERT INTO positions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    video,
                    one.frame,
                    one.time,
                    one.target,
                    one.label,
                    *one.box,
                    one.score,
                    one.visible,
                )
                for one in positions
            ),
        )

    def between(self, video: int, start: float, end: float) -> Iterator[Position]:
        """From `start` to `end`, both included, in order of time."""
        rows = self._database.execute(
            "SELECT * FROM positions WHERE video = ? AND time BETWEEN ? AND ? ORDER BY time",
            (video, start, end),
        )
        for _, frame, time, target, label, x1, y1, x2, y2, score, visible in rows:
            yield Position(frame, time, target, label, (x1, y1, x2, y2), score, bool(visible))

    def at(self, video: int, time: float) -> list[Position]:
        return list(self.between(video, time - 2e-4, time + 2e-4))

    def labels(self, video: int) -> dict[int, str]:
        query = "SELECT DISTINCT target, label FROM positions WHERE video = ?"
        return dict(self._database.execute(query, (video,)))

    def close(self) -> None:
        self._database.close()
