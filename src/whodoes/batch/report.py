"""`--report`: one page over any number of videos, which opens from the disk."""

import base64
import io
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from PIL import Image

from whodoes.batch.footage import Footage
from whodoes.batch.videos import VideoJob
from whodoes.drawing.events import draw_thumbnail
from whodoes.errors import UsageError
from whodoes.event import Event
from whodoes.media.about import browser_offset
from whodoes.media.video import frame_size
from whodoes.outputs import page
from whodoes.outputs.files import sync
from whodoes.outputs.results import Record, check_new_file, relative
from whodoes.outputs.video import VideoWriter
from whodoes.zones import Zone

# One video of up to this many seconds makes a report of one file.
EMBEDDED_SECONDS = 120
# The longer side of a video that is converted for the page.
PROXY_SIDE = 1280
# Marks a folder as a report's own, and so as one that may be replaced. It names the job.
MARKER = ".whodoes-report"


def page_file(path: Path) -> Path:
    return path if path.suffix and not path.is_dir() else path / "index.html"


def assets_folder(path: Path) -> Path:
    return page_file(path).with_name(f"{page_file(path).stem}_files")


class Report:
    """It is built aside, and takes the place of an earlier one only in `finish`.

    `others` are the files that the same run reads or writes. `token` names a job that can be
    resumed, and `earlier` holds the `last_entry` of each video that it has done.
    """

    def __init__(
        self,
        path: Path,
        videos: int,
        zones: Sequence[Zone],
        overwrite: bool,
        others: Sequence[Path],
        threads: int | None,
        token: str | None,
        earlier: Sequence[Record],
    ) -> None:
        self._file, self._assets = page_file(path), assets_folder(path)
        if self._file.suffix.lower() not in (".html", ".htm") or self._file.parent.is_file():
            raise UsageError(f"{path}: end the report's name in .html, or name a folder.")
        check_new_file(self._file, overwrite, others)
        inside = any(one.resolve().is_relative_to(self._assets.resolve()) for one in others)
        if inside or (self._assets.exists() and not (self._assets / MARKER).exists()):
            raise UsageError(f"{self._assets}: the report needs this folder. Choose another name.")
        if self._assets.exists() and not overwrite:
            raise UsageError(f"{self._assets}: it exists. Add --overwrite to replace it.")
        self._alone, self._zones, self._threads = videos == 1, zones, threads
        self._aside = self._assets.with_name(f".{self._assets.name}.unfinished")
        self._token, self._resumable = token or secrets.token_hex(8), token is not None
        self._videos: list[Record] = [one["video"] for one in earlier]
        self._events: list[list[object]] = [row for one in earlier for row in one["events"]]
        self._masked: str | None = earlier[-1]["masked"] if earlier else None
        self.last_entry: Record = {}

    def add(self, footage: Footage) -> Iterator[float]:
        """Gives the seconds of each frame as it is done."""
        number, about = len(self._videos), footage.source.about
        end = min(footage.end, about.duration or footage.end)
        embedded = self._alone and end - footage.start <= EMBEDDED_SECONDS
        width, height = frame_size(footage.path, footage.source.fps)
        video: Record = {
            "width": width,
            "height": height,
            "start": footage.start,
            "note": footage.source.broken,
        }
        video |= {"sha256": footage.source.sha256, "model": footage.source.model}
        offset = browser_offset(footage.path, about)
        if embedded or footage.veil or offset is None:
            proxy = self._folder() / f"video-{number}.webm"
            first = None
            with closing(VideoWriter(proxy, self._threads, footage.sound, PROXY_SIDE)) as writer:
                stills = footage.stills(footage.start, footage.end, side=PROXY_SIDE)
                for frame, pixels, _, _ in stills:
                    writer.write(pixels, frame.time, frame.duration)
                    first, end = frame.time if first is None else first, frame.time + frame.duration
                    yield frame.duration
            if first is not None:
                video |= {"src": self._address(proxy, "video/webm", embedded), "offset": first}
        else:
            link = relative(str(footage.path), self._file.parent.resolve())
            video |= {"src": quote(os.fsencode(link)), "offset": offset, "lasts": about.duration}
        thumbnails = {}
        for at, still in footage.peaks():
            encoded = io.BytesIO()
            picture: Image.Image = draw_thumbnail(still.pixels, still.positions, footage.events[at])
            picture.save(encoded, "JPEG", quality=80)
            (file := self._folder() / f"event-{number}-{at}.jpg").write_bytes(encoded.getvalue())
            thumbnails[at] = self._address(file, "image/jpeg", embedded)
            yield 0
        positions = footage.store.between(footage.number, footage.start - 1e-3, end)
        paths = page.paths(positions, {one.object for one in footage.events}, max(width, height))
        if embedded:
            video["paths"] = paths
        else:
            (file := self._folder() / f"paths-{number}.js").write_text(
                page.paths_script(number, paths)
            )
            video["script"] = self._address(file, "", embedded=False)
        self._masked = footage.veil.blur if footage.veil else None
        self._list(footage.job, video | {"end": round(end, 6)}, footage.events, thumbnails)

    def add_unseen(self, job: VideoJob, events: Sequence[Event], why: str) -> None:
        """A video that cannot be shown keeps its events, and says why."""
        end = max((one.end for one in events), default=0)
        (self._folder() / f"video-{len(self._videos)}.webm").unlink(missing_ok=True)
        self._list(job, {"start": 0, "end": end, "note": why}, events, {})

    def finish(self, interrupted: bool) -> None:
        """Part of a report does not replace a whole one."""
        if interrupted and self._file.exists():
            return
        aside = self._folder()
        zones = [{"name": zone.name, "corners": zone.corners.tolist()} for zone in self._zones]
        data = {
            "videos": self._videos,
            "events": self._events,
            "zones": zones,
            "masked": self._masked,
        }
        (written := aside / "page").write_text(page.html(data), "utf-8")
        if (self._assets / MARKER).exists() and not self._is_own(self._assets):
            shutil.rmtree(self._assets)
        written.replace(self._file)
        if files := [file for file in aside.iterdir() if file.name != MARKER]:
            if not self._assets.exists():
                aside.rename(self._assets)
                return
            for file in files:
                file.replace(self._assets / file.name)
        shutil.rmtree(aside)

    def close(self) -> None:
        if not self._resumable and self._is_own(self._aside):
            shutil.rmtree(self._aside)

    def _is_own(self, folder: Path) -> bool:
        return (folder / MARKER).exists() and (folder / MARKER).read_text() == self._token

    def _list(
        self, job: VideoJob, video: Record, events: Sequence[Event], thumbnails: dict[int, str]
    ) -> None:
        number = len(self._videos)
        name = (
            job.source
            if isinstance(job.source, str)
            else job.name.with_name(job.source.name or job.name.name).as_posix()
        )
        rows = [page.row(number, one, thumbnails.get(at)) for at, one in enumerate(events)]
        self._videos.append(video | {"name": name})
        self._events += rows
        self.last_entry = {"video": self._videos[-1], "events": rows, "masked": self._masked}

    def _folder(self) -> Path:
        if not self._is_own(self._aside):
            shutil.rmtree(self._aside, ignore_errors=True)
            self._aside.mkdir(parents=True)
            (self._aside / MARKER).write_text(self._token)
        return self._aside

    def _address(self, file: Path, kind: str, embedded: bool) -> str:
        if not embedded:
            if self._resumable:
                sync(file)
            return quote(os.fsencode(f"{self._assets.name}/{file.name}"))
        content = file.read_bytes()
        file.unlink()
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"
