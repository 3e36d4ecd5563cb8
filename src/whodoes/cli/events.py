"""`whodoes events`."""

import math
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from whodoes.cli.answers import Filters, Media, say_done, write_results
from whodoes.cli.options import Device, Out, Overwrite, Questions, Threads
from whodoes.errors import InputError, UsageError
from whodoes.vocabulary import DEFAULT_LOOK_RATE, DEFAULT_MIN_SCORE

if TYPE_CHECKING:
    from whodoes.batch.videos import VideoJob


def events(
    *videos: str,
    out: Out = None,
    tracks: Path | None = None,
    model: str = "default",
    min_score: float = DEFAULT_MIN_SCORE,
    look_rate: str = f"{DEFAULT_LOOK_RATE:g}",
    tracker: str = "default",
    fps: float | None = None,
    filters: Filters | None = None,
    media: Media | None = None,
    questions: Questions | None = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> int:
    """Find who does what with which object in video, and from when to when.

    Parameters
    ----------
    videos
        Videos or folders of them, or one camera (camera:0) or stream (rtsp://...).
    tracks
        A .jsonl or .csv file for every box in every frame. For MOT text: a .txt file, or a folder.
    model
        default, fast, or a model's folder.
    min_score
        Leave out events under this score.
    look_rate
        Frames a second that the model looks at in a busy scene. "all" is every frame.
    tracker
        default, or a tracker's folder.
    fps
        The frame rate of a folder of frames. By default, 30.
    """
    from whodoes.batch.events import Watching
    from whodoes.batch.exports import Exports
    from whodoes.batch.report import assets_folder
    from whodoes.batch.videos import list_videos
    from whodoes.outputs.results import check_results_file
    from whodoes.outputs.tracks import TrackFiles
    from whodoes.runtime.network import Hardware
    from whodoes.timeline.stream import EventStream
    from whodoes.zones import parse_polygons

    if not videos:
        raise UsageError("name a video or a folder: whodoes events clip.mp4")
    filters, media = filters or Filters(), media or Media()
    wanted = media.wanted()
    jobs = list_videos(videos, [*wanted.paths, wanted.report and assets_folder(wanted.report)])
    files = [job.source for job in jobs if isinstance(job.source, Path)]
    if not files and (wanted.report or wanted.clips):
        raise UsageError(
            "--report and --clips read a video again, and live input cannot be. Use --draw."
        )
    check_results_file(out, overwrite, files)
    track_files = _track_files(tracks, jobs, overwrite, files) if tracks else []
    stream = EventStream(
        model,
        min_score=min_score,
        look_rate=_rate(look_rate),
        zones=parse_polygons(filters.zone),
        tracker=tracker,
        background=True,
        threads=threads,
        device=device,
        **(questions or Questions()).settings(),
    )
    selection, clock = filters.selection(stream.verbs, stream.objects), media.clock(len(jobs))
    hardware = Hardware(threads, device)
    with ExitStack() as stack:
        stop = stack.enter_context(_stop_on_signals())
        exports = Exports(
            wanted,
            jobs,
            [out, tracks],
            stream.zones,
            bool(selection.verbs) or stream.asking,
            overwrite,
            hardware,
        )
        stack.enter_context(closing(exports))
        writer = stack.enter_context(closing(TrackFiles(track_files))) if tracks else None
        watching = Watching(stream, stream.model_name, selection, writer, exports, fps, clock, stop)
        seconds = _seconds(files, fps, selection.start, selection.end)
        count, failed = write_results(watching.run(jobs), out, seconds)
        exports.finish(failed > 0, stop.is_set())
    if stop.is_set():
        raise KeyboardInterrupt
    if failed < len(jobs) or count:
        say_done(count, [out, tracks, *wanted.paths])
    return int(failed > 0)


def _rate(text: str) -> float:
    with suppress(ValueError):
        return math.inf if text.strip().lower() == "all" else float(text.replace(",", "."))
    raise UsageError(f"--look-rate {text}: give frames a second, or all.")


def _track_files(
    path: Path, jobs: Sequence["VideoJob"], overwrite: bool, inputs: Sequence[Path]
) -> list[Path]:
    from whodoes.batch.videos import files_for
    from whodoes.outputs.results import check_new_file

    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in (".jsonl", ".csv", ".txt", ""):
        raise UsageError(f"{path}: unknown format. End the name in .jsonl, .csv or .txt (MOT).")
    files = [path] if suffix in (".jsonl", ".csv") else files_for(path, jobs, ".txt")
    for file in files:
        check_new_file(file, overwrite, inputs)
    return files


def _seconds(files: Sequence[Path], fps: float | None, start: float, end: float) -> float | None:
    """Of all the video that there is to watch, if somebody watches its progress."""
    from whodoes.media.about import read_about

    total = 0.0
    for file in files if sys.stderr.isatty() else ():
        with suppress(InputError):
            total += max(0, min(read_about(file, fps).duration, end) - start)
    return math.ceil(total) or None


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """A first Ctrl-C ends the video at the next frame, so that open events close."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    main = threading.current_thread() is threading.main_thread()
    before = {one: signal.signal(one, handle) for one in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
