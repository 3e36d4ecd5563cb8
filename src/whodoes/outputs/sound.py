"""A source's sound, laid under a video that is being written from part of it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.filter import Graph

from whodoes.media.video import first_stamp, open_video

RATE = 48000
# Sound is packed up to this many seconds away from its picture.
RUN_UP = 2


class Sound:
    """From `start` seconds after the source's first frame. A source without sound adds nothing."""

    def __init__(self, source: Path, start: float, out: OutputContainer, codec: str) -> None:
        self._source, self._out = open_video(source), out
        self._stream: AudioStream | None = None
        self._frames: Iterator[av.AudioFrame] = iter(())
        self._written = 0
        heard = self._source.streams.best("audio")
        if isinstance(heard, AudioStream) and heard.codec_context is not None:
            layout = "mono" if heard.codec_context.channels == 1 else "stereo"
            stream = out.add_stream(codec, RATE, layout=layout)
            assert isinstance(stream, AudioStream)
            self._stream = stream
            self._frames = self._aligned(heard, (first_stamp(source) or 0) + start, start, layout)

    def write_until(self, time: float) -> None:
        while self._stream and self._written < time * RATE - 240:
            if (frame := next(self._frames, None)) is None:
                return
            self._written += frame.samples
            self._out.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._source:
            if self._stream:
                self._out.mux(self._stream.encode(None))

    def _aligned(
        self, heard: AudioStream, stamp: float, start: float, layout: str
    ) -> Iterator[av.AudioFrame]:
        """In pieces of 10 ms from `stamp` on, with silence wherever the source has a gap."""
        graph = Graph()
        graph.link_nodes(
            graph.add_abuffer(template=heard),
            graph.add("asetpts", f"PTS-({stamp:.6f})/TB"),
            graph.add("aresample", f"{RATE}:async=1:first_pts=0:min_hard_comp=0.02"),
            graph.add("aformat", f"channel_layouts={layout}"),
            graph.add("asetnsamples", "480:pad=0"),
            graph.add("abuffersink"),
        ).configure()

        def drained() -> Iterator[av.AudioFrame]:
            with suppress(av.BlockingIOError, av.EOFError):
                while isinstance(frame := graph.pull(), av.AudioFrame):
                    yield frame

        # Sound that breaks ends there, as the picture does.
        with suppress(av.FFmpegError):
            if start > RUN_UP:
                self._source.seek(int((stamp - RUN_UP) * av.time_base))
            for frame in self._source.decode(heard):
                if frame.time is None or frame.time > stamp - 0.5:
                    graph.push(frame)
                    yield from drained()
            graph.push(None)
        yield from drained()
