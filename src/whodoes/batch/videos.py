"""The videos that a list of paths and addresses stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from whodoes.batch.journal import Journal
from whodoes.datasets.matching import resolved
from whodoes.errors import UsageError
from whodoes.media.listing import VIDEO_SUFFIXES, walk
from whodoes.media.live import is_live
from whodoes.media.video import frame_files
from whodoes.outputs.results import check_new_file
from whodoes.outputs.video import is_written


@dataclass(frozen=True)
class VideoJob:
    """`source` is text for live input. `name` is unique, has no suffix, and names its outputs.

    A video that an earlier run of the job has `met` may replace those.
    """

    source: Path | str
    name: Path
    met: bool = False


def list_videos(
    inputs: Sequence[str], outputs: Iterable[Path | None], journal: Journal
) -> list[VideoJob]:
    """Each video once. What an earlier run wrote to `outputs`, inside a folder, is passed over."""
    if live := [given for given in inputs if is_live(given)]:
        if len(inputs) > 1:
            raise UsageError("a camera or a stream never ends. Give it alone.")
        return [VideoJob(live[0], Path("live"))]
    written = [path.resolve() for path in outputs if path]
    found: dict[str, tuple[Path, Path]] = {}
    for given in map(Path, inputs):
        videos = [
            (path, path.relative_to(given))
            for path in (walk(given, VIDEO_SUFFIXES) if given.is_dir() else ())
            if not (any(map(path.resolve().is_relative_to, written)) and is_written(path))
        ]
        if not given.is_dir() or (not videos and frame_files(given)):
            videos = [(given, Path(given.resolve().name))]
        for path, name in videos:
            found.setdefault(resolved(path), (path, name))
    if not found:
        raise UsageError(f"{', '.join(inputs)}: no videos there. Check the path.")
    names, keys = journal.names(), {path: journal.key(path) for path, _ in found.values()}
    new = unique_jobs((one for one in found.values() if keys[one[0]] not in names), names.values())
    for job in new:
        journal.name(Path(job.source), job.name)
    fresh = iter(new)
    return [
        VideoJob(path, names[key], met=True) if key in names else next(fresh)
        for path, key in keys.items()
    ]


def unique_jobs(
    videos: Iterable[tuple[Path | str, Path]], used: Iterable[Path] = ()
) -> list[VideoJob]:
    """From each video and its path under the folder that was named."""
    jobs, taken = [], {str(name).casefold() for name in used}
    for source, wanted in videos:
        name, number = wanted.with_name(wanted.stem), 1
        while str(name).casefold() in taken:
            name = wanted.with_name(f"{wanted.stem}-{(number := number + 1)}")
        taken.add(str(name).casefold())
        jobs.append(VideoJob(source, name))
    return jobs


def files_for(
    path: Path, jobs: Sequence[VideoJob], suffix: str, overwrite: bool, inputs: Sequence[Path]
) -> list[Path]:
    """An output for each video: in the folder `path`, unless that names the only one's file."""
    files = _named(path, jobs, suffix)
    for job, file in zip(jobs, files, strict=True):
        if not job.met:
            check_new_file(file, overwrite, inputs)
    return files


def _named(path: Path, jobs: Sequence[VideoJob], suffix: str) -> list[Path]:
    if path.suffix and not path.is_dir():
        if len(jobs) > 1:
            raise UsageError(f"{path}: one file cannot hold {len(jobs)} videos. Name a folder.")
        return [path]
    if path.is_file():
        raise UsageError(f"{path}: it is a file. Name a folder, or end the name in {suffix}.")
    return [path / f"{job.name}{suffix}" for job in jobs]
