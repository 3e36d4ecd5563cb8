"""A photo's record as CSV rows and as lines of the table."""

from collections.abc import Iterator

from whodoes.outputs.results import Layout, Record, corner_columns
from whodoes.text import printable

_COLUMNS = [
    *("image", "width", "height", "person", "verb", "object", "object_label", "score"),
    *("person_label", "person_score", *corner_columns("person_")),
    *("object_score", *corner_columns("object_"), "error"),
]
_LINE = "  {:<26} {:<17} {:<36} {}"


def _rows(record: Record) -> Iterator[Record]:
    photo = {key: record.get(key) for key in ("image", "width", "height", "error")}
    if not record.get("interactions"):
        yield photo
    for link in record.get("interactions", ()):
        row = photo | link
        for role in ("person", "object"):
            if link[role] is not None:
                found = record["boxes"][link[role]]
                row |= {f"{role}_label": found["label"], f"{role}_score": found.get("score")}
                row |= corner_columns(f"{role}_", found["box"])
        yield row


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
