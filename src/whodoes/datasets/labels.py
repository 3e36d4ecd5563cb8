"""Labels of photos, from a file or a data set's folder in any format that is known."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from whodoes.datasets.documents import read_json
from whodoes.datasets.lines import check_size
from whodoes.datasets.photos import coco, hico_det, label_studio, pair_table, ppdm, vcoco
from whodoes.datasets.photos.collection import Labels
from whodoes.datasets.photos.repeats import merge_repeats
from whodoes.datasets.scenes import placed_scenes
from whodoes.datasets.splits import choose_split, refuse_split
from whodoes.errors import InputError

__all__ = [
    "WHOLE_FILE_SUFFIXES",
    "Labels",
    "has_splits",
    "holds_labels",
    "labels_from_json",
    "read_labels",
]

WHOLE_FILE_SUFFIXES = (".json", ".csv", ".tsv", ".parquet", ".mat", ".pkl", ".pickle")
SUFFIXES = (".jsonl", *WHOLE_FILE_SUFFIXES)
TRAINING_SPLITS = ("trainval", "train")
TEST_SPLITS = ("test", "val")


def has_splits(path: Path) -> bool:
    """Whether it is a whole data set of photos."""
    return bool(_split_files(path)) if path.is_dir() else path.suffix.lower() == ".mat"


def holds_labels(path: Path) -> bool:
    """Whether it is a data set of photos, or by its name a labels file."""
    return has_splits(path) or (path.suffix.lower() in SUFFIXES and not path.is_dir())


def read_labels(path: Path, split: str | None = None, *, training: bool = False) -> Labels:
    """With no `split`, a data set gives its test split, or for `training` its training split.

    For `training`, HICO-DET's several boxes of one person or object also become one.
    """
    if path.is_dir() or has_splits(path):
        if not (files := _split_files(path)):
            raise InputError(
                path,
                "no V-COCO or HICO-DET labels there. Name a labels file; see docs/datasets.md.",
            )
        split = choose_split(path, split, files, TRAINING_SPLITS if training else TEST_SPLITS)
        path = files[split]
    else:
        refuse_split(path, split)
    labels = _read_file(path, split)
    if training and labels.protocol == "hico-det":
        return replace(labels, scenes=[merge_repeats(scene) for scene in labels.scenes])
    return labels


def _split_files(path: Path) -> dict[str, Path]:
    return vcoco.split_files(path) or hico_det.split_files(path)


def _read_file(path: Path, split: str | None) -> Labels:
    check_size(path)
    match path.suffix.lower():
        case ".mat":
            return hico_det.read_matlab(path, str(split))
        case ".json":
            return labels_from_json(path, read_json(path))
        case ".csv" | ".tsv" | ".parquet":
            return Labels.of(pair_table.read_pair_table(path))
        case ".pkl" | ".pickle":
            raise InputError(path, "a pickle can run code, so it is never read. Give JSON Lines.")
        case _:
            return Labels.of(placed_scenes(path))


def labels_from_json(path: Path, document: Any) -> Labels:
    if document == []:
        return Labels.of([])
    entries = document if isinstance(document, list) else [document]
    keys = set(entries[0]) if isinstance(entries[0], dict) else set()
    if "action_name" in keys:
        return vcoco.read_vcoco(path, document)
    if "filenames" in keys:
        return hico_det.read_instances(path, document)
    if "images" in keys:
        return coco.read_instances(path, document)
    if "data" in keys:
        return Labels.of(label_studio.read_tasks(path, entries))
    if "file_name" in keys:
        labels = ppdm.read_ppdm(path, entries)
        return hico_det.recognised(path, labels, lists_verbs="verbs" in keys)
    if {"image", "boxes"} <= keys:
        return Labels.of(placed_scenes(path))
    raise InputError(
        path,
        "not labels of V-COCO, HICO-DET, PPDM or Label Studio (its JSON export, not JSON-MIN). "
        "See docs/datasets.md.",
    )
