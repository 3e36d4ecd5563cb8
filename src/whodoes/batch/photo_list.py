"""The photos that a list of paths stands for, kept on disk so that millions cost no memory."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from whodoes.datasets.boxes import read_boxes
from whodoes.datasets.labels import has_splits, holds_labels, read_labels
from whodoes.datasets.matching import resolved
from whodoes.datasets.splits import refuse_split
from whodoes.drawing.pictures import is_drawing
from whodoes.errors import InputError, UsageError
from whodoes.media.listing import find_photos
from whodoes.scene import Failure, Scene


@dataclass(frozen=True, slots=True)
class PhotoJob:
    """`name` is the path under the folder that was named. A `Failure` says why it has no boxes."""

    path: Path
    name: Path
    boxes: Scene | Failure | None = None
    # In a data set that is built on COCO's format.
    id: int | None = None


class PhotoList:
    """Each photo once. Labels stand for their photos. Earlier drawings are passed over."""

    def __init__(
        self,
        inputs: Sequence[Path],
        boxes: Path | None,
        draw: Path | None,
        split: str | None = None,
    ) -> None:
        if not any(map(has_splits, [*inputs, *filter(None, [boxes])])):
            refuse_split(inputs[0], split)
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE jobs (real UNIQUE, path, name, problem, id)")
        real_folder = lru_cache(1000)(resolved)

        def row(job: PhotoJob) -> tuple[object, ...]:
            names = f"{real_folder(job.path.parent)}/{job.path.name}", str(job.path), str(job.name)
            problem = os.fsencode(job.boxes.error) if isinstance(job.boxes, Failure) else None
            return *map(os.fsencode, names), problem, None if job.id is None else str(job.id)

        drawings, alone = draw and draw.resolve(), len(inputs) == 1
        rows = (row(job) for given in inputs for job in _jobs(given, drawings, split, alone))
        added = self._database.executemany(
            "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?)", rows
        )
        self._count, self._boxes = added.rowcount, None
        if not self._count:
            raise UsageError(f"{', '.join(map(str, inputs))}: no photos there. Check the path.")
        if boxes:
            paths, ids = zip(*((job.path, job.id) for job in self._stored()), strict=True)
            self._boxes = boxes.name, read_boxes(boxes, paths, split, ids=ids)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[PhotoJob]:
        if self._boxes is None:
            return self._stored()
        file, scenes = self._boxes
        missing = f'{file} has no boxes for this photo. Add it, with "boxes": [] for none.'
        return (
            replace(job, boxes=scene or Failure(job.path, missing))
            for job, scene in zip(self._stored(), scenes, strict=True)
        )

    def close(self) -> None:
        self._database.close()

    def _stored(self) -> Iterator[PhotoJob]:
        query = "SELECT path, name, problem, id FROM jobs ORDER BY rowid"
        for stored, name, problem, number in self._database.execute(query):
            path = Path(os.fsdecode(stored))
            failure = Failure(path, os.fsdecode(problem)) if problem else None
            yield PhotoJob(path, Path(os.fsdecode(name)), failure, number and int(number))


def _jobs(given: Path, drawings: Path | None, split: str | None, alone: bool) -> Iterator[PhotoJob]:
    if holds_labels(given):
        yield from _labelled_jobs(given, split, alone)
    elif given.is_dir():
        drawn_in = lru_cache(1)(lambda folder: folder.resolve().is_relative_to(drawings))
        for path in find_photos(given):
            if not (drawings and drawn_in(path.parent) and is_drawing(path)):
                yield PhotoJob(path, Path(*path.parts[len(given.parts) :]))
    else:
        yield PhotoJob(given, Path(given.name))


def _labelled_jobs(given: Path, split: str | None, alone: bool) -> list[PhotoJob]:
    try:
        labels = read_labels(given, split if has_splits(given) else None)
    except InputError as error:
        if alone or given.is_dir() or given.suffix.lower() == ".jsonl":
            raise
        # A pattern such as photos/* also catches tables and notes, which must not stop the rest.
        return [PhotoJob(given, Path(given.name), Failure(given, error.problem))]
    paths = [record.image for record in labels.records() if record.image]
    ids: Sequence[int | None] = labels.ids or [None] * len(paths)
    return [PhotoJob(path, Path(path.name), id=one) for path, one in zip(paths, ids, strict=True)]
