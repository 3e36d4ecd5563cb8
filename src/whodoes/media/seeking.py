"""Starting in the middle of a video, at the frame and time that reading it all would give."""

from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

# Some containers land after the time that was asked for. These many seconds early are tried.
RUN_UPS = (0.5, 15)


def is_indexed(container: InputContainer) -> bool:
    """Whether its clock cannot jump back, and it lists its key frames."""
    return any(name in container.format.name for name in ("mov", "matroska", "avi"))


def stamp_of(container: InputContainer, part: "av.VideoFrame | av.Packet[Any]") -> float | None:
    """In seconds. AVI stores only the order of decoding: its other stamps are guesses."""
    ticks = part.dts if container.format.name == "avi" else part.pts
    return None if ticks is None or not part.time_base else float(ticks * part.time_base)


def stamps_until(container: InputContainer, stream: VideoStream, end: float) -> list[float] | None:
    """The timestamps up to `end` and a few more, without decoding. None if the clock jumps back."""
    stamps, last = [], None
    for packet in container.demux(stream):
        if not packet.size or packet.is_discard:
            continue
        if (stamp := stamp_of(container, packet)) is None or not packet.time_base:
            return None
        stamps.append(stamp)
        if packet.dts is not None:
            if last is not None and packet.dts <= last:
                return None
            if (last := packet.dts) * packet.time_base > end:
                break
    return stamps if len(set(stamps)) == len(stamps) else None


def seek(container: InputContainer, stream: VideoStream, stamp: float) -> float | None:
    """Go to a key frame at or before `stamp`, and give its timestamp. None if there is no way."""
    for run_up in RUN_UPS:
        ticks = int((stamp - run_up) / (stream.time_base or 1))
        container.seek(ticks, stream=stream)
        first = next(container.decode(stream), None)
        landed = stamp_of(container, first) if first and first.key_frame else None
        if landed is not None and landed <= stamp:
            container.seek(ticks, stream=stream)
            return landed
    return None
