"""A sighting's record, as rows and as lines of the table."""

from dataclasses import replace

from whodoes.media.video import Frame
from whodoes.outputs.results import Layout, Record, corner_columns
from whodoes.text import printable
from whodoes.track.target import Sighting

_WHICH: dict[str, type] = {"frame": int, "time": float, "target": int}
_WHERE: dict[str, type] = {**corner_columns(""), "score": float, "visible": bool}
_LINE = "{:>7} {:>9} {:>7}  {:<22} {}"


def sighting_record(frame: Frame, target: int, sighting: Sighting) -> Record:
    return {
        "frame": frame.index,
        "time": frame.time,
        "target": target,
        "box": list(sighting.box),
        "score": sighting.score,
        "visible": sighting.visible,
    }


def _rows(record: Record) -> list[Record]:
    row = dict(record)
    box = row.pop("box", None)
    return [row | corner_columns("", box) if box else row]


def _lines(record: Record) -> list[str]:
    if "error" in record:
        return ["failed"]
    corners = ",".join(f"{corner:.0f}" for corner in record["box"])
    note = f"{record['score']:.2f}{'' if record['visible'] else ' lost':5} {record.get('name', '')}"
    time = f"{record['time']:.3f}"
    return [
        _LINE.format(record["frame"], time, record["target"], corners, printable(note).rstrip())
    ]


_HEADING = _LINE.format("FRAME", "TIME", "TARGET", "BOX", "SCORE")
_ABOUT = dict.fromkeys(("name", "video", "error"), str)
SIGHTINGS = Layout(_WHICH | _WHERE | _ABOUT, _rows, _HEADING, _lines)
POSITIONS = replace(
    SIGHTINGS, columns={"video": str, **_WHICH, "label": str, **_WHERE, "sha256": str, "live": bool}
)
