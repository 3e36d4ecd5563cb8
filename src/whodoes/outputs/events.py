"""An event's record, as a CSV row and as a line of the table."""

from dataclasses import replace

from whodoes.outputs.results import Layout, Record
from whodoes.text import printable, timecode

_COLUMNS = [
    *("video", "person", "verb", "object", "object_label", "start", "end", "score", "peak"),
    *("zone", "start_clock", "end_clock", "sha256", "model"),
]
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
EVENTS = Layout([*_COLUMNS, "fps", "live", "error"], lambda record: [record], _HEADING, _lines)
_CLIP_COLUMNS = ["clip", *_COLUMNS, "clip_start", "clip_end", "frames", "masked", "clip_sha256"]
CLIPS = replace(EVENTS, columns=_CLIP_COLUMNS)
