"""What the frozen networks see in training photos, cached on disk so that a run can resume."""

import hashlib
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track
from safetensors.numpy import load_file, save_file

from whodoes.boxes import Floats, mirrored
from whodoes.detect.features import Backbone, Eyes, FeatureMap
from whodoes.detect.proposals import Proposals
from whodoes.media.photo import Photo, read_photo
from whodoes.runtime.network import Hardware
from whodoes.runtime.store import cache_folder, fingerprint

# Raise this when proposals or views are made differently.
CACHE_VERSION = 1


@dataclass(frozen=True)
class Look:
    proposals: Proposals
    features: FeatureMap
    embeddings: Floats

    def in_mirror(self, width: float) -> "Look":
        """The cells change places and keep their values, which spares a second backbone pass."""
        found = replace(self.proposals, boxes=mirrored(self.proposals.boxes, width))
        view = mirrored(self.features.view[None], width)[0]
        return Look(found, FeatureMap(self.features.cells[:, ::-1], view), self.embeddings)


class LookCache:
    """A file for each photo, named by its content."""

    def __init__(self, backbone: Backbone, detector_pixels: int, hardware: Hardware) -> None:
        self._eyes = Eyes(backbone, detector_pixels, replace(hardware, threads=1))
        self._workers = hardware.cores
        graphs = fingerprint("detr") + fingerprint("siglip-image")
        name = f"{backbone}-{detector_pixels}-{hardware.device[:3]}-{graphs}-{CACHE_VERSION}"
        self._folder = cache_folder() / "training" / name

    def fill(self, photos: Sequence[Path]) -> list[Path]:
        self._folder.mkdir(parents=True, exist_ok=True)
        pool = ThreadPoolExecutor(self._workers)
        try:
            files = pool.map(self._file, photos)
            return list(
                track(files, "Looking at photos", len(photos), console=Console(stderr=True))
            )
        finally:
            pool.shutdown(cancel_futures=True)

    def _file(self, path: Path) -> Path:
        file = self._folder / hashlib.sha256(path.read_bytes()).hexdigest()[:24]
        if not file.exists():
            aside = file.with_suffix(f".{uuid.uuid4().hex}")
            save_file(self._arrays(read_photo(path)), aside)
            aside.replace(file)
        return file

    def _arrays(self, photo: Photo) -> dict[str, np.ndarray]:
        found, features = self._eyes.look(photo, photo.frame)
        if features is None:
            return {}
        arrays = vars(found) | {
            "cells": features.cells.astype(np.float16),
            "view": features.view,
            "embeddings": self._eyes.embed_boxes(features, found.boxes).astype(np.float16),
        }
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def read_look(file: Path) -> Look | None:
    """None if the detector found nobody."""
    if not (stored := load_file(file)):
        return None
    found = Proposals(stored["boxes"], stored["labels"], stored["scores"])
    return Look(found, FeatureMap(stored["cells"], stored["view"]), stored["embeddings"])
