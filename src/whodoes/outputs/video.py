"""Drawings as a video that browsers play, with the source's timing and sound."""

import math
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from whodoes.boxes import Pixels
from whodoes.errors import InputError, UsageError
from whodoes.media.video import open_video
from whodoes.outputs.sound import Sound
from whodoes.runtime.network import Hardware

SIGNATURE = "Written by whodoes"
TICK = Fraction(1, 90000)
# With a short look ahead, this preset gives the next slower one's size and quality.
_H264 = {"preset": "superfast", "mbtree": "1", "rc-lookahead": "10", "crf": "21", "bf": "0"}
# For each suffix: the codec, its options and the container's.
ENCODINGS: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    ".mp4": ("libx264", _H264, {"movflags": "+faststart"}),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}, {}),
}
SOUND_CODECS = {".mp4": "aac", ".webm": "libopus"}
# Stated in the file: a player would otherwise guess by the picture's size.
_COLOURS = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709"}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in ENCODINGS:
        raise UsageError(f"{path}: unknown format. End the name in {' or '.join(ENCODINGS)}.")


def is_written(path: Path) -> bool:
    """Whether a `VideoWriter` made it."""
    with suppress(InputError), open_video(path) as container:
        return SIGNATURE in container.metadata.values()
    return False


def _as_array(picture: Image.Image | Pixels) -> Pixels:
    """Pillow holds four bytes a pixel, which also convert faster than three."""
    if isinstance(picture, np.ndarray):
        return picture
    return np.frombuffer(picture.tobytes("raw", "RGBX"), np.uint8).reshape(-1, picture.width, 4)


class VideoWriter:
    """Times count from the first picture written. Closing it leaves a whole file.

    `sound` is the video whose frames, at their own times, the pictures are made from. A picture
    is scaled down to the `longest` side.
    """

    def __init__(
        self, path: Path, threads: int | None, sound: Path | None = None, longest: int | None = None
    ) -> None:
        self._longest = longest
        self._sound_source = sound if sound and sound.is_file() else None
        self._sound_codec = SOUND_CODECS[path.suffix.lower()]
        self._sound: Sound | None = None
        self._codec, options, packing = ENCODINGS[path.suffix.lower()]
        self._options = options | _COLOURS | {"threads": str(Hardware(threads).cores)}
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(path, "w", container_options=packing)
        self._container.metadata["comment"] = SIGNATURE
        self._stream: VideoStream | None = None
        self._scaler = VideoReformatter()
        self._origin = 0.0
        self._last = -1
        self._durations: dict[int | None, int] = {}

    def write(self, picture: Image.Image | Pixels, time: float, duration: float) -> None:
        pixels = _as_array(picture)
        # 4:2:0 colour, which browsers need, has even sides.
        if any(odd := [side % 2 for side in pixels.shape[:2]]):
            pixels = np.pad(pixels, ((0, odd[0]), (0, odd[1]), (0, 0)), "edge")
        if self._stream is None:
            scale = min(1, (self._longest or math.inf) / max(pixels.shape))
            height, width = (max(2, 2 * round(side * scale / 2)) for side in pixels.shape[:2])
            stream = self._container.add_stream(
                self._codec, 30, self._options, width=width, height=height, time_base=TICK
            )
            assert isinstance(stream, VideoStream)
            self._stream, self._origin = stream, time
            if self._sound_source:
                self._sound = Sound(self._sound_source, time, self._container, self._sound_codec)
        codec = self._stream.codec_context
        frame = self._scaler.reformat(
            av.VideoFrame.from_numpy_buffer(
                np.ascontiguousarray(pixels), "rgba" if pixels.shape[2] == 4 else "rgb24"
            ),
            *(codec.width, codec.height, "yuv420p"),
            dst_colorspace=Colorspace.ITU709,
            threads=1,
        )
        stamp = max(round((time - self._origin) / TICK), self._last + 1)
        self._durations[stamp] = max(1, round(duration / TICK))
        frame.pts, frame.time_base, self._last = stamp, TICK, stamp
        self._encode(frame)
        if self._sound:
            self._sound.write_until(time + duration - self._origin)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame) if self._stream else ():
            packet.duration = self._durations.pop(packet.pts, 1)
            self._container.mux(packet)

    def close(self) -> None:
        with self._container:
            self._encode(None)
            if self._sound:
                self._sound.close()
