"""`whodoes events`."""

import math
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whodoes.cli.answers import Filters, Media, say_done, write_results
from whodoes.cli.big_jobs import BigJob, say_resumed, shaping
from whodoes.cli.messages import progress_bar
from whodoes.cli.options import Device, Out, Overwrite, Questions, Threads
from whodoes.errors import InputError, UsageError
from whodoes.vocabulary import DEFAULT_LOOK_RATE, DEFAULT_MIN_SCORE

if TYPE_CHECKING:
    from whodoes.batch.exports import Wanted
    from whodoes.batch.selection import Selection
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
    big: BigJob | None = None,
    threads: Threads = None,
    device: Device = "cpu",
) -> int:
    """Find who does what with which object in video, and from when to when.

    Parameters
    ----------
    videos
        Videos or folders of them, or one camera (camera:0) or stream (rtsp://...).
    tracks
        A .jsonl, .csv or .parquet file for every box in every frame. MOT text: .txt, or a folder.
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
    from whodoes.batch.clips import LIST
    from whodoes.batch.events import Recorder
    from whodoes.batch.exports import Exports
    from whodoes.batch.report import assets_folder
    from whodoes.batch.survey import Survey
    from whodoes.batch.videos import list_videos
    from whodoes.batch.watcher import VideoPlan
    from whodoes.media.live import is_live
    from whodoes.outputs.results import RECORD_SUFFIXES, check_results_file
    from whodoes.outputs.tracks import TrackFiles
    from whodoes.timeline.stream import EventStream
    from whodoes.zones import parse_polygons

    if not videos:
        raise UsageError("name a video or a folder: whodoes events clip.mp4")
    filters, media, big = filters or Filters(), media or Media(), big or BigJob()
    wanted, live = media.wanted(), any(map(is_live, videos))
    if live and (wanted.report or wanted.clips or big.resume or big.ray):
        raise UsageError(
            "--report, --clips, --resume and --ray read a video again, and live input cannot be."
        )
    resuming = big.resuming(out, overwrite)
    check_results_file(out, overwrite or resuming, map(Path, videos))
    settings = (questions or Questions()).settings()
    settings.update(model=model, min_score=min_score, tracker=tracker, look_rate=_rate(look_rate))
    settings.update(zones=parse_polygons(filters.zone))
    place, hardware = big.place(threads, device, videos, settings)
    stream = EventStream(**settings, background=True, **vars(hardware))
    selection = filters.selection(stream.verbs, stream.objects)
    stated = shaping(settings, stream.detector, device) | _shaping(settings, selection, wanted)
    stated |= {"--fps": fps, "--tracks": tracks, "--recorded-at": media.recorded_at}
    one_file = (
        tracks
        if tracks and not tracks.is_dir() and tracks.suffix.lower() in RECORD_SUFFIXES
        else None
    )
    with ExitStack() as stack:
        growing = [one_file, wanted.clips and wanted.clips / LIST]
        journal = stack.enter_context(big.journal("events", out, growing, stated, resuming))
        passed_over = [*wanted.paths, wanted.report and assets_folder(wanted.report)]
        jobs = list_videos(videos, passed_over, journal)
        done = journal.count_done(job.source for job in jobs)
        files = [job.source for job in jobs if isinstance(job.source, Path)]
        check_results_file(one_file, overwrite or resuming, files)
        track_files = (
            [one_file] if one_file else tracks and _mot_files(tracks, jobs, overwrite, files)
        )
        # Ray blocks until a whole video is done, and must not hold up Ctrl-C.
        stop = threading.Event() if big.ray else stack.enter_context(_stop_on_signals())
        chosen = bool(selection.verbs) or stream.asking
        exports = Exports(
            wanted, jobs, [out, tracks], stream.zones, chosen, overwrite, hardware, journal
        )
        stack.enter_context(closing(exports))
        writer = stack.enter_context(TrackFiles(track_files, journal.open)) if track_files else None
        plan = VideoPlan(settings, selection, fps, media.clock(len(jobs)), bool(tracks or exports))
        recorder = Recorder(plan, stream.model_name, writer, exports, stop)
        survey = Survey(jobs, recorder, journal, stream, place)
        if resuming:
            say_resumed(done, len(jobs), "videos", survey.seconds_before)
        seconds = partial(_seconds, survey.videos, fps, selection.start, selection.end)
        bar = progress_bar(seconds, "s of video", bool(out), survey.seconds_before)
        write_results(survey.run(), out, bar, journal.open)
        if writer and resuming:
            writer.open()
        _, failed, count = journal.totals()
        exports.finish(failed > 0, stop.is_set())
        if stop.is_set():
            raise KeyboardInterrupt
    if failed < len(jobs) or count:
        say_done(count, [out, tracks, *wanted.paths])
    return int(failed > 0)


def _shaping(
    settings: Mapping[str, Any], selection: "Selection", wanted: "Wanted"
) -> dict[str, object]:
    from whodoes.runtime.folder import ModelFolder

    return {
        "--look-rate": f"{settings['look_rate']:g}",
        "--zone": list(settings["zones"].items()),
        "--tracker": ModelFolder(settings["tracker"], "tracker").name(),
        "--verb": sorted(selection.verbs),
        "--object": sorted(selection.objects),
        "--min-duration": selection.min_duration,
        "--from": selection.start,
        "--to": selection.end if selection.end < math.inf else None,
        **{f"--{name}": value for name, value in vars(wanted).items()},
    }


def _rate(text: str) -> float:
    with suppress(ValueError):
        return math.inf if text.strip().lower() == "all" else float(text.replace(",", "."))
    raise UsageError(f"--look-rate {text}: give frames a second, or all.")


def _mot_files(
    path: Path, jobs: Sequence["VideoJob"], overwrite: bool, inputs: Sequence[Path]
) -> list[Path]:
    from whodoes.batch.videos import files_for

    if not path.is_dir() and path.suffix.lower() not in (".txt", ""):
        raise UsageError(
            f"{path}: unknown format. End the name in .jsonl, .csv, .parquet or .txt (MOT)."
        )
    return files_for(path, jobs, ".txt", overwrite, inputs)


def _seconds(
    videos: Sequence[Path | str], fps: float | None, start: float, end: float
) -> float | None:
    """Of all the video that there is to watch."""
    from whodoes.media.about import read_about

    total = 0.0
    for file in (video for video in videos if isinstance(video, Path)):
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
