"""The videos that a list of paths and addresses stands for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from whodoes.datasets.matching import resolved
from whodoes.errors import UsageError
from whodoes.media.listing import VIDEO_SUFFIXES, walk
from whodoes.media.live import is_live
from whodoes.media.video import frame_files
from whodoes.outputs.video import is_written


@dataclass(frozen=True)
class VideoJob:
    """`source` is text for live input. `name` is unique, has no suffix, and names its outputs."""

    source: Path | str
    name: Path


def list_videos(
    inputs: Sequence[str], outputs: Iterable[Path | None], place: Callable[[Path], int]
) -> list[VideoJob]:
    """Each video once. What an earlier run wrote to `outputs`, inside a folder, is passed over.

    They come by their `place`, so that a video that is added later takes no other's name.
    """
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
    return unique_jobs(sorted(found.values(), key=lambda video: place(video[0])))


def unique_jobs(videos: Iterable[tuple[Path | str, Path]]) -> list[VideoJob]:
    """From each video and its path under the folder that was named."""
    jobs, taken = [], set()
    for source, wanted in videos:
        name, number = wanted.with_name(wanted.stem), 1
        while str(name).casefold() in taken:
            name = wanted.with_name(f"{wanted.stem}-{(number := number + 1)}")
        taken.add(str(name).casefold())
        jobs.append(VideoJob(source, name))
    return jobs


def files_for(path: Path, jobs: Sequence[VideoJob], suffix: str) -> list[Path]:
    """An output for each video: in the folder `path`, unless that names the only one's file."""
    if path.suffix and not path.is_dir():
        if len(jobs) > 1:
            raise UsageError(f"{path}: one file cannot hold {len(jobs)} videos. Name a folder.")
        return [path]
    if path.is_file():
        raise UsageError(f"{path}: it is a file. Name a folder, or end the name in {suffix}.")
    return [path / f"{job.name}{suffix}" for job in jobs]
