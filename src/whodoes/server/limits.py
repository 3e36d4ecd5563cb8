"""How much the server takes on. docs/limits.md states the same figures."""

from dataclasses import dataclass

MB, GB = 10**6, 10**9


@dataclass(frozen=True)
class Limits:
    photo_bytes: int = 250 * MB
    video_bytes: int = 8 * GB
    json_bytes: int = 8 * MB
    # All uploads together, with their copies for browsers.
    kept_bytes: int = 24 * GB
    kept_files: int = 5000
    # An upload or a job's results go this long after they were last used.
    kept_seconds: float = 3600
    # An upload that sends nothing for this long is given up.
    stall_seconds: float = 60
    # Requests that are being received, waiting or running.
    photo_queue: int = 64
    # Jobs that are waiting or running.
    video_queue: int = 8
    kept_jobs: int = 1000


def size_text(count: int) -> str:
    return f"{count / GB:g} GB" if count >= GB else f"{count / MB:g} MB"
