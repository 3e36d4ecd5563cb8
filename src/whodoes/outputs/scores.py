"""A report of scores as tables for a terminal, and its classes as rows of a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from types import NoneType

from whodoes.outputs.results import Layout, Record, open_results
from whodoes.text import printable
from whodoes.vcoco import ACTION_OF, ROLE_OF

_MEANS = {
    "map": "pair mAP",
    "scenario_1": "role AP, scenario 1",
    "scenario_2": "role AP, scenario 2",
    "agent": "agent AP",
    "scenario_1_with_point": "role AP, scenario 1, with point",
    "scenario_2_with_point": "role AP, scenario 2, with point",
    "agent_with_point": "agent AP, with point",
    **{
        f"{setting}_{part}": f"{setting}, {part}".replace("_", "-")
        for setting in ("default", "known_object")
        for part in ("full", "rare", "non_rare")
    },
}


def class_rows(report: Record) -> list[Record]:
    """A row for each verb, role, class or track. Its first column is its name."""
    if "roles" not in report:
        key, noun = next(
            names
            for names in (("verbs", "verb"), ("classes", "class"), ("tracks", "track"))
            if names[0] in report
        )
        return [{noun: name} | row for name, row in report[key].items()]
    rows = []
    for verb, action in ACTION_OF.items():
        role = f"{action}-{ROLE_OF[verb]}" if verb in ROLE_OF else action
        if own := report["roles" if verb in ROLE_OF else "actions"].get(role):
            aps = {f"scenario_{n}": report[f"scenario_{n}_by_role"].get(role) for n in (1, 2)}
            counts = {key: value for key, value in own.items() if key != "ap"}
            rows.append({"role": role, **aps, "agent": report["agent_by_action"][action], **counts})
    return rows


def write_classes(report: Record, path: Path) -> None:
    rows = class_rows(report)
    kinds = {key: {type(row[key]) for row in rows} for key in rows[0]}
    columns: dict[str, type] = {
        key: next((kind for kind in (str, bool, int) if own - {NoneType} == {kind}), float)
        for key, own in kinds.items()
    }
    layout = Layout(columns, lambda row: [row], "", lambda _: ())
    with open_results(path, layout) as write:
        for row in rows:
            write(row)


def score_lines(report: Record) -> Iterator[str]:
    """The means come last, where a terminal leaves them in view."""
    rows = class_rows(report)
    if "tracks" in report:
        name, *measures = rows[0]
        for end, side in enumerate(("95% interval, from", "95% interval, to")):
            rows.append({name: side} | {key: report["intervals"][key][end] for key in measures})
        rows.append({name: "all tracks"} | {key: report[key] for key in measures})
        yield from _table(rows if report["videos"] > 1 else [*rows[:-3], rows[-1]], decimals=3)
        return
    yield from _table(rows, decimals=1)
    wrong, missed = report["failures"].values()
    yield ""
    yield from _table(
        [
            {"why": fault.replace("_", " "), "wrong": wrong[fault], "missed": missed[fault]}
            for fault in wrong
            if fault != "object_class" or "classes" in report
        ]
    )
    yield ""
    for key, title in _MEANS.items():
        if key in report["intervals"]:
            low, high = report["intervals"][key]
            width = max(len(_MEANS[one]) for one in report["intervals"])
            spread = f"  (95% interval {low:.1f} to {high:.1f})" * (report["photos"] > 1)
            yield f"{title:{width}} {report[key]:5.2f}{spread}"


def _table(rows: Sequence[Record], decimals: int = 0) -> Iterator[str]:
    def shown(value: object) -> str:
        if value is None or isinstance(value, bool):
            return "yes" if value else "-"
        return f"{value:.{decimals}f}" if isinstance(value, float) else printable(str(value))

    cells = [[key.upper() for key in rows[0]], *([*map(shown, row.values())] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *rest in cells:
        yield name.ljust(first) + "".join(map(str.rjust, rest, (width + 2 for width in widths)))
