"""Drawings as a video that browsers play, with the source's timing."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace
from av.video.stream import VideoStream
from PIL import Image

from whodoes.errors import UsageError

TICK = Fraction(1, 90000)
# For each suffix: the codec, its options and the container's.
ENCODINGS: dict[str, tuple[str, dict[str, str], dict[str, str]]] = {
    ".mp4": ("libx264", {"preset": "veryfast", "crf": "21", "bf": "0"}, {"movflags": "+faststart"}),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}, {}),
}
# Stated in the file: a player would otherwise guess by the picture's size.
_COLOURS = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709"}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in ENCODINGS:
        raise UsageError(f"{path}: unknown format. End the name in {' or '.join(ENCODINGS)}.")


class VideoWriter:
    """Times count from the first picture written. Closing it leaves a whole file."""

    def __init__(self, path: Path, threads: int | None) -> None:
        self._codec, options, packing = ENCODINGS[path.suffix.lower()]
        self._options = options | _COLOURS | {"threads": str(threads or 0)}
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = av.open(path, "w", container_options=packing)
        self._stream: VideoStream | None = None
        self._origin = 0.0
        self._last = -1
        self._gap = round(1 / 30 / TICK)

    def write(self, picture: Image.Image, time: float) -> None:
        # 4:2:0 colour, which browsers need, has even sides.
        pixels = np.pad(
            np.asarray(picture), ((0, picture.height % 2), (0, picture.width % 2), (0, 0)), "edge"
        )
        if self._stream is None:
            height, width = pixels.shape[:2]
            stream = self._container.add_stream(
                self._codec, 30, self._options, width=width, height=height, time_base=TICK
            )
            assert isinstance(stream, VideoStream)
            self._stream, self._origin = stream, time
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
            format="yuv420p", dst_colorspace=Colorspace.ITU709, threads=1
        )
        stamp = max(round((time - self._origin) / TICK), self._last + 1)
        self._gap = stamp - self._last if stamp else self._gap
        frame.pts, frame.time_base, self._last = stamp, TICK, stamp
        self._encode(frame)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame) if self._stream else ():
            packet.duration = self._gap
            self._container.mux(packet)

    def close(self) -> None:
        with self._container:
            self._encode(None)
