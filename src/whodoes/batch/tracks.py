"""`whodoes track`: one video or a whole data set, from paths to records and a drawing."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from whodoes.datasets.tracks import Track, by_video
from whodoes.drawing.targets import draw_targets
from whodoes.errors import InputError
from whodoes.media.video import Frame, PastTheEnd
from whodoes.outputs.results import Record
from whodoes.outputs.sightings import sighting_record
from whodoes.outputs.video import VideoWriter
from whodoes.track.target import Target
from whodoes.track.tracker import Tracker


def track_video(
    video: Path,
    followed: Iterator[tuple[Frame, list[Target]]],
    draw: Path | None,
    insets: bool,
    threads: int | None,
) -> Generator[Record, None, None]:
    """Each sighting. A video that breaks after its first frame ends with an error record."""
    with ExitStack() as stack:
        writer, begun = None, False
        try:
            for frame, targets in followed:
                if draw:
                    writer = writer or stack.enter_context(
                        closing(VideoWriter(draw, threads, video))
                    )
                    drawing = draw_targets(frame.pixels, targets, insets)
                    writer.write(drawing, frame.time, frame.duration)
                begun = True
                for number, target in enumerate(targets):
                    yield sighting_record(frame, number, target.sighting)
        except InputError as error:
            if not begun and (error.source != video or isinstance(error, PastTheEnd)):
                raise
            yield _failure(video, error)


def track_data_set(
    tracker: Tracker, tracks: Sequence[Track], fps: float | None
) -> Generator[Record, None, None]:
    """Each video is decoded once for all its tracks. `target` is a track's place in the labels."""
    for video, group in by_video(tracks).items():
        try:
            yield from _track_group(tracker, video, group, fps)
        except InputError as error:
            yield _failure(video, error)


def _track_group(
    tracker: Tracker, video: Path, tracks: dict[int, Track], fps: float | None
) -> Iterator[Record]:
    end = max(track.end for track in tracks.values())
    targets: dict[int, Target] = {}
    for frame in tracker.frames(video, fps):
        if targets := {at: one for at, one in targets.items() if frame.index < tracks[at].end}:
            tracker.update(list(targets.values()), frame.pixels)
        for at, track in tracks.items():
            about = {"name": track.name, "video": video.as_posix()}
            if frame.index == track.first_frame:
                pixels = frame.pixels
                try:
                    targets[at] = tracker.start(pixels, track.boxes[0])
                except InputError as error:
                    yield about | {"error": f"{track.name}: {error}"}
            if at in targets:
                yield sighting_record(frame, at, targets[at].sighting) | about
        if frame.index + 1 == end:
            return
    raise InputError(video, f"it has {frame.index + 1} frames, and its labels {end}. Check both.")


def _failure(video: Path, error: InputError) -> Record:
    return {"video": video.as_posix(), "error": problem_with(video, error)}


def problem_with(video: Path | str, error: InputError) -> str:
    """Without the video's own name, which its record has already."""
    return error.problem if str(error.source) == str(video) else str(error)
