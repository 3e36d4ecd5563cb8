"""Videos made for the benchmarks, from real clips."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageOps

import whodoes

FPS = 30


def resampled(video, size):
    """A video's pictures at 30 a second, fitted into `size` between black bars."""
    count = 0
    for frame in whodoes.read_frames(video):
        picture = np.asarray(ImageOps.pad(Image.fromarray(frame.pixels), size))
        while count / FPS < frame.time + frame.duration - 1e-3:
            count += 1
            yield picture


def write(path, pictures):
    """H.264 as cameras and editors make it: B-frames, and a key frame every 2 s."""
    options = {"preset": "veryfast", "crf": "23", "g": "60"}
    with av.open(path, "w") as container:
        stream = None
        for index, pixels in enumerate(pictures):
            height, width = pixels.shape[:2]
            stream = stream or container.add_stream(
                "libx264", FPS, options, width=width, height=height
            )
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def repeated(path, source, times):
    """A video many times over, without encoding it again."""
    with av.open(path, "w") as out:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(source) as container:
                own = container.streams.video[0]
                stream = stream or out.add_stream_from_template(own)
                for packet in container.demux(own):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        out.mux(packet)
                offset += own.duration
    return path
