"""Reading Label Studio's JSON export: rectangles, relations, and choices for each rectangle."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from whodoes.datasets.documents import checked, placed_entries
from whodoes.datasets.lines import beside
from whodoes.datasets.photos.collection import Placed, placed_scene, tidy
from whodoes.datasets.photos.finding import PhotoFinder, is_file
from whodoes.datasets.photos.label_studio_tasks import ORIGINAL, UNLABELLED, task_results
from whodoes.datasets.scenes import Coordinate, Many, PhotoRecord, Side
from whodoes.errors import InputError
from whodoes.media.photo import SUFFIXES
from whodoes.vocabulary import OTHER, PERSON, is_person, object_index

log = logging.getLogger(__name__)


class _Value(BaseModel):
    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Coordinate | None = None
    height: Coordinate | None = None
    rotation: Coordinate = 0
    labels: Many[str] = Field(
        default=[], validation_alias=AliasChoices("rectanglelabels", "labels")
    )
    choices: Many[str] = []


class _Result(BaseModel):
    type: str
    id: str | int | None = None
    value: _Value = _Value()
    original_width: Side | None = None
    original_height: Side | None = None
    score: float | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: Literal["right", "left", "bi"] = "right"
    labels: Many[str] | None = None


class _Version(BaseModel):
    result: Many[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: Many[_Version] = Field(
        [], validation_alias=AliasChoices("annotations", "completions")
    )
    # An export of annotations may give only the ids of predictions.
    predictions: Many[_Version | int] = []

    def annotation(self) -> _Version | None:
        """The one marked as the truth, or else the last."""
        done = [one for one in self.annotations if not one.was_cancelled]
        return max(reversed(done), key=lambda one: one.ground_truth, default=None)

    def prediction(self) -> _Version | None:
        return next((one for one in self.predictions[::-1] if isinstance(one, _Version)), None)


def read_tasks(path: Path, document: object) -> Iterator[Placed]:
    """The annotations, or in a file that has none the predictions."""
    tasks, find = list(placed_entries(path, document, _Task, "task")), PhotoFinder(path)
    reviewed, skipped = any(task.annotations for _, task in tasks), 0
    for place, task in tasks:
        kept = task.data.get(ORIGINAL)
        original = checked(PhotoRecord, kept, place) if kept else None
        version = task.annotation() if reviewed else task.prediction()
        if version is not None:
            record = _record(place, version.result, original, reviewed)
        elif original and original.error is not None:
            record = {"error": original.error}
        else:
            skipped += 1
            continue
        own = original and beside(path, original.image)
        shown = _photo(place, path, task.data, find)
        yield placed_scene(
            place, own if own and (is_file(own) or not is_file(shown)) else shown, record
        )
    if skipped == len(tasks):
        raise InputError(path, "no task in it is annotated. Submit some, and export it again.")
    if skipped:
        log.warning("%s: tasks that were skipped or not annotated, left out: %d.", path, skipped)


def _record(
    place: str, results: Sequence[_Result], original: PhotoRecord | None, reviewed: bool
) -> dict[str, Any]:
    """The line that the task was made from, unless somebody has changed what it shows."""
    record = _shown(place, results, reviewed)
    if original is None or original.boxes is None:
        return _with_people_acting(place, record)
    line = original.model_dump(exclude_none=True)
    size = record.get("width") or 1, record.get("height") or 1
    written = checked(list[_Result], task_results(line, *size), place)
    if _shown(place, written, reviewed) != record:
        return line | _with_people_acting(place, record)
    for entry in (*line["boxes"], *line["interactions"]) if reviewed else ():
        entry.pop("score", None)
    return line


def _shown(place: str, results: Sequence[_Result], reviewed: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"boxes": [], "interactions": []}
    index: dict[object, int] = {}
    # With a separate Labels tag, the rectangle and its label are two results with one id.
    for one in results:
        if one.type in ("rectanglelabels", "labels") and one.value.labels:
            index[one.id] = len(record["boxes"])
            score = None if reviewed else one.score
            record["boxes"].append(
                {"label": one.value.labels[0], "box": _corners(place, one), "score": score}
            )
            record |= {"width": one.original_width, "height": one.original_height}
    for one in results:
        if one.type in ("rectangle", "rectanglelabels") and one.id not in index:
            raise InputError(place, f"rectangle {one.id} has no label. Give it one.")
        if one.type == "relation":
            record["interactions"] += _links(place, one, index, record["boxes"])
        for choice in one.value.choices if one.id is not None and one.id in index else ():
            if choice == UNLABELLED:
                record["boxes"][index[one.id]]["unlabelled"] = True
            else:
                record["interactions"].append({"person": index[one.id], "verb": choice})
    return record


def _corners(place: str, result: _Result) -> list[float]:
    """Around the rectangle, which turns about its first corner."""
    value, size = result.value, (result.original_width, result.original_height)
    percent = [[value.x, value.y], [value.width, value.height]]
    if None in (*size, *percent[0], *percent[1]):
        raise InputError(
            place,
            f"rectangle {result.id} lacks x, y, width, height, original_width or original_height. "
            "Export it again as JSON.",
        )
    start, extent = np.array(percent) * np.array(size) / 100
    cos, sin = np.cos(np.radians(value.rotation)), np.sin(np.radians(value.rotation))
    points = start + (extent * [[0, 0], [1, 0], [0, 1], [1, 1]]) @ [[cos, sin], [-sin, cos]]
    return tidy([*points.min(0).tolist(), *points.max(0).tolist()])


def _links(
    place: str, relation: _Result, index: dict[object, int], boxes: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    name = f"the relation from {relation.from_id} to {relation.to_id}"
    if relation.from_id not in index or relation.to_id not in index:
        raise InputError(place, f"{name} does not join two rectangles. Draw it again.")
    if not relation.labels:
        raise InputError(place, f"{name} has no verb. Choose one in the Relations panel.")
    forward = index[relation.from_id], index[relation.to_id]
    ways = {"right": [forward], "left": [forward[::-1]]}.get(relation.direction) or (
        [way for way in (forward, forward[::-1]) if is_person(boxes[way[0]]["label"])] or [forward]
    )
    return [
        {"person": person, "verb": verb, "object": None if thing == person else thing}
        for person, thing in dict.fromkeys(ways)
        for verb in relation.labels
    ]


def _with_people_acting(place: str, record: dict[str, Any]) -> dict[str, Any]:
    for link in record["interactions"]:
        label = record["boxes"][link["person"]]["label"]
        if object_index(label) not in (PERSON, OTHER):
            raise InputError(
                place, f"{link['verb']!r} is done by a {label}. Start it at the person."
            )
    return record


def _photo(place: str, path: Path, data: dict[str, Any], find: PhotoFinder) -> Path:
    """An address is never fetched: its last part names a file here."""
    texts = (one for one in data.values() if isinstance(one, str))
    photos = (one for one in texts if Path(one).suffix.lower() in SUFFIXES)
    if not isinstance(address := data.get("image") or next(photos, None), str):
        raise InputError(place, 'its "data" names no photo. Put the path under "image".')
    if local := re.search(r"/data/local-files/?\?d=(.+)", address):
        name = unquote(local[1]).replace("\\", "/")
        roots = path.parent, *path.absolute().parents
        options = [*(root / name for root in roots), find(Path(name).name)]
    elif re.match(r"\w+://|/data/upload/", address):
        name = unquote(address.partition("?")[0]).rpartition("/")[2]
        # Label Studio puts eight hexadecimal digits before the name of an upload.
        bare = re.sub(r"^[0-9a-f]{8}-", "", name) if "/upload/" in address else name
        options = [find(bare), find(name)]
    else:
        options = [find(address)]
    return next(filter(is_file, options), options[0])
