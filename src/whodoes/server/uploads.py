"""A request's body as one file on disk, under a name of the server's own."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import Request
from starlette.exceptions import HTTPException

from whodoes.media.listing import VIDEO_SUFFIXES
from whodoes.media.photo import SUFFIXES
from whodoes.server.limits import Limits, size_text
from whodoes.server.problems import busy
from whodoes.server.schemas import Video
from whodoes.server.shelf import Kept, Shelf
from whodoes.server.workspace import Workspace


@dataclass(eq=False, kw_only=True)
class Upload(Kept):
    """`name` is the client's, and is only ever text. `video` is set once it is known to be one."""

    name: str
    size: int = 0
    video: Video | None = None

    @property
    def path(self) -> Path:
        suffix = Path(self.name).suffix.lower()
        return self.folder / f"upload{suffix if suffix in SUFFIXES | VIDEO_SUFFIXES else ''}"

    @property
    def playback(self) -> Path:
        """Where a copy for browsers goes."""
        return self.folder / "playback.webm"


def file_name(given: str) -> str:
    """A relative path with "/", as records have them."""
    parts = re.split(r"[/\\\0]", given)
    return "/".join(part for part in parts if part.strip(".")) or "upload"


class Uploads(Shelf[Upload]):
    def __init__(self, workspace: Workspace, limits: Limits) -> None:
        super().__init__("upload", limits.kept_seconds)
        self._workspace, self._limits, self._size = workspace, limits, 0

    @asynccontextmanager
    async def receive(
        self, request: Request, name: str, most: int, keep: bool
    ) -> AsyncIterator[Upload]:
        """It outlives the block only with `keep`, and if nothing failed."""
        name = file_name(name)
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise HTTPException(
                415, "a form was sent. Send the file itself as the body: curl --data-binary @FILE."
            )
        self._check(name, int(request.headers.get("content-length", 0)), most, already=0)
        if len(self.items) >= self._limits.kept_files:
            raise busy(503, f"the server holds {len(self.items)} uploads. Delete some, or wait.")
        self.add(upload := Upload(folder=self._workspace.new_folder(), name=name))
        with self.using(upload):
            upload.unwanted = True
            await self._write(request, upload, most)
            yield upload
            upload.unwanted = not keep

    def remove(self, item: Upload) -> None:
        if not item.users and item.id in self.items:
            self._size -= item.size
        super().remove(item)

    def recount(self, upload: Upload) -> None:
        """Its copy for browsers takes room too."""
        size = sum(path.stat().st_size for path in (upload.path, upload.playback) if path.exists())
        self._size += size - upload.size
        upload.size = size

    async def _write(self, request: Request, upload: Upload, most: int) -> None:
        patience, loop = self._limits.stall_seconds, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(patience) as deadline:
                with upload.path.open("wb") as file:
                    async for chunk in request.stream():
                        self._check(upload.name, len(chunk), most, already=upload.size)
                        upload.size += len(chunk)
                        self._size += len(chunk)
                        file.write(chunk)
                        deadline.reschedule(loop.time() + patience)
        except TimeoutError:
            raise HTTPException(408, f"{upload.name}: the upload stalled. Send it again.") from None

    def _check(self, name: str, more: int, most: int, already: int) -> None:
        if already + more > most:
            remedy = "Give it to the whodoes command instead."
            raise HTTPException(413, f"{name}: over the limit of {size_text(most)}. {remedy}")
        if self._size + more > (room := self._limits.kept_bytes):
            raise busy(503, f"{name}: uploads fill their {size_text(room)}. Delete some, or wait.")
