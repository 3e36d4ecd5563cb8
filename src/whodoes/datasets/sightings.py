"""A tracker's saved results, lined up with the labelled tracks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from whodoes.boxes import Floats
from whodoes.datasets.scenes import Box, Index, Many, Name
from whodoes.datasets.tables import read_records, with_box
from whodoes.datasets.tracks import Track
from whodoes.errors import InputError


class _ResultRecord(BaseModel):
    """A sighting, or a whole track in the form of its label."""

    name: Name | None = None
    target: Index | None = None
    frame: Index | None = None
    box: Box | None = None
    first_frame: Index = 0
    boxes: Many[Box | None] | None = None
    error: str | None = None

    _with_box = model_validator(mode="before")(with_box)

    @model_validator(mode="after")
    def _check(self) -> Self:
        timed = self.frame is not None or self.boxes is not None
        if self.error is None and not (timed and (self.name or self.target is not None)):
            raise ValueError('a sighting needs "frame", "box", and "name" or "target"')
        return self


def read_predictions(path: Path, tracks: Sequence[Track]) -> tuple[list[Floats], set[str]]:
    """Boxes for each track's frames, NaN where there is none, and the names that match no track.

    A result without a name belongs to the track whose place in the labels is its `target`.
    """
    places: dict[str | int, int] = {track.name: at for at, track in enumerate(tracks)}
    if len({track.video for track in tracks}) == 1:
        places |= {at: at for at in range(len(tracks))}
    predicted, unknown = [np.full_like(track.boxes, np.nan) for track in tracks], set()
    for record in read_records(path, _ResultRecord, ("frame", "x1")):
        if record.error is not None:
            continue
        key = record.name or record.target or 0
        if key not in places:
            unknown.add(record.name or f"target {key}")
            continue
        track, rows = tracks[places[key]], predicted[places[key]]
        first = record.first_frame if record.frame is None else record.frame
        for frame, box in enumerate(record.boxes or [record.box], first):
            if box and 0 <= (row := frame - track.first_frame) < len(rows):
                if not np.isnan(rows[row, 0]):
                    raise InputError(path, f"{track.name} has frame {frame} twice. Keep one.")
                rows[row] = box
    return predicted, unknown
