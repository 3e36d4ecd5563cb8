"""A private temporary folder, which goes with the server, or with the next one after a kill."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK, READY = "whodoes-serve-", "lock", "ready"


class Workspace:
    def __init__(self) -> None:
        for ready in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{READY}"):
            # A lock that is still held, or another user's folder, raises.
            with suppress(OSError):
                with FileLock(ready.with_name(LOCK), timeout=0):
                    pass
                shutil.rmtree(ready.parent)
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
        self._lock = FileLock(self.path / LOCK, thread_local=False)
        self._lock.acquire()
        (self.path / READY).touch()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.path))

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)
