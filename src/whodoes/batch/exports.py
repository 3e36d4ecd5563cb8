"""What is made of a video once its events are known: a drawing, clips and the report."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from whodoes.batch.annotate import annotate
from whodoes.batch.clips import LIST, ClipFolder
from whodoes.batch.footage import Footage
from whodoes.batch.journal import Journal
from whodoes.batch.report import Report, page_file
from whodoes.batch.videos import VideoJob, files_for
from whodoes.errors import UsageError
from whodoes.outputs.files import GrowingFile, whole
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
    """Making one refuses any file that must not be written. Nothing is written until `add`.

    `records` are the files of events and tracks that the same run reads or writes.
    """

    def __init__(
        self,
        wanted: Wanted,
        jobs: Sequence[VideoJob],
        records: Sequence[Path | None],
        zones: Sequence[Zone],
        verbs_chosen: bool,
        overwrite: bool,
        hardware: Hardware,
        journal: Journal | None = None,
    ) -> None:
        if wanted.blur and not wanted.paths:
            raise UsageError(
                "--blur masks pictures, and none are written. Add --draw, --report or --clips."
            )
        if wanted.pad and not wanted.clips:
            raise UsageError("--pad needs --clips FOLDER.")
        inputs = [job.source for job in jobs if isinstance(job.source, Path)]
        inputs += filter(None, records)
        files = [*records, wanted.draw, wanted.clips and wanted.clips / LIST]
        _check_distinct([*files, wanted.report and page_file(wanted.report)])
        self.threads, self._resumed = hardware.threads, bool(journal and journal.resumed)
        self.drawings = (
            files_for(wanted.draw, jobs, ".mp4", overwrite, inputs) if wanted.draw else []
        )
        for path in self.drawings:
            check_video_name(path)
        overwrite |= self._resumed
        self.clips, self.report = None, None
        notes = list(journal.notes()) if journal else []
        if wanted.clips:
            opener, kept = (
                journal.open if journal else GrowingFile,
                notes[-1]["clips"] if notes else 0,
            )
            self.clips = ClipFolder(
                wanted.clips, wanted.pad, overwrite, inputs, self.threads, opener, kept
            )
        if wanted.report:
            others = [*inputs, *self.drawings, *filter(None, [wanted.clips])]
            token = journal.token if journal and journal.durable else None
            entries = [note["report"] for note in notes]
            self.report = Report(
                wanted.report, len(jobs), zones, overwrite, others, self.threads, token, entries
            )
        self.veil = Veil(wanted.blur, hardware, verbs_chosen) if wanted.blur else None

    def __bool__(self) -> bool:
        return bool(self.drawings or self.clips or self.report)

    def add(self, footage: Footage) -> Generator[float, None, None]:
        """Gives the seconds of each frame as it is done."""
        if self.drawings:
            with whole(self.drawings[footage.number]) as draft:
                try:
                    yield from annotate(footage, draft, self.threads)
                except GeneratorExit:
                    return  # What was drawn before an interruption is kept.
        if self.clips:
            yield from self.clips.add(footage)
        if self.report:
            yield from self.report.add(footage)

    def note(self) -> dict[str, object]:
        """After a video: what a job that is resumed needs to know of it."""
        return {
            "clips": self.clips and self.clips.count,
            "report": self.report and self.report.last_entry,
        }

    def finish(self, failed: bool, interrupted: bool = False) -> None:
        if self.clips and (self._resumed or not (failed or interrupted)):
            # Even with no event, the earlier clips must not pass for this run's.
            self.clips.open()
        if self.report:
            self.report.finish(interrupted)

    def close(self) -> None:
        for part in (self.clips, self.report, self.veil):
            if part:
                part.close()


def _check_distinct(paths: Sequence[Path | None]) -> None:
    named = [path.resolve() for path in paths if path and path.suffix]
    for path in named:
        if named.count(path) > 1:
            raise UsageError(f"{path}: two of the files have this name. Give each its own.")
