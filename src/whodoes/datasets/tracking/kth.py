"""KTH's action videos, with the boxes of Lin, Jiang and Davis: a line for each clip."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from pathlib import Path

import numpy as np

from whodoes.datasets.splits import choose_split
from whodoes.datasets.tracking.track import (
    Track,
    frame_index,
    from_first_box,
    numbers,
    placed_fields,
)
from whodoes.errors import InputError

LABELS = "KTHBoundingBoxInfo.txt"
ACTIONS = ("boxing", "handclapping", "handwaving", "jogging", "running", "walking")
# In the others the person stands still.
MOVING = ACTIONS[3:]
EVERYBODY = range(1, 26)
# The data set's own division of its people.
SPLITS: dict[str, Collection[int]] = {
    "train": range(11, 19),
    "val": (1, 4, 19, 20, 21, 23, 24, 25),
    "test": (2, 3, 5, 6, 7, 8, 9, 10, 22),
    "all": EVERYBODY,
}


def _label_file(root: Path) -> Path:
    return root if root.name == LABELS else root / LABELS


def is_kth(root: Path) -> bool:
    return _label_file(root).is_file()


def read_kth(root: Path, split: str | None, training: bool) -> Iterator[Track]:
    """The split `person07` leaves that one out: for `training`, it is everybody else."""
    if left_out := re.fullmatch(r"person(\d\d?)", split or ""):
        people: Collection[int] = [
            one for one in EVERYBODY if (one == int(left_out[1])) != training
        ]
    else:
        people = SPLITS[choose_split(root, split, SPLITS, ["train" if training else "test"])]
    file = _label_file(root)
    # Words head the file.
    for place, fields in dropwhile(lambda line: not line[1][0].isdigit(), placed_fields(file)):
        # A clip of a video that is lost has no boxes.
        if len(fields) == 6 or fields[0].startswith("#"):
            continue
        row = numbers(place, fields)
        headed = len(row) >= 6 and all(map(float.is_integer, row[:6]))
        if not headed or row[2] not in range(1, 7) or len(row) != 6 + 4 * (row[5] - row[4] + 1):
            raise InputError(
                place,
                "give person, scenario, action (1 to 6), clip, first frame, last frame, "
                "and for each frame top, left, bottom, right.",
            )
        person, scenario, action, clip, first, _, *corners = row
        doing = ACTIONS[int(action) - 1]
        if person in people and (doing in MOVING or split == "all"):
            name = f"person{person:02.0f}_{doing}_d{scenario:.0f}"
            boxes = np.reshape(corners, (-1, 4))[:, [1, 0, 3, 2]] - [1, 1, 0, 0]
            video, start = _video(file.parent, doing, name), frame_index(place, first, first=1)
            yield from from_first_box(f"{name}-{clip:.0f}", video, start, boxes)


def _video(root: Path, action: str, name: str) -> Path:
    options = [
        root / folder / f"{name}{ending}"
        for folder in (action, "", "videos", f"videos/{action}", "frames")
        for ending in ("_uncomp.avi", "_uncomp", "")
    ]
    return next(filter(Path.exists, options), options[0])
