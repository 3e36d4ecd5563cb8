"""What is made of a video once its events are known: a drawing, clips and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from whodoes.batch.annotate import annotate
from whodoes.batch.clips import ClipFolder
from whodoes.batch.footage import Footage
from whodoes.batch.report import Report
from whodoes.batch.videos import VideoJob, files_for
from whodoes.errors import UsageError
from whodoes.outputs.results import check_new_file
from whodoes.outputs.video import check_video_name
from whodoes.privacy.masks import Blur
from whodoes.privacy.veil import Veil
from whodoes.runtime.network import Hardware
from whodoes.zones import Zone


@dataclass(frozen=True)
class Wanted:
    draw: Path | None = None
    report: Path | None = None
    clips: Path | None = None
    pad: float = 0
    blur: Blur | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.draw, self.report, self.clips) if path]


class Exports:
    """Making one refuses any file that must not be written. Nothing is written until `add`."""

    def __init__(
        self,
        wanted: Wanted,
        jobs: Sequence[VideoJob],
        zones: Sequence[Zone],
        verbs_chosen: bool,
        overwrite: bool,
        hardware: Hardware,
    ) -> None:
        if wanted.blur and not wanted.paths:
            raise UsageError(
                "--blur masks pictures, and none are written. Add --draw, --report or --clips."
            )
        if wanted.pad and not wanted.clips:
            raise UsageError("--pad needs --clips FOLDER.")
        inputs = [job.source for job in jobs if isinstance(job.source, Path)]
        self.threads = hardware.threads
        self.drawings = files_for(wanted.draw, jobs, ".mp4") if wanted.draw else []
        for path in self.drawings:
            check_video_name(path)
            check_new_file(path, overwrite, inputs)
        place = overwrite, inputs, self.threads
        self.clips = ClipFolder(wanted.clips, wanted.pad, *place) if wanted.clips else None
        self.report = Report(wanted.report, len(jobs), zones, *place) if wanted.report else None
        self.veil = Veil(wanted.blur, hardware, verbs_chosen) if wanted.blur else None

    def __bool__(self) -> bool:
        return bool(self.drawings or self.clips or self.report)

    def add(self, footage: Footage) -> Iterator[float]:
        """Gives the seconds of each frame as it is done."""
        if self.drawings:
            yield from annotate(footage, self.drawings[footage.number], self.threads)
        if self.clips:
            yield from self.clips.add(footage)
        if self.report:
            yield from self.report.add(footage)

    def finish(self) -> None:
        if self.report:
            self.report.finish()

    def close(self) -> None:
        for part in (self.clips, self.report, self.veil):
            if part:
                part.close()
