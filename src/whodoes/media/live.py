"""A camera or a network stream as frames, of which the late ones are dropped."""

import re
import sys
import threading
from collections import deque
from collections.abc import Generator
from pathlib import Path
from time import monotonic

import av
from av.container import InputContainer

from whodoes.errors import InputError
from whodoes.media.video import CONTAINERS, Frame, decoded_frames

# In seconds: the age at which a frame is dropped, and the silence that ends a stream.
MAX_LAG, TIMEOUT = 1.0, 10
_ADDRESS = re.compile(r"(rtsps?|rtmps?|https?|srt|udp|rtp|tcp)://", re.IGNORECASE)
_CAMERA = re.compile(r"camera(?::(.+))?|(?:/dev/video)?([0-9]{1,2})")
# A stream may lead to other addresses, but never to a file of this machine.
_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtmp,rtmps,http,https,tls,crypto,srt,udp,rtp,tcp",
    "format_whitelist": f"{CONTAINERS},rtsp,rtp,sdp,hls,mpjpeg,live_flv,aac",
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "1000000",
    "overrun_nonfatal": "1",
}


def is_live(source: object) -> bool:
    """A `Path` is always a file, and so is text that names one."""
    if not isinstance(source, str):
        return False
    on_disk = bool(_CAMERA.fullmatch(source)) and (Path(source).is_file() or Path(source).is_dir())
    return bool(_ADDRESS.match(source) or _CAMERA.fullmatch(source)) and not on_disk


def public_name(source: str) -> str:
    """Without the password, or any parameter, which may hold a key."""
    scheme, mark, rest = source.partition("://")
    login, _, place = rest.rpartition("@")
    # Such an "@" may end a password, or stand inside a parameter.
    return scheme + mark + ("…" if "?" in login else re.split(r"[?;&=]", place)[0])


def read_live(source: str, stop: threading.Event) -> Generator[Frame, None, None]:
    """Until the stream ends or `stop` is set. Dropped frames leave gaps in the indices."""
    reader = _Reader(source)
    threading.Thread(target=reader.run, daemon=True).start()
    try:
        while not stop.is_set():
            with reader.changed:
                reader.changed.wait_for(lambda: reader.frames or reader.done, 0.1)
                frame = reader.frames.popleft()[1] if reader.frames else None
                done = reader.done
                reader.changed.notify_all()
            if frame:
                yield frame
            elif done:
                break
        if reader.error and not stop.is_set():
            raise reader.error
    finally:
        reader.unwanted.set()


class _Reader:
    def __init__(self, source: str) -> None:
        self._source, self._name = source, public_name(source)
        self.frames: deque[tuple[float, Frame]] = deque()
        self.changed, self.unwanted = threading.Condition(), threading.Event()
        self.done = False
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            with self._open() as container:
                self._read(container)
        except Exception as error:  # Raised again on the thread that reads the frames.
            self.error = error
        with self.changed:
            self.done = True
            self.changed.notify_all()

    def _open(self) -> InputContainer:
        camera = _CAMERA.fullmatch(self._source)
        try:
            if not camera:
                return av.open(self._source, "r", options=_OPTIONS, timeout=TIMEOUT)
            name, kind, options = camera_device(camera[1] or camera[2] or "0", sys.platform)
            return av.open(name, "r", kind, options=options)
        except (av.FFmpegError, IndexError) as error:
            reason = str(getattr(error, "strerror", "not found")).lower()
            reason = "no answer" if isinstance(error, av.ExitError) else reason
            what = "that it is connected and free" if camera else "the address and its password"
            raise InputError(self._name, f"cannot be opened ({reason}). Check {what}.") from None

    def _read(self, container: InputContainer) -> None:
        # A recording behind an address can wait for us, so it loses no frame.
        recorded = bool(container.duration) and container.duration > 0  # type: ignore[operator]
        began, time = None, 0.0
        try:
            for frame in decoded_frames(self._name, container, None, live=not recorded):
                began, time = began or monotonic(), frame.time
                # Some streams come in bursts of several seconds.
                early = 0 if recorded else min(began + time - monotonic() - MAX_LAG / 2, MAX_LAG)
                if self.unwanted.wait(max(0, early)):
                    return
                if early == MAX_LAG:
                    began = monotonic() - time
                self._offer(frame, recorded)
        except InputError:
            problem = f"it broke off after {time:.1f} s" if began else "it sends no video"
            raise InputError(self._name, f"{problem}. Check the connection.") from None

    def _offer(self, frame: Frame, recorded: bool) -> None:
        with self.changed:
            while recorded and len(self.frames) > 8 and not self.unwanted.is_set():
                self.changed.wait(0.1)
            self.frames.append((now := monotonic(), frame))
            while not recorded and self.frames[0][0] < now - MAX_LAG:
                self.frames.popleft()
            self.changed.notify_all()


def camera_device(which: str, platform: str) -> tuple[str, str, dict[str, str]]:
    """FFmpeg's name, format and options for a camera's number or name."""
    if platform == "darwin":
        return which, "avfoundation", {"framerate": "30"}
    if platform == "win32":
        if which.isdigit():
            devices = av.enumerate_input_devices("dshow")
            which = [one for one in devices if "video" in one.media_types][int(which)].name
        return f"video={which}", "dshow", {}
    return f"/dev/video{which}" if which.isdigit() else which, "v4l2", {}
