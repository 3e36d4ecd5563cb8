"""OTB, VOT, GOT-10k and LaSOT: a folder for each sequence, and a line for each frame's box."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from whodoes.boxes import Floats
from whodoes.datasets.splits import choose_split, refuse_split
from whodoes.datasets.tracking.track import (
    Track,
    folders_with,
    from_corner_and_size,
    from_first_box,
    numbers,
    placed_fields,
)
from whodoes.errors import InputError
from whodoes.media.video import frame_files

LABELS = "groundtruth*.txt"
GOT_SPLITS = ("train", "val", "test")
LASOT_LISTS = {"train": "training_set.txt", "test": "testing_set.txt"}
# For each file of flags, the value that marks a frame whose target cannot be seen.
HIDDEN = {"cover.label": 0, "absence.label": 1, "full_occlusion.txt": 1, "out_of_view.txt": 1}
# These OTB sequences have more frames than boxes. Each one's first labelled frame, from 0:
OTB_EXCERPTS = {"david": 299, "football1": 0, "freeman3": 0, "freeman4": 0, "diving": 0}


def is_got10k(root: Path) -> bool:
    return bool(_got_splits(root)) or any(
        (folder / name).is_file()
        for folder in folders_with(root, LABELS, 1)[:1]
        for name in ("meta_info.ini", "cover.label")
    )


def is_sequences(root: Path) -> bool:
    return bool(_got_splits(root) or folders_with(root, LABELS, 2))


def read_sequences(root: Path, split: str | None, training: bool) -> Iterator[Track]:
    for folder in _folders(root, split, training):
        files = [file for file in sorted(folder.glob(LABELS)) if next(placed_fields(file), None)]
        if not files:
            raise InputError(folder, "it has no groundtruth.txt with a box. Copy it again.")
        for file in files:
            number = re.search(r"\.(\d+)$", file.stem)
            ending = f"-{number[1]}" if number and len(files) > 1 else ""
            yield from _read_sequence(file, folder.resolve().name + ending)


def _got_splits(root: Path) -> list[str]:
    return [split for split in GOT_SPLITS if (root / split / "list.txt").is_file()]


def _names(file: Path) -> list[str]:
    return [" ".join(fields) for _, fields in placed_fields(file)]


def _not_there(listing: Path, name: str) -> InputError:
    return InputError(listing, f"{name} is not there. Add it, or cut the list.")


def _folders(root: Path, split: str | None, training: bool) -> list[Path]:
    if splits := _got_splits(root):
        # The truth of GOT-10k's test split is withheld.
        root /= choose_split(root, split, splits, ("train",) if training else ("val", "test"))
        split = None
    lists = {name: root / file for name, file in LASOT_LISTS.items() if (root / file).is_file()}
    if lists:
        split = choose_split(root, split, (*LASOT_LISTS, "all"), ["train" if training else "test"])
        found = folders_with(root, LABELS, 2)
        if split == "all":
            return found
        # Where one list is missing, that split is what the other list leaves.
        listed = set(_names(lists.get(split) or next(iter(lists.values()))))
        if split in lists and (missing := listed - {folder.name for folder in found}):
            raise _not_there(lists[split], min(missing))
        return [folder for folder in found if (folder.name in listed) == (split in lists)]
    refuse_split(root, split)
    if (root / "list.txt").is_file():
        names = _names(root / "list.txt")
        if absent := [name for name in names if not os.path.isdir(root / name)]:  # noqa: PTH112
            raise _not_there(root / "list.txt", absent[0])
        return [root / name for name in names]
    return folders_with(root, LABELS, 2)


def _read_sequence(file: Path, name: str) -> list[Track]:
    folder, is_otb = file.parent, file.name.startswith("groundtruth_rect")
    video = next(filter(Path.is_dir, (folder / "img", folder / "color")), folder)
    boxes = np.array([_box(*line, origin=int(is_otb)) for line in placed_fields(file)])
    # The pictures may be absent: scoring needs only the labels.
    first, frames = 0, len(frame_files(video))
    if is_otb and name.lower() in OTB_EXCERPTS and frames != len(boxes):
        first = OTB_EXCERPTS[name.lower()]
    elif len(boxes) == 1 < frames:
        boxes = np.pad(boxes, ((0, frames - 1), (0, 0)), constant_values=np.nan)
    elif frames not in (0, len(boxes)):
        raise InputError(file, f"{len(boxes)} boxes for {frames} frames. Give one for each frame.")
    for flags, hidden in HIDDEN.items():
        if (folder / flags).is_file():
            # Tracking starts from the first box, whatever its flags.
            boxes[1:][_flags(folder / flags, len(boxes))[1:] == hidden] = np.nan
    return from_first_box(name, video, first, boxes)


def _box(place: str, fields: list[str], origin: int) -> list[float]:
    found = numbers(place, fields)
    if len(found) == 8:
        points = np.reshape(found, (4, 2))
        return [*points.min(0), *points.max(0)]
    if len(found) != 4:
        raise InputError(
            place, f"{len(found)} numbers. Give x, y, width and height, or a polygon's four points."
        )
    return from_corner_and_size(found, origin)


def _flags(file: Path, frames: int) -> Floats:
    flags = [flag for line in placed_fields(file) for flag in numbers(*line)]
    if len(flags) != frames:
        raise InputError(file, f"{len(flags)} flags for {frames} frames. Give one for each frame.")
    return np.array(flags)
