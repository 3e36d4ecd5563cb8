"""An event's record, as a row and as a line of the table."""

from dataclasses import replace

from whodoes.outputs.results import Layout, Record
from whodoes.text import printable, timecode

_COLUMNS: dict[str, type] = {
    "video": str,
    "person": int,
    "verb": str,
    "object": int,
    "object_label": str,
    **dict.fromkeys(("start", "end", "score", "peak"), float),
    **dict.fromkeys(("zone", "start_clock", "end_clock", "sha256", "model"), str),
}
_LINE = "{:>11} {:>11}  {:<7} {:<17} {:<22} {:<6} {}"


def _lines(record: Record) -> list[str]:
    video = printable(record["video"])
    if "error" in record:
        return [_LINE.format("", "", "", "failed", "", "", video)]
    thing = "-" if record["object"] is None else f"{record['object_label']} #{record['object']}"
    return [
        _LINE.format(
            *(timecode(record[key]) for key in ("start", "end")),
            f"#{record['person']}",
            printable(record["verb"]),
            printable(thing),
            f"{record['score']:.2f}",
            "  ".join(
                filter(None, [video, printable(record.get("zone", "")), record.get("start_clock")])
            ),
        )
    ]


_HEADING = _LINE.format("START", "END", "PERSON", "VERB", "OBJECT", "SCORE", "VIDEO")
_SOURCE_COLUMNS = {"fps": float, "live": bool, "error": str}
EVENTS = Layout(_COLUMNS | _SOURCE_COLUMNS, lambda record: [record], _HEADING, _lines)
_CUT_COLUMNS = {"clip_start": float, "clip_end": float, "frames": int, "masked": str}
CLIPS = replace(EVENTS, columns={"clip": str, **_COLUMNS, **_CUT_COLUMNS, "clip_sha256": str})
