"""`whodoes report`: saved events and tracks, filtered and exported again."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby, islice
from math import inf
from pathlib import Path

from whodoes.batch.events import Progress, provenance
from whodoes.batch.exports import Exports
from whodoes.batch.footage import Footage, Source
from whodoes.batch.selection import Selection
from whodoes.batch.tracks import problem_with
from whodoes.batch.videos import VideoJob, unique_jobs
from whodoes.datasets.events import SavedVideo, read_positions
from whodoes.datasets.matching import resolved
from whodoes.datasets.positions import PositionStore
from whodoes.errors import InputError
from whodoes.event import Event, video_record
from whodoes.media.about import read_about, sha256
from whodoes.media.video import frame_size
from whodoes.outputs.results import Record
from whodoes.vocabulary import is_person
from whodoes.zones import Visits, Zone

BATCH = 5000


def saved_jobs(videos: Sequence[SavedVideo]) -> list[VideoJob]:
    """Named by their paths under the folder that holds them all."""
    paths = [
        Path(
            os.path.normpath(Path.cwd() / (one.source if isinstance(one.source, Path) else "live"))
        )
        for one in videos
    ]
    drives = len({path.anchor for path in paths})
    root = Path(os.path.commonpath([path.parent for path in paths])) if drives == 1 else None
    names = [path.relative_to(root) if root else Path(path.name) for path in paths]
    return unique_jobs(zip((one.source for one in videos), names, strict=True))


def load_tracks(path: Path, videos: Sequence[SavedVideo], store: PositionStore) -> None:
    def key(source: Path | str) -> str:
        return resolved(source) if isinstance(source, Path) else source

    numbers = {key(one.source): number for number, one in enumerate(videos)}
    remedy = "Give the tracks that were saved with those events."
    for (source, digest), rows in groupby(read_positions(path), lambda row: row[:2]):
        if (number := numbers.get(key(source))) is not None:
            if digest and videos[number].sha256 not in (None, digest):
                raise InputError(path, f"its tracks are of another version of {source}. {remedy}")
            store.add(number, (position for _, _, position in rows))
    for number, saved in enumerate(videos):
        labels = store.labels(number)
        for event in saved.events:
            labelled = event.object is None or labels.get(event.object) == event.object_label
            if not is_person(labels.get(event.person, "")) or not labelled:
                raise InputError(
                    path,
                    f"it has no such track as the event at {event.start:g} s of {saved.source} "
                    f"names. {remedy}",
                )


def export_saved(
    videos: Sequence[SavedVideo],
    jobs: Sequence[VideoJob],
    store: PositionStore,
    selection: Selection,
    zones: Sequence[Zone],
    recorded_at: datetime | None,
    exports: Exports,
) -> Generator[Record | Progress, None, None]:
    """Each kept event. A video that cannot be shown ends with an error record."""
    for number, (saved, job) in enumerate(zip(videos, jobs, strict=True)):
        found = _in_zones(saved.events, zones, store, number) if zones else saved.events
        events = [
            replace(one, recorded_at=recorded_at or one.recorded_at) for one in selection(found)
        ]
        for event in events:
            yield event.to_record() | provenance(saved.sha256, saved.model, saved.fps)
        problem, shown = saved.error, False
        if saved.events and (exports or zones):
            try:
                digest = _verified(saved)
                width, height = frame_size(Path(saved.source), saved.fps)
                for zone in zones:
                    zone.check_within(width, height)
                about = read_about(Path(saved.source), saved.fps)
                if not 0 < about.duration <= selection.start:
                    source = Source(about, digest, saved.model, saved.fps, saved.error)
                    span = selection.start, selection.end
                    footage = Footage(job, number, source, events, store, exports.veil, *span)
                    yield from (Progress(seconds) for seconds in exports.add(footage))
                    shown = True
            except InputError as error:
                if exports or error.source != saved.source:
                    problem = problem_with(saved.source, error)
        if problem:
            yield video_record(saved.source) | {"error": problem}
        if exports.report and not shown:
            exports.report.add_unseen(job, events, problem or "it ends before the chosen span.")


def _verified(saved: SavedVideo) -> str:
    """The source's hash, if it is the video that the events were found in."""
    source = saved.source
    if not isinstance(source, Path):
        raise InputError(source, "it was live, so there is no recording to show.")
    if not source.exists():
        remedy = "Put it back, or correct its path in the events and tracks."
        raise InputError(
            source, f"the video has moved or is gone since its events were saved. {remedy}"
        )
    try:
        digest = sha256(source)
    except OSError as error:
        raise InputError(source, f"{str(error.strerror).lower()}. Check its permissions.") from None
    if saved.sha256 not in (None, digest):
        remedy = "Restore it, or run whodoes events on it again."
        raise InputError(source, f"the video has changed since its events were saved. {remedy}")
    return digest


def _in_zones(
    events: Sequence[Event], zones: Sequence[Zone], store: PositionStore, number: int
) -> list[Event]:
    visits, positions = Visits(zones), store.between(number, 0, inf)
    while batch := list(islice(positions, BATCH)):
        visits.add(batch)
    # Events that were saved once for each of two overlapping zones are one.
    return list(dict.fromkeys(part for event in events for part in visits.inside(event)))
