"""Everyday people, whose answers a lesson should leave as they were.

Users mostly label photos in which their verbs happen. From those alone, everybody does them.
To rebuild the shipped rows, after the default model or the phrasebook:

python -m whodoes.training.lessons.background LABELS_THAT_NAME_PHOTOS
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from whodoes.datasets.labels import read_labels
from whodoes.detect.model import KIND, Taught
from whodoes.detect.pairing import Inputs
from whodoes.phrases.book import CUES, load_phrasebook
from whodoes.phrases.taught import lesson_inputs, pair_rows
from whodoes.runtime.folder import MODELS
from whodoes.runtime.network import Hardware
from whodoes.training.lessons.rows import BASE, chosen, joined, look_at, pupil
from whodoes.vocabulary import NULL, VERBS, Objects

FILE = MODELS / KIND / BASE / "background.safetensors"
PHOTOS, PAIRS_EACH = 500, 4


def background_for(taught: Taught) -> Inputs:
    """The lesson's inputs for the everyday pairs that it judges."""
    rows = {
        name: array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        for name, array in load_file(FILE).items()
    }
    # These photos show few of a user's objects, or none, so other things also stand in for them.
    kinds = taught.possible[:, ~np.isin(taught.verbs, VERBS)].sum(1) > 0
    kinds[NULL], kinds[NULL + 1 :] = False, True
    if kinds.any():
        things = chosen(rows, rows["labels"] != NULL)
        things["labels"] = np.resize(np.flatnonzero(kinds), len(things["labels"]))
        rows = joined([rows, things])
    inputs = lesson_inputs(rows, taught, load_phrasebook())
    return chosen(inputs, inputs["possible"].max(1))


def rebuild(labels: Path) -> None:
    """Each photo's most prominent person: alone, and with their likeliest objects."""
    scenes, parts = read_labels(labels).scenes, []
    detector = pupil(Objects(), Hardware())
    for seen in look_at(detector, [(one, None) for one in scenes[:PHOTOS]]):
        if len(seen.pairs):
            rows = pair_rows(seen, load_phrasebook())
            cues = dict(zip(CUES, rows["cues"].T, strict=True))
            lead = rows["people"][(cues["person's score"] + cues["person's size"]).argmax()]
            order = np.argsort(
                -np.where(rows["labels"] == NULL, np.inf, cues["link"]), kind="stable"
            )
            parts.append(chosen(rows, order[rows["people"][order] == lead][:PAIRS_EACH]))
    small = {
        name: array.astype(np.float16 if array.dtype.kind == "f" else np.int16)
        for name, array in joined(parts).items()
    }
    save_file(small, FILE, {"model": detector.model.name})


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]))
