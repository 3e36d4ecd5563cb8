"""Boxes that are given for photos: another detector's, or the ground truth."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from whodoes.datasets.documents import read_json
from whodoes.datasets.labels import has_splits, labels_from_json, read_labels
from whodoes.datasets.matching import match_photos
from whodoes.datasets.photos import coco
from whodoes.datasets.photos.repeats import merge_repeats
from whodoes.scene import Scene


def read_boxes(
    file: Path,
    photos: Sequence[Path],
    split: str | None = None,
    *,
    ids: Sequence[int | None] | None = None,
    training: bool = False,
) -> list[Scene | None]:
    """Each photo's boxes, or None if the file does not know the photo.

    `split` and `training` apply if `file` is a data set. A list of COCO results names photos by
    their `ids`, such as `Labels.ids`, or else by their file names or the numbers that end them.
    """
    if file.suffix.lower() == ".json":
        document = read_json(file)
        if coco.is_results(document):
            return list(coco.read_results(file, document, photos, ids))
        labels = labels_from_json(file, document)
    else:
        labels = read_labels(file, split if has_splits(file) else None, training=training)
    found = {
        at: labels.scenes[place] for at, place in match_photos(photos, labels.photos, file).items()
    }
    if labels.protocol == "hico-det":
        found = {at: merge_repeats(scene) for at, scene in found.items()}
    return [
        replace(found[at], interactions=()) if at in found else None for at in range(len(photos))
    ]
