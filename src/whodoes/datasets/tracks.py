"""Labelled tracks, from the product's own format or a data set's folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, model_validator

from whodoes.datasets.labels import WHOLE_FILE_SUFFIXES
from whodoes.datasets.lines import beside, check_size, read_lines
from whodoes.datasets.scenes import Box, FileName, Index, Many, Name
from whodoes.datasets.splits import refuse_split
from whodoes.datasets.tracking import kitti, kth, mot, sequences
from whodoes.datasets.tracking.track import Track
from whodoes.errors import InputError

__all__ = ["Track", "by_video", "holds_tracks", "is_data_set", "read_tracks", "usual_protocol"]

# A track holds a row for each frame that it spans, so a small file can ask for many.
MAX_TRACKED_FRAMES = 30 * 10**6

Protocol: TypeAlias = Literal["otb", "got-10k", "kitti", "kth"]


class _Layout(NamedTuple):
    fits: Callable[[Path], bool]
    read: Callable[[Path, str | None, bool], Iterator[Track]]
    protocol: Protocol


_LAYOUTS = (
    _Layout(kth.is_kth, kth.read_kth, "kth"),
    _Layout(sequences.is_got10k, sequences.read_sequences, "got-10k"),
    _Layout(sequences.is_sequences, sequences.read_sequences, "otb"),
    _Layout(kitti.is_kitti, kitti.read_kitti, "kitti"),
    _Layout(mot.is_mot, mot.read_mot, "otb"),
)


def _layout(path: Path) -> _Layout | None:
    return next((layout for layout in _LAYOUTS if layout.fits(path)), None)


def is_data_set(path: Path) -> bool:
    """Whether it is laid out as OTB, VOT, GOT-10k, LaSOT, KITTI, KTH or MOT."""
    return _layout(path) is not None


def usual_protocol(path: Path) -> Protocol:
    return layout.protocol if (layout := _layout(path)) else "otb"


def by_video(tracks: Sequence[Track]) -> dict[Path, dict[int, Track]]:
    """Each video's tracks, by their places in the list."""
    groups = defaultdict[Path, dict[int, Track]](dict)
    for at, track in enumerate(tracks):
        groups[track.video][at] = track
    return groups


class _AnyRecord(BaseModel):
    video: str | None = None


def holds_tracks(path: Path) -> bool:
    if path.is_dir() or path.suffix.lower() in (".txt", *WHOLE_FILE_SUFFIXES):
        return is_data_set(path)
    check_size(path)
    for record in read_lines(path, _AnyRecord):
        return record.video is not None
    raise InputError(path, "the file is empty. Give one record a line, as in docs/formats.md.")


class _TrackRecord(BaseModel):
    name: Name
    video: FileName
    first_frame: Index = 0
    boxes: Many[Box | None] = []
    error: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.error is None and not any(self.boxes):
            raise ValueError('"boxes" holds no box')
        return self


def read_tracks(path: Path, split: str | None = None, *, training: bool = False) -> list[Track]:
    """Each track from its first box on.

    With no `split`, a data set gives its test split, or for `training` its training split.
    """
    if layout := _layout(path):
        if not (tracks := _bounded(path, layout.read(path, split, training))):
            raise InputError(path, "no track is labelled in it. Check its files, and --split.")
    elif path.is_dir():
        raise InputError(path, "no tracking data set is there. See docs/datasets.md.")
    else:
        refuse_split(path, split)
        if not (tracks := _bounded(path, _read_own(path))):
            raise InputError(path, "it holds no tracks. Give one a line, as in docs/formats.md.")
    name, count = Counter(track.name for track in tracks).most_common(1)[0]
    if count > 1:
        raise InputError(path, f"{count} tracks are named {name}. Give each its own name.")
    return tracks


def _bounded(path: Path, tracks: Iterator[Track]) -> list[Track]:
    kept, frames = [], 0
    for track in tracks:
        if (frames := frames + len(track.boxes)) > MAX_TRACKED_FRAMES:
            raise InputError(
                path,
                f"its tracks are over the limit of {MAX_TRACKED_FRAMES // 10**6} million frames "
                "in all. Split it, or check its frame numbers.",
            )
        kept.append(track)
    return kept


def _read_own(path: Path) -> Iterator[Track]:
    """A line that holds only an error is passed over."""
    check_size(path)
    for record in read_lines(path, _TrackRecord):
        if any(record.boxes):
            start = next(at for at, box in enumerate(record.boxes) if box)
            boxes = np.array([box or (np.nan,) * 4 for box in record.boxes[start:]])
            yield Track(record.name, beside(path, record.video), record.first_frame + start, boxes)
