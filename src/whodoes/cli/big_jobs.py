"""What `whodoes detect` and `whodoes events` share for big jobs: `--resume` and `--ray`."""

import errno
import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from whodoes.errors import UsageError, WhodoesError
from whodoes.text import timecode

if TYPE_CHECKING:
    from whodoes.batch.cluster import Cluster
    from whodoes.batch.journal import Journal
    from whodoes.detector import Detector
    from whodoes.runtime.network import Hardware

log = logging.getLogger(__name__)

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def with_ray_address(words: Sequence[str]) -> list[str]:
    """A bare --ray means this machine, also before an input."""

    def is_address(word: str) -> bool:
        return word in ("local", "auto") or not (word.startswith("-") or os.path.lexists(word))

    return [
        "--ray=local" if word == "--ray" and not is_address(after) else word
        for word, after in zip(words, [*words[1:], "-"], strict=False)
    ]


@Parameter(name="*", group="Big jobs")
@dataclass(frozen=True, kw_only=True)
class BigJob:
    """
    Parameters
    ----------
    resume
        Go on with the job that wrote --out, or begin it if there is none.
    ray
        Run on Ray Data: on this machine, or with an address (auto, HOST:PORT) on a cluster.
    """

    resume: Annotated[bool, Parameter(show_default=False)] = False
    ray: str | None = None

    def resuming(self, out: Path | None, overwrite: bool) -> bool:
        from whodoes.outputs.parquet import growing_path

        if self.resume and (overwrite or not out):
            raise UsageError("--resume goes on with a file. Add --out FILE, and no --overwrite.")
        begun = bool(out and (out.is_file() or growing_path(out).is_file()))
        if out and begun and not (self.resume or overwrite):
            raise UsageError(
                f"{out if out.exists() else growing_path(out)}: it exists. "
                "Add --overwrite to replace it, or --resume to go on with it."
            )
        return self.resume and begun

    def place(
        self,
        threads: int | None,
        device: str,
        inputs: Iterable[Path | str],
        settings: Mapping[str, Any],
    ) -> tuple["Hardware | Cluster", "Hardware"]:
        """Where the inputs are worked on, and what this process runs on."""
        from whodoes.batch.cluster import LOCAL, Cluster
        from whodoes.runtime.network import Hardware

        if self.ray is None:
            return (hardware := Hardware(threads, device)), hardware
        if settings["cache"] and self.ray != LOCAL:
            raise UsageError("--cache belongs to one machine. Leave it out on a cluster.")
        named = [*inputs, *(settings.get(name) for name in ("model", "tracker", "detector"))]
        paths = (Path(path) for path in named if path and Path(path).exists())
        folders = {path if path.is_dir() else path.parent for path in paths}
        hardware = Hardware(threads)
        return Cluster(self.ray, threads or 1, device, folders), hardware

    @contextmanager
    def journal(
        self,
        command: str,
        out: Path | None,
        others: Sequence[Path | None],
        settings: Mapping[str, object],
        resuming: bool,
    ) -> Iterator["Journal"]:
        """A disk that fills up meanwhile is told in one line."""
        import sqlite3

        from whodoes.batch.journal import Journal, journal_path

        remedy = f"Free some space, and {'go on with --resume' if out else 'run it again'}."
        try:
            with Journal(out, others, {"the command": command, **settings}, resuming) as journal:
                yield journal
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            place = error.filename or out or "the output"
            raise WhodoesError(f"{place}: {str(error.strerror).lower()}. {remedy}") from None
        except sqlite3.DatabaseError as error:
            if out and error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise UsageError(
                    f"{journal_path(out)}: it is damaged. Delete it, and start again."
                ) from None
            places = (
                f"{journal_path(out)} or the temporary folder" if out else "the temporary folder"
            )
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                remedy = "Check the path, its permissions and the free space."
            raise WhodoesError(f"{places} cannot be written ({error}). {remedy}") from None


def shaping(settings: Mapping[str, Any], detector: "Detector", device: str) -> dict[str, object]:
    """The settings of a detector that its results depend on, by their options."""
    about = hashlib.sha256(detector.model.description.model_dump_json().encode()).hexdigest()
    return {
        "--model": detector.model.name,
        "a model.json of hash": about[:12],
        "--device": device.partition(":")[0],
        **{
            f"--{name.replace('_', '-')}": settings[name]
            for name in ("min_score", "ask", "vocabulary", "detector")
        },
    }


def say_resumed(done: int, total: int, unit: str, seconds: float = 0) -> None:
    more = f", and {timecode(seconds)} of the rest" if seconds else ""
    log.info("Resuming: %d of %d %s are done%s.", done, total, unit, more)
