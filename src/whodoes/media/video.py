"""Any video, GIF or folder of frames as a stream of upright RGB frames, with true times."""

import math
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from whodoes.boxes import Pixels
from whodoes.errors import InputError, UsageError
from whodoes.event import TIME_TOLERANCE
from whodoes.media.listing import natural
from whodoes.media.photo import SUFFIXES, read_pixels
from whodoes.media.seeking import is_indexed, seek, stamp_of, stamps_until

DEFAULT_FPS = 30.0
# In seconds. An earlier start is reached by decoding.
SEEK_FROM = 2
# In frames: how far back a stamp may step without starting a new clock.
JITTER = 2.5
# 16K.
MAX_FRAME_PIXELS = 15360 * 8640
# A file that ends this many seconds before it says it does was cut short.
MISSING_SECONDS = 0.5
# One media file each: a playlist could name other files, or the network.
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,dv,nut,rm,ivf,gif,apng,yuv4mpegpipe,"
    "h264,hevc,m4v,mjpeg,dhav,obu,wtv"
)


class PastTheEnd(InputError, UsageError):
    """The start that was asked for is after a video's last frame."""


class Landing(NamedTuple):
    """After a seek: the next frame's index, and the timestamp of the video's first."""

    frames: int
    origin: float


@dataclass(frozen=True)
class Frame:
    """`time` is in seconds from the first frame. Pixels are converted only if they are read."""

    index: int
    time: float
    # Gives the pixels without keeping them: a decoded frame is half their size.
    convert: Callable[[], Pixels]
    duration: float = 1 / DEFAULT_FPS
    # False for a picture in a folder, which may yet be unreadable or of another size.
    decoded: bool = True
    # Gives the pixels of a large decoded frame at about that longer side.
    shrink: Callable[[int], Pixels] | None = None

    @cached_property
    def pixels(self) -> Pixels:
        return self.convert()

    def overview(self, side: int) -> Pixels:
        """The picture, for work that needs no more than that longer side. It may be larger."""
        return self.shrink(side) if self.shrink else self.convert()


def read_frames(
    video: str | os.PathLike[str],
    fps: float | None = None,
    *,
    start: float = 0,
    numbered: bool = True,
) -> Generator[Frame, None, None]:
    """The frames at or after `start` seconds. A break raises after the good frames.

    `fps` times a folder, or a stream without times. Numbering the frames takes a quick read of the
    file up to `start`: without `numbered`, their indices count from anywhere.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise UsageError(f"the frame rate must be above 0, not {fps}.")
    path, time = Path(video), 0.0
    frames = (
        _folder_frames(path, fps) if path.is_dir() else _file_frames(path, fps, start, numbered)
    )
    with closing(frames):
        for frame in frames:
            if (time := frame.time) >= start - TIME_TOLERANCE:
                yield frame
    if time < start - TIME_TOLERANCE:
        raise PastTheEnd(
            video, f"its last frame is at {time:.2f} s. Start earlier than {start:g} s."
        )


def _file_frames(
    path: Path, fps: float | None, start: float, numbered: bool
) -> Generator[Frame, None, None]:
    if start > SEEK_FROM:
        with open_video(path) as container:
            if landing := _land(path, container, start, numbered):
                yield from decoded_frames(path, container, fps, landing)
                return
    with open_video(path) as container:
        yield from decoded_frames(path, container, fps)


def frame_size(path: Path, fps: float | None = None) -> tuple[int, int]:
    """The upright width and height."""
    with closing(read_frames(path, fps)) as frames:
        height, width = next(frames).pixels.shape[:2]
    return width, height


def first_stamp(path: Path) -> float | None:
    """The file's own timestamp of its first frame, from which all times count."""
    with open_video(path) as container, suppress(av.FFmpegError):
        for frame in container.decode(picture_stream(path, container)):
            return stamp_of(container, frame)
    return None


def _land(path: Path, container: InputContainer, start: float, numbered: bool) -> Landing | None:
    stream, origin = picture_stream(path, container), first_stamp(path)
    if origin is None:
        return None
    with suppress(av.FFmpegError):
        stamps = (
            []
            if is_indexed(container) and not numbered
            else stamps_until(container, stream, origin + start)
        )
        if stamps is not None and (landed := seek(container, stream, origin + start)) is not None:
            return Landing(sum(origin <= stamp < landed for stamp in stamps), origin)
    return None


def frame_files(folder: Path) -> list[Path]:
    try:
        paths = [one for one in folder.iterdir() if one.suffix.lower() in SUFFIXES]
    except OSError as error:
        raise InputError(folder, f"{str(error.strerror).lower()}. Check its permissions.") from None
    paths = [one for one in paths if one.name[0] != "."]
    return sorted(paths, key=lambda path: natural(path.name))


def _folder_frames(folder: Path, fps: float | None) -> Generator[Frame, None, None]:
    fps = fps or DEFAULT_FPS
    if not (paths := frame_files(folder)):
        raise InputError(folder, "it holds no pictures. Name the folder that holds the frames.")
    for index, path in enumerate(paths):
        yield Frame(index, index / fps, partial(read_pixels, path), 1 / fps, decoded=False)


def open_video(path: Path) -> InputContainer:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    try:
        if not path.stat().st_size and path.is_file():
            raise InputError(path, "the file is empty. Copy it again from its source.")
        container = av.open(path, options=options)
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(path, f"{str(error.strerror).lower()}. Check the path.") from None
    except av.FFmpegError:
        raise InputError(
            path, "not a video, or cut off before its index. Copy it again, or convert it to MP4."
        ) from None
    return container


def picture_stream(path: object, container: InputContainer) -> VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream) or stream.codec_context is None:
        raise InputError(path, "it has no picture that can be decoded. Convert it to MP4.")
    if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
        raise InputError(path, "its frames are over the limit of 16K. Scale it down.")
    return stream


def decoded_frames(
    path: object,
    container: InputContainer,
    fps: float | None,
    landing: Landing | None = None,
    live: bool = False,
) -> Iterator[Frame]:
    """From where the container stands. `live` passes over packets that cannot be decoded."""
    stream = picture_stream(path, container)
    step = 1 / (fps or float(stream.guessed_rate or DEFAULT_FPS))
    upright = _Upright(float(stream.sample_aspect_ratio or 1))
    (count, origin), time, lasts, problem = landing or (0, 0.0), -step, step, None
    try:
        for frame in _decode(container, stream, live):
            stamp, first = stamp_of(container, frame), not (count or landing)
            if stamp is not None and (first or stamp - origin < time - JITTER * step):
                # The first frame, or a clock that jumps back, as where recordings were joined.
                origin = stamp - (time + step)
            # A stamp that only repeats moves no other frame, so a seek finds the same times.
            due = time + step if stamp is None else stamp - origin
            time = due if due > time else time + 2 * TIME_TOLERANCE
            lasts = float(frame.duration * frame.time_base) if frame.time_base else step
            convert = upright.converter(frame)
            yield Frame(count, round(time, 6), convert, lasts or step, shrink=convert)
            count += 1
    except av.FFmpegError as error:
        problem = str(error.strerror).lower()
    promised = _promised_end(container, stream)
    if not problem and origin + time + max(lasts, step) < promised - max(MISSING_SECONDS, 2 * step):
        problem = f"it should last {promised - origin:.2f} s"
    if not count:
        raise InputError(path, "no frame can be decoded. Copy it again from its source.")
    if problem:
        raise InputError(
            path,
            f"the video breaks after frame {count - 1}, at {time:.2f} s ({problem}). "
            "Copy it again from its source for the rest.",
        )


def _decode(container: InputContainer, stream: VideoStream, live: bool) -> Iterator[av.VideoFrame]:
    try:
        for packet in container.demux(stream):
            with suppress(av.InvalidDataError) if live else nullcontext():
                yield from stream.decode(packet)
    except av.FFmpegError:
        # The decoder still holds good frames from before the break.
        yield from stream.decode(None)
        raise


def _promised_end(container: InputContainer, stream: VideoStream) -> float:
    """By the header, which a cut leaves in place. The file's own duration may be the sound's."""
    if tag := stream.metadata.get("DURATION"):
        try:
            return sum(float(part) * 60**at for at, part in enumerate(tag.split(":")[::-1]))
        except ValueError:
            return 0
    tick = stream.time_base or 0
    if container.format.name == "avi":
        return float(stream.frames * tick)
    if "mov" in container.format.name:
        return float(((stream.start_time or 0) + (stream.duration or 0)) * tick)
    return 0


class _Upright:
    """Square pixels and the phone's rotation. Every frame gets the first one's size."""

    def __init__(self, pixel_aspect: float) -> None:
        self._aspect = pixel_aspect
        # Each keeps the tables of its last conversion.
        self._scaler, self._shrinker = VideoReformatter(), VideoReformatter()
        self._shape: tuple[int, int, int] | None = None

    def converter(self, frame: av.VideoFrame) -> "partial[Pixels]":
        turns = round(frame.rotation / 90)
        self._shape = self._shape or (round(frame.width * self._aspect), frame.height, turns)
        return partial(self._convert, frame, *self._shape)

    def _convert(
        self, frame: av.VideoFrame, width: int, height: int, turns: int, side: float = math.inf
    ) -> Pixels:
        """Scaling down to `side` is quicker than converting it all, from under half the size."""
        if (scale := side / max(width, height)) < 0.5:
            width, height = (max(1, round(length * scale)) for length in (width, height))
            rgb = self._shrinker.reformat(
                frame, width, height, "rgb24", interpolation="AREA", threads=1
            )
        else:
            rgb = self._scaler.reformat(frame, width, height, "rgb24", threads=1)
        return np.asarray(np.rot90(rgb.to_ndarray(), turns), np.uint8)
