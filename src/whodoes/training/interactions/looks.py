"""What the frozen networks see in training photos, cached on disk so that a run can resume."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnx
import torch
from filelock import FileLock
from safetensors.numpy import load_file, save

from whodoes.boxes import Floats, mirrored
from whodoes.detect.features import BUILT_IN_BACKBONES, Eyes, FeatureMap
from whodoes.detect.other_finder import OtherFinder
from whodoes.detect.proposals import Proposals
from whodoes.media.photo import read_photo
from whodoes.pretrained.backbones import build_backbone
from whodoes.pretrained.sizes import BACKBONE_SIDE
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.runtime.store import cache_folder, fingerprint
from whodoes.training.export import filled_graph
from whodoes.training.interactions.augment import augmented
from whodoes.training.progress import with_progress

# Raise this when proposals or views are made differently.
CACHE_VERSION = 1

# A photo, the boxes to use for the detector's, and the seed of a change to both.
Request: TypeAlias = tuple[Path, Proposals | None, int | None]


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


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def backbone_graph(name: str | None) -> Path:
    """An ImageNet backbone's ONNX file, exported on its first use."""
    if name is None or name in BUILT_IN_BACKBONES:
        return Path()
    path = cache_folder() / "training" / f"backbone-{_digest(name.encode())}.onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            example = {"pictures": torch.zeros(1, BACKBONE_SIDE, BACKBONE_SIDE, 3).byte()}
            graph = filled_graph(build_backbone(name), example, ["cells"], {})
            onnx.save(graph, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
    return path


class Looker:
    """Without a backbone, a look holds the boxes alone. Files are named by all that is seen."""

    def __init__(
        self, backbone: str | None, pixels: int, hardware: Hardware, finder: OtherFinder | None
    ) -> None:
        one_core = replace(hardware, threads=1)
        self._eyes = Eyes(backbone, pixels, one_core, backbone_graph(backbone), finder)
        self._workers = hardware.cores
        graphs = fingerprint("detr") + fingerprint("siglip-image")
        other = finder and (finder.name, finder.objects.added)
        setting = backbone, pixels, hardware.on_gpu, graphs, other, CACHE_VERSION
        self._folder = cache_folder() / "training" / _digest(repr(setting).encode())
        self._folder.mkdir(parents=True, exist_ok=True)

    def fill(self, requests: Sequence[Request]) -> list[Path]:
        files = ordered_map(self.file, requests, self._workers)
        return list(with_progress(files, "Looking at photos", len(requests)))

    def file(self, request: Request) -> Path:
        path, given, change = request
        boxes = given and [array.tolist() for array in vars(given).values()]
        more = "" if given is None and change is None else repr((boxes, change))
        file = self._folder / _digest(path.read_bytes() + more.encode())
        if not file.exists():
            aside = file.with_suffix(f".{uuid.uuid4().hex}")
            aside.write_bytes(save(_packed(self.look(request))))
            aside.replace(file)
        return file

    def look(self, request: Request) -> Look | None:
        """None if nobody is there."""
        (path, found, change), cells = request, None
        photo = read_photo(path)
        if found is None:
            found, cells = self._eyes.finder()(photo, photo.frame)
        if not len(found.people):
            return None
        if change is not None:
            photo, boxes = augmented(photo, found.boxes, np.random.default_rng(change))
            found, cells = replace(found, boxes=boxes), None
        features = self._eyes.features(photo, photo.frame, found, cells)
        features = features or FeatureMap(np.zeros((1, 1, 1), np.float32), photo.frame)
        return Look(found, features, self._eyes.embed_boxes(features, found.boxes))


def _packed(look: Look | None) -> dict[str, np.ndarray]:
    if look is None:
        return {}
    arrays = vars(look.proposals) | {
        "cells": look.features.cells.astype(np.float16),
        "view": look.features.view,
        "embeddings": look.embeddings.astype(np.float16),
    }
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def read_look(file: Path) -> Look | None:
    if not (stored := load_file(file)):
        return None
    found = Proposals(stored["boxes"], stored["labels"], stored["scores"])
    return Look(found, FeatureMap(stored["cells"], stored["view"]), stored["embeddings"])
