"""A photo's record as rows and as lines of the table."""

import json
from collections.abc import Iterator
from dataclasses import replace

from whodoes.outputs.results import Layout, Record, corner_columns
from whodoes.text import printable
from whodoes.vocabulary import is_person

_COLUMNS: dict[str, type] = {
    "image": str,
    "width": int,
    "height": int,
    "person": int,
    "verb": str,
    "object": int,
    "object_label": str,
    "score": float,
    "person_label": str,
    "person_score": float,
    **corner_columns("person_"),
    "object_score": float,
    **corner_columns("object_"),
    "error": str,
}
_LABEL_COLUMNS = {"person_unlabelled": bool, "object_unlabelled": bool, "verbs": str}
_LINE = "  {:<26} {:<17} {:<36} {}"


def _rows(record: Record) -> Iterator[Record]:
    photo = {key: record.get(key) for key in ("image", "width", "height", "error")}
    if not record.get("interactions"):
        yield photo
    for link in record.get("interactions", ()):
        yield (
            photo
            | link
            | _box(record, "person", link["person"])
            | _box(record, "object", link["object"])
        )


def _box(record: Record, role: str, index: int | None) -> Record:
    if index is None:
        return {}
    found = record["boxes"][index]
    about = {f"{role}_{key}": found.get(key) for key in ("label", "score", "unlabelled")}
    return {role: index} | about | corner_columns(f"{role}_", found["box"])


def _all_rows(record: Record) -> list[Record]:
    """Also a row for each box that takes part in nothing, and the verbs that were checked."""
    rows, links = list(_rows(record)), record.get("interactions", ())
    busy = {link[role] for link in links for role in ("person", "object")}
    photo = {key: record.get(key) for key in ("image", "width", "height")}
    idle = [
        photo | _box(record, "person" if is_person(found["label"]) else "object", index)
        for index, found in enumerate(record.get("boxes", ()))
        if index not in busy
    ]
    rows = idle if idle and not links else rows + idle
    if "verbs" in record:
        rows[0]["verbs"] = json.dumps(record["verbs"], ensure_ascii=False)
    return rows


def _lines(record: Record) -> Iterator[str]:
    def named(index: int | None, label: bool) -> str:
        if index is None:
            return "-"
        found = record["boxes"][index]
        corners = ",".join(f"{corner:.0f}" for corner in found["box"])
        return f"{printable(found['label']) if label else f'#{index}'} at {corners}"

    yield printable(record["image"])
    if not record.get("interactions"):
        yield "  failed" if "error" in record else "  no interactions"
    last = None
    for link in sorted(record.get("interactions", ()), key=lambda link: link["person"]):
        person = "" if link["person"] == last else named(link["person"], label=False)
        thing = named(link["object"], label=True)
        yield _LINE.format(person, printable(link["verb"]), thing, f"{link['score']:.2f}")
        last = link["person"]


SCENES = Layout(_COLUMNS, _rows, _LINE.format("PERSON", "VERB", "OBJECT", "SCORE"), _lines)
WHOLE_SCENES = replace(SCENES, columns=_COLUMNS | _LABEL_COLUMNS, rows=_all_rows)
