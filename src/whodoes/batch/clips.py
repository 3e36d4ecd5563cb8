"""`--clips`: a video for each event, exact to the frame, and the list that vouches for them."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import count, islice
from pathlib import Path

from pydantic import BaseModel

from whodoes.batch.footage import Footage
from whodoes.datasets.tables import read_table
from whodoes.errors import UsageError
from whodoes.event import Event
from whodoes.media.about import sha256
from whodoes.outputs.events import CLIPS
from whodoes.outputs.files import whole
from whodoes.outputs.results import Opener, Write, check_new_file, open_results
from whodoes.outputs.video import VideoWriter

LIST = "clips.csv"


class _Listed(BaseModel):
    clip: str
    clip_sha256: str


class ClipFolder:
    """Nothing in it is replaced but the clips of an earlier list, and those all go."""

    def __init__(
        self,
        folder: Path,
        pad: float,
        overwrite: bool,
        inputs: Sequence[Path],
        threads: int | None,
        opener: Opener,
        kept: int,
    ) -> None:
        """A job that is resumed goes on after the `kept` clips."""
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder}: it is a file. Name a folder for the clips.")
        if not 0 <= pad < 1e6:
            raise UsageError(f"--pad must be 0 seconds or more, not {pad:g}.")
        check_new_file(folder / LIST, overwrite, inputs)
        self._folder, self._pad, self._threads = folder, pad, threads
        self._opener, self.count = opener, kept
        self._earlier = self._listed()
        for path in self._earlier:
            check_new_file(path, overwrite, inputs)
        self._numbers, self._stack = count(kept + 1), ExitStack()
        self._write: Write | None = None

    def add(self, footage: Footage) -> Iterator[float]:
        """Gives the seconds of each frame as it is done."""
        write = self.open()
        # Without masks, events of one span have one clip between them, which is encoded once.
        encoded: dict[tuple[float, float], tuple[Path, int, float, float]] = {}
        for event in sorted(footage.events, key=lambda one: (one.start, one.person)):
            path, frames, first, end = self._new_path(footage, event), 0, 0.0, 0.0
            span = round(max(0, event.start - self._pad), 5), round(event.end + self._pad, 5)
            # It is listed before it appears, so that a job that is killed leaves no stray clip.
            with whole(path) as draft:
                if span in encoded and not footage.veil:
                    same, frames, first, end = encoded[span]
                    shutil.copyfile(same, draft)
                    yield end - first
                else:
                    with closing(VideoWriter(draft, self._threads, footage.sound)) as writer:
                        for frame, pixels, _, _ in footage.stills(*span, event):
                            writer.write(pixels, frame.time, frame.duration)
                            first = first if frames else frame.time
                            frames, end = frames + 1, frame.time + frame.duration
                            yield frame.duration
                if frames:
                    encoded[span] = path, frames, first, end
                    about = {"clip": path.name, "clip_sha256": sha256(draft), "frames": frames}
                    about |= {
                        "clip_start": first,
                        "clip_end": round(end, 6),
                        "masked": footage.veil and footage.veil.blur,
                    }
                    source = {"sha256": footage.source.sha256, "model": footage.source.model}
                    write(event.to_record() | about | source)
                    self.count += 1

    def close(self) -> None:
        self._stack.close()

    def _listed(self) -> list[Path]:
        if not ((listing := self._folder / LIST).exists() and listing.stat().st_size):
            return []
        rows = islice(read_table(listing, _Listed, ("clip", "clip_sha256")), self.count, None)
        paths = ((self._folder / Path(row.clip).name, row.clip_sha256) for row in rows)
        return [path for path, digest in paths if path.is_file() and sha256(path) == digest]

    def open(self) -> Write:
        if self._write is None:
            for path in self._earlier:
                path.unlink(missing_ok=True)
            self._write = self._stack.enter_context(
                open_results(self._folder / LIST, CLIPS, self._opener)
            )
        return self._write

    def _new_path(self, footage: Footage, event: Event) -> Path:
        parts = footage.job.name.name, f"person{event.person}", event.verb, event.object_label or ""
        words = "-".join(re.sub(r"\W+", "_", part)[:16] for part in parts if part)
        paths = (self._folder / f"{number:04}-{words}.mp4" for number in self._numbers)
        return next(path for path in paths if not (path.exists() or path.is_symlink()))
