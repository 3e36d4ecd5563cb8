"""Saved results of photos, as arrays: a whole data set's can hold a million pairs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from whodoes.datasets.labels import WHOLE_FILE_SUFFIXES, read_labels
from whodoes.datasets.lines import beside, read_lines
from whodoes.datasets.scenes import PhotoRecord
from whodoes.metrics.tables import LinkTable


class Result(NamedTuple):
    """A side that is not given is 0."""

    image: Path
    size: tuple[int, int]
    links: LinkTable


def read_results(path: Path) -> Iterator[Result]:
    """Failed photos are passed over. JSON Lines are streamed, so they have no limit of size."""
    if path.is_dir() or path.suffix.lower() in WHOLE_FILE_SUFFIXES:
        labels = read_labels(path)
        for image, scene in zip(labels.photos, labels.scenes, strict=True):
            yield Result(image, (scene.width, scene.height), LinkTable.of_scene(scene))
        return
    for record in read_lines(path, PhotoRecord):
        if record.boxes is not None:
            size = record.width or 0, record.height or 0
            links = LinkTable.of(record.boxes, record.interactions)
            yield Result(beside(path, record.image), size, links)
