"""KITTI's tracking labels, split and cut into clips as HART's authors did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile
from pathlib import Path

from whodoes.datasets.splits import choose_split
from whodoes.datasets.tracking.track import (
    Track,
    add_box,
    folders_with,
    frame_index,
    from_frames,
    numbers,
    placed_fields,
)
from whodoes.errors import InputError

LABELS = "label_02/[0-9]*.txt"
SPLITS = ("train", "test", "all")
TRAINING_SHARE = 0.8
CLIP_FRAMES = 60
CLIP_STEP = 30
# Both are graded from 0, and 2 is heavy.
MAX_TRUNCATION = MAX_OCCLUSION = 1

# For each object's id, its box in each frame.
_Objects = dict[str, dict[int, list[float]]]


def _label_files(root: Path) -> list[Path]:
    if root.is_file():
        return [root] if root.match(LABELS) else []
    folders = [root.parent] if root.name == "label_02" else folders_with(root, LABELS, 2)
    return [file for folder in folders for file in sorted(folder.glob(LABELS))]


def is_kitti(root: Path) -> bool:
    return bool(_label_files(root))


def read_kitti(root: Path, split: str | None, training: bool) -> Iterator[Track]:
    """`all` is every object whole. The other splits leave out heavy occlusion and truncation."""
    split = choose_split(root, split, SPLITS, ["train" if training else "test"])
    for file in _label_files(root):
        objects, video = _read_objects(file, clear_only=split != "all"), _video(root, file)
        if split == "all":
            for name, boxes in objects.items():
                yield from from_frames(f"{file.stem}-{name}", video, boxes)
            continue
        for name, frames in _pieces(objects, split):
            if len(frames) > 1:
                boxes = {frame: objects[name][frame] for frame in frames}
                yield from from_frames(f"{file.stem}-{name}@{frames[0]}", video, boxes)


def _video(root: Path, file: Path) -> Path:
    """The archives of labels and of pictures may have been unpacked side by side."""
    near = file.parent.parent / "image_02" / file.stem
    return near if near.is_dir() else next(root.glob(f"*/training/image_02/{file.stem}"), near)


def _read_objects(file: Path, clear_only: bool) -> _Objects:
    objects: _Objects = defaultdict(dict)
    for place, fields in placed_fields(file):
        if len(fields) not in (17, 18):
            raise InputError(
                place, f"{len(fields)} columns. Give the 17 of KITTI's tracking labels."
            )
        frame, truncation, occlusion, _, *box = numbers(place, [fields[0], *fields[3:10]])
        clear = truncation <= MAX_TRUNCATION and occlusion <= MAX_OCCLUSION
        if fields[2].lower() != "dontcare" and (clear or not clear_only):
            add_box(place, objects[fields[1]], frame_index(place, frame, first=0), box)
    return objects


def _pieces(objects: _Objects, split: str) -> Iterator[tuple[str, list[int]]]:
    """Each stretch of frames that have an object is cut in two: for training, then for tests."""
    for stretch in _runs({frame for boxes in objects.values() for frame in boxes}):
        cut = int(TRAINING_SHARE * len(stretch) + 0.5)
        cut += len(stretch) - cut == 1
        if split == "train":
            for name, boxes in objects.items():
                yield from ((name, run) for run in _runs(boxes.keys() & stretch[:cut]))
            continue
        rest = stretch[cut:]
        for start in range(0, max(len(rest) - CLIP_FRAMES, 0) + 1, CLIP_STEP):
            for name, boxes in objects.items():
                yield name, list(takewhile(boxes.__contains__, rest[start : start + CLIP_FRAMES]))


def _runs(frames: Iterable[int]) -> Iterator[list[int]]:
    for _, run in groupby(enumerate(sorted(frames)), lambda pair: pair[1] - pair[0]):
        yield [frame for _, frame in run]
