"""MOTChallenge: each sequence's `gt/gt.txt` has a line for each person in each frame."""

from collections import defaultdict
from collections.abc import Iterator
from configparser import ConfigParser, Error
from pathlib import Path

from whodoes.datasets.documents import checked
from whodoes.datasets.lines import text_file
from whodoes.datasets.scenes import FileName
from whodoes.datasets.splits import choose_split
from whodoes.datasets.tracking.track import (
    Track,
    add_box,
    folders_with,
    frame_index,
    from_corner_and_size,
    from_frames,
    numbers,
    placed_fields,
)
from whodoes.errors import InputError

LABELS = "gt/gt.txt"
PEDESTRIAN = 1
# MOT15 has ten columns, with a position where later years have the class.
COLUMNS_WITH_CLASS = (8, 9)


def is_mot(root: Path) -> bool:
    return bool(folders_with(root, LABELS, 2))


def read_mot(root: Path, split: str | None, training: bool) -> Iterator[Track]:
    folders = folders_with(root, LABELS, 2)
    if split is not None:
        choose_split(root, split, sorted({folder.resolve().parent.name for folder in folders}), ())
    for folder in folders:
        if split in (None, folder.resolve().parent.name):
            yield from _read_sequence(folder)


def _read_sequence(folder: Path) -> Iterator[Track]:
    people = defaultdict[float, dict[int, list[float]]](dict)
    for place, fields in placed_fields(folder / LABELS):
        row = numbers(place, fields)
        if not 6 <= len(row) <= 10:
            raise InputError(place, f"{len(row)} columns. Give frame,id,left,top,width,height,...")
        if not row[1].is_integer():
            raise InputError(
                place, f"{fields[1]} is no id. Give frame,id,left,top,width,height,..."
            )
        other_class = len(row) in COLUMNS_WITH_CLASS and row[7] not in (PEDESTRIAN, -1)
        if row[6:7] != [0] and not other_class:
            box = from_corner_and_size(row[2:6], origin=1)
            add_box(place, people[row[1]], frame_index(place, row[0], first=1), box)
    video = folder / _picture_folder(folder / "seqinfo.ini")
    for person, boxes in sorted(people.items()):
        yield from from_frames(f"{folder.resolve().name}-{person:.15g}", video, boxes)


def _picture_folder(info: Path) -> str:
    settings = ConfigParser(interpolation=None)
    if info.is_file():
        with text_file(info) as file:
            try:
                settings.read_file(file)
            except Error:
                raise InputError(info, "not an INI file. Copy it again, or remove it.") from None
    return checked(FileName, settings.get("Sequence", "imDir", fallback="img1"), info)
