"""`--tracks`: positions as JSON Lines, CSV, Parquet or MOTChallenge text."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from whodoes.event import Position, video_record
from whodoes.outputs.files import GrowingFile
from whodoes.outputs.results import Opener, Write, open_results
from whodoes.outputs.sightings import POSITIONS


class TrackFiles(ExitStack):
    """One file for all videos, or a MOT file for each. A file is opened when it is needed."""

    def __init__(self, paths: Sequence[Path], opener: Opener = GrowingFile) -> None:
        super().__init__()
        self._paths, self._opener = paths, opener
        self._write: Write | None = None
        self._last: int | None = None
        self._mot: GrowingFile | None = None

    def write(
        self, number: int, video: Path | str, sha256: str | None, positions: Sequence[Position]
    ) -> None:
        if write := self.open():
            named = video_record(video)
            for position in positions:
                first, self._last = sha256 and self._last != number, number
                write(named | position.to_record() | ({"sha256": sha256} if first else {}))
            return
        if self._mot is None:
            self._paths[number].parent.mkdir(parents=True, exist_ok=True)
            self._mot = self.enter_context(closing(GrowingFile(self._paths[number])))
        # The format has no labels, and its scorers take every row for a person.
        self._mot.write("".join(_mot_line(one) for one in positions if one.is_person))

    def end_video(self) -> None:
        if self._mot:
            self._mot = None
            self.close()

    def open(self) -> Write | None:
        """The one file, if it is not MOT."""
        if self._write is None and self._paths[0].suffix.lower() != ".txt":
            self._write = self.enter_context(open_results(self._paths[0], POSITIONS, self._opener))
        return self._write


def _mot_line(one: Position) -> str:
    """Frames, identities and pixels count from 1."""
    x1, y1, x2, y2 = one.box
    box = f"{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
    return f"{one.frame + 1},{one.target + 1},{box},{one.score:.4f},-1,-1,-1\n"
