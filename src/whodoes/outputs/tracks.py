"""`--tracks`: positions as JSON Lines, CSV, or MOTChallenge text."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from whodoes.event import Position, video_record
from whodoes.outputs.results import Write, open_results
from whodoes.outputs.sightings import POSITIONS


class TrackFiles:
    """One file for all videos, or a MOT file for each. A file is opened by its first frame."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths, self._stack = paths, ExitStack()
        self._write: Write | None = None
        self._last: int | None = None
        self._mot: tuple[int, TextIO] | None = None

    def write(
        self, number: int, video: Path | str, sha256: str | None, positions: Sequence[Position]
    ) -> None:
        if self._paths[0].suffix.lower() != ".txt":
            self._write = self._write or self._stack.enter_context(
                open_results(self._paths[0], POSITIONS)
            )
            named = video_record(video)
            for position in positions:
                first, self._last = sha256 and self._last != number, number
                self._write(named | position.to_record() | ({"sha256": sha256} if first else {}))
            return
        if self._mot is None or self._mot[0] != number:
            self._stack.close()
            self._paths[number].parent.mkdir(parents=True, exist_ok=True)
            self._mot = number, self._stack.enter_context(self._paths[number].open("w"))
        # The format has no labels, and its scorers take every row for a person.
        self._mot[1].writelines(_mot_line(one) for one in positions if one.is_person)

    def close(self) -> None:
        self._stack.close()


def _mot_line(one: Position) -> str:
    """Frames, identities and pixels count from 1."""
    x1, y1, x2, y2 = one.box
    box = f"{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
    return f"{one.frame + 1},{one.target + 1},{box},{one.score:.4f},-1,-1,-1\n"
