"""What `whodoes events` and `whodoes report` share: filters, exports, and writing the results."""

import logging
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from whodoes.cli.options import Words
from whodoes.cli.times import parse_recorded_at, parse_seconds
from whodoes.errors import UsageError

if TYPE_CHECKING:
    from whodoes.batch.events import Progress
    from whodoes.batch.exports import Wanted
    from whodoes.batch.selection import Selection
    from whodoes.outputs.results import Opener, Record

log = logging.getLogger(__name__)


@Parameter(name="*", group="Filters")
@dataclass(frozen=True, kw_only=True)
class Filters:
    """
    Parameters
    ----------
    verb
        Keep only this verb. Repeat it for more.
    object
        Keep only events with this object. Repeat it for more.
    min_duration
        Leave out events shorter than this many seconds.
    start
        Start here: seconds, or a time such as 1:30.
    to
        End here.
    zone
        "NAME=X,Y X,Y X,Y ...": keep only what happens in this polygon. Repeat it for more.
    """

    verb: Words = field(default_factory=list)
    object: Words = field(default_factory=list)
    min_duration: str = "0"
    start: Annotated[str, Parameter(name="--from")] = "0"
    to: str | None = None
    zone: Words = field(default_factory=list)

    def selection(self, verbs: Collection[str], objects: Collection[str]) -> "Selection":
        from whodoes.batch.selection import Selection, known_names

        return Selection(
            known_names(self.verb, verbs, "verb"),
            known_names(self.object, objects, "object"),
            parse_seconds("--min-duration", self.min_duration),
            parse_seconds("--from", self.start),
            inf if self.to is None else parse_seconds("--to", self.to),
        )


@Parameter(name="*", group="Exports")
@dataclass(frozen=True, kw_only=True)
class Media:
    """
    Parameters
    ----------
    draw
        An .mp4 or .webm file for the annotated video, or a folder for several.
    report
        An .html file, or a folder, for a report that opens offline.
    clips
        A folder for a clip of each event, and their list.
    pad
        Seconds to add before and after each clip.
    blur
        Mask these people in every picture that is written, and drop the sound.
    recorded_at
        When the video began, with the zone: 2026-05-01T14:30:00+02:00.
    """

    draw: Path | None = None
    report: Path | None = None
    clips: Path | None = None
    pad: str = "0"
    blur: Literal["bystanders", "all"] | None = None
    recorded_at: str | None = None

    def wanted(self) -> "Wanted":
        from whodoes.batch.exports import Wanted

        return Wanted(
            self.draw, self.report, self.clips, parse_seconds("--pad", self.pad), self.blur
        )

    def clock(self, videos: int) -> datetime | None:
        if self.recorded_at is not None and videos > 1:
            raise UsageError(f"--recorded-at is the start of one video, and there are {videos}.")
        return None if self.recorded_at is None else parse_recorded_at(self.recorded_at)


def write_results(
    results: Generator["Record | Progress", None, None],
    out: Path | None,
    bar: AbstractContextManager[Callable[[float], None]],
    opener: "Opener",
    silent: bool = False,
) -> tuple[int, int]:
    """The numbers of events and of failed videos. `silent` writes no records."""
    from whodoes.outputs.events import EVENTS
    from whodoes.outputs.results import open_results

    events, failed = 0, 0
    with ExitStack() as stack, bar as advance, closing(results):
        # Opened late: a model that cannot be fetched fails before an older file is replaced.
        write = cache(lambda: stack.enter_context(open_results(out, EVENTS, opener)))
        for result in results:
            if isinstance(result, dict):
                if "error" in result:
                    log.error("%s: %s", result["video"], result["error"])
                failed += "error" in result
                events += "error" not in result
                if not silent:
                    write()(result)
            else:
                advance(result.watched)
                if result.under_way:
                    write()
        if not silent:
            write()
    return events, failed


def say_done(events: int, places: Sequence[Path | None]) -> None:
    if named := [str(place) for place in places if place]:
        log.info("%d event%s: see %s", events, "s" * (events != 1), ", ".join(named))
    elif not events:
        log.info("No events.")
