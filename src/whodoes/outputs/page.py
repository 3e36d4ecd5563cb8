"""The report's page: its data, and the HTML around it."""

import json
import re
from collections.abc import Container, Iterable
from importlib.resources import files
from string import Template

from whodoes.drawing.pictures import COLOURS
from whodoes.event import Event, Position
from whodoes.outputs.results import Record

# A path gets a point when its box has moved this share of the frame, and at most this often.
TOLERANCE, SPACING = 0.002, 0.09
STYLES = ("base.css", "report.css")
SCRIPTS = ("format.js", "canvas.js", "player.js", "timeline.js", "totals.js", "report.js")
# The app imports these scripts as modules. A page on the disk may not, so it gets them joined.
_MODULE_SYNTAX = re.compile(r"^(import .*\n|export )", re.MULTILINE)


def row(video: int, event: Event, thumbnail: str | None) -> list[object]:
    """In the order of `FIELDS` in report.js."""
    clock = event.start_clock and event.start_clock.isoformat(timespec="seconds")
    who = event.person, event.verb, event.object, event.object_label
    return [video, *who, event.start, event.end, event.score, event.zone, clock, thumbnail]


def paths(positions: Iterable[Position], used: Container[int | None], side: int) -> list[Record]:
    """Each unbroken sight of a person, or of a `used` thing, as rows of time and corners."""
    runs = []
    following: dict[int, tuple[list[list[float]], Position]] = {}

    def point(one: Position) -> list[float]:
        return [round(one.time, 3), *map(round, one.box)]

    def end(points: list[list[float]], last: Position) -> None:
        if points[-1] != point(last):
            points.append(point(last))

    for one in positions:
        is_person = one.is_person
        if not (one.visible and (is_person or one.target in used)):
            if one.target in following:
                end(*following.pop(one.target))
            continue
        if one.target not in following:
            points = [point(one)]
            runs.append({"target": one.target, "person": is_person, "points": points})
        else:
            points, last = following[one.target]
            time, *box = points[-1]
            moved = max(abs(new - old) for new, old in zip(one.box, box, strict=True))
            if moved > max(1, TOLERANCE * side) and one.time - time >= SPACING:
                if one.time - time > 3 * SPACING:
                    end(points, last)
                points.append(point(one))
        following[one.target] = points, one
    for points, last in following.values():
        end(points, last)
    return runs


def paths_script(video: int, runs: list[Record]) -> str:
    """A page that is opened from the disk may load a script, but may not fetch data."""
    return f"receivePaths({video}, {_json(runs)});\n"


def html(data: Record) -> str:
    folder = files("whodoes") / "data" / "report"
    template, style, script = (
        "\n".join((folder / name).read_text("utf-8") for name in names)
        for names in (["report.html"], STYLES, SCRIPTS)
    )
    return filled(template, data, style=style, script=_MODULE_SYNTAX.sub("", script))


def filled(template: str, data: Record, **parts: str) -> str:
    """A page with the `data` that format.js reads."""
    return Template(template).substitute(parts, data=_json(data | {"colours": COLOURS}))


def _json(data: object) -> str:
    """With no "<", so that no name can end the script element that holds it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
