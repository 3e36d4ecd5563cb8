"""`whodoes convert`: labels or results of photos, from one format into another."""

import json
import logging
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

from whodoes.datasets.labels import Labels
from whodoes.datasets.matching import match_photos
from whodoes.datasets.photos import label_studio_tasks, ppdm
from whodoes.datasets.photos.vcoco_detections import detections
from whodoes.errors import InputError
from whodoes.media.photo import read_photo
from whodoes.outputs.files import whole
from whodoes.outputs.results import Layout, Record, open_results, relative
from whodoes.outputs.scenes import SCENES, WHOLE_SCENES

log = logging.getLogger(__name__)

Format: TypeAlias = Literal["jsonl", "csv", "parquet", "ppdm", "label-studio", "vcoco"]


def write_labels(labels: Labels, source: Path, out: Path, to: Format) -> None:
    if not (photos := [record.image for record in labels.records() if record.image]):
        raise InputError(source, "it names no photo. Give a file of labels or results.")
    match_photos([], photos, source)
    out.parent.mkdir(parents=True, exist_ok=True)
    _WRITERS[to](labels, out)


def _write_lines(labels: Labels, out: Path, layout: Layout) -> None:
    with whole(out) as draft, open_results(draft, layout) as write:
        for record in labels.records():
            write(record.to_record())


def _lines(labels: Labels, out: Path) -> list[Record]:
    folder = out.parent.resolve()
    lines = (record.to_record() for record in labels.records())
    return [line | {"image": relative(line["image"], folder)} for line in lines]


def _write_json(entries: list[Record], out: Path) -> None:
    """An entry a line, so that the file can be read and compared."""
    with whole(out) as draft:
        draft.write_text("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n", "utf-8")


def _write_ppdm(labels: Labels, out: Path) -> None:
    _write_json(list(ppdm.ppdm_entries(_lines(labels, out), out)), out)


def _write_label_studio(labels: Labels, out: Path) -> None:
    lines, folder = _lines(labels, out), out.parent.resolve()
    photos = [Path(os.path.normpath(folder / line["image"])) for line in lines]
    # Label Studio serves everything under its root, and nothing outside it.
    root = Path(os.path.commonpath([photo.parent for photo in photos]))
    root = folder if root.is_relative_to(folder) else root
    entries = (
        one for line in lines for key in ("boxes", "interactions") for one in line.get(key, ())
    )
    scored = any("score" in entry for entry in entries)
    tasks = [
        label_studio_tasks.task(
            line, photo.relative_to(root).as_posix(), _size(line, photo), scored
        )
        for line, photo in zip(lines, photos, strict=True)
    ]
    _write_json(tasks, out)
    out.with_suffix(".xml").write_text(label_studio_tasks.interface(lines), "utf-8")
    log.info(
        "In Label Studio, use %s as the labeling interface, and serve local files from %s",
        out.with_suffix(".xml"),
        root,
    )


def _size(line: Record, photo: Path) -> tuple[int, int]:
    if ("width" in line and "height" in line) or not line.get("boxes"):
        return line.get("width", 0), line.get("height", 0)
    try:
        opened = read_photo(photo, working_side=1)
    except InputError as error:
        raise InputError(
            photo, f"Label Studio needs its size, which the labels lack: {error.problem}"
        ) from None
    return opened.width, opened.height


def _write_vcoco(labels: Labels, out: Path) -> None:
    found = detections(labels)
    with whole(out) as draft, draft.open("wb") as file:
        # Python 2, which the script was written for, reads no later protocol.
        pickle.dump(found, file, protocol=2)


_WRITERS: dict[Format, Callable[[Labels, Path], None]] = {
    "jsonl": lambda labels, out: _write_lines(labels, out, SCENES),
    "csv": lambda labels, out: _write_lines(labels, out, WHOLE_SCENES),
    "parquet": lambda labels, out: _write_lines(labels, out, WHOLE_SCENES),
    "ppdm": _write_ppdm,
    "label-studio": _write_label_studio,
    "vcoco": _write_vcoco,
}
