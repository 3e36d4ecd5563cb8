"""What a video's header says, and the hash that tells it from any other."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av

from whodoes.media.seeking import is_indexed
from whodoes.media.video import DEFAULT_FPS, first_stamp, frame_files, open_video, picture_stream

# Cameras whose clock was never set count from 1904, 1970 or 2000.
_UNSET_DAYS = {(1904, 1, 1), (1970, 1, 1), (1980, 1, 1), (2000, 1, 1)}
# Browsers agree on the times of a file whose first frame is stamped no later than this.
LATEST_FIRST_FRAME = 0.2
# For each suffix, the container, picture and sound that every current browser plays.
_MP4 = "mov", {"h264"}, {"aac", "mp3", "mp3float"}
_PLAYABLE = {
    **dict.fromkeys((".mp4", ".m4v"), _MP4),
    ".webm": ("matroska", {"vp8", "vp9"}, {"opus", "vorbis"}),
}


@dataclass(frozen=True)
class About:
    """`indexed` files can be entered anywhere at once. `duration` is 0 if it is not stated."""

    duration: float
    recorded_at: datetime | None = None
    playable: bool = False
    indexed: bool = True


def read_about(path: Path, fps: float | None = None) -> About:
    if path.is_dir():
        return About(len(frame_files(path)) / (fps or DEFAULT_FPS))
    with open_video(path) as container:
        codec = picture_stream(path, container).codec_context
        kind, pictures, sounds = _PLAYABLE.get(path.suffix.lower(), ("none", set(), set()))
        heard = {one.codec_context and one.codec_context.name for one in container.streams.audio}
        playable = kind in container.format.name and codec.name in pictures and heard <= sounds
        return About(
            (container.duration or 0) / av.time_base,
            recording_time(container.metadata),
            playable
            and codec.pix_fmt in ("yuv420p", "yuvj420p")
            and len(container.streams.video) == 1,
            is_indexed(container),
        )


def browser_offset(path: Path, about: About) -> float | None:
    """What turns a browser's time into ours. None if the file must be converted for browsers."""
    stamp = first_stamp(path) if about.playable and about.duration else None
    return -stamp if stamp is not None and 0 <= stamp <= LATEST_FIRST_FRAME else None


def recording_time(tags: dict[str, str]) -> datetime | None:
    """Only a time that states its zone. Android stamps a recording as it ends, or later."""
    android = any(name.startswith("com.android.") for name in tags)
    for name in ("com.apple.quicktime.creationdate", *([] if android else ["creation_time"])):
        with suppress(ValueError):
            time = datetime.fromisoformat(tags.get(name, ""))
            if time.tzinfo and (time.year, time.month, time.day) not in _UNSET_DAYS:
                return time
    return None


def sha256(path: Path) -> str:
    """Of a file, or of a folder's frames, one after another."""
    digest = hashlib.sha256()
    for part in frame_files(path) if path.is_dir() else [path]:
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
