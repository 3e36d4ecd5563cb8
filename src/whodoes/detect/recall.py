"""`cache=`: what the networks saw in a picture, kept by its content and the model."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from whodoes import __version__
from whodoes.boxes import Floats
from whodoes.detect.model import InteractionModel
from whodoes.detect.pipeline import Candidates
from whodoes.detect.proposals import Proposals
from whodoes.media.photo import Photo
from whodoes.runtime.cache import ArrayCache
from whodoes.runtime.network import Hardware
from whodoes.runtime.store import fingerprint

# Raise this when proposals, views or embeddings are made differently.
VERSION = 2


class Recall:
    def __init__(
        self,
        folder: Path,
        gigabytes: float,
        model: InteractionModel,
        hardware: Hardware,
        detector: str | None,
    ) -> None:
        self._cache = ArrayCache(folder, gigabytes)
        graphs = [fingerprint(name) for name in ("detr", "siglip-image", "siglip-pooling")]
        weights, about = model.name.rpartition("@")[2], model.description.model_dump_json()
        use = hardware.on_gpu, detector, model.for_lessons, model.lexicon.objects.added
        self._setting = repr((__version__, VERSION, weights, about, graphs, use))

    def get(self, content: bytes, asking: bool) -> Candidates | None:
        if (stored := self._cache.get(self._key(content, asking))) is None:
            return None
        found = Proposals(stored["boxes"], stored["labels"], stored["box_scores"])
        width, height = stored["size"].tolist()
        rest = stored["pairs"], stored["scores"], stored.get("embeddings"), stored.get("traits")
        return Candidates(width, height, found, *rest)

    def put(self, content: bytes, asking: bool, seen: Candidates) -> None:
        found = seen.proposals
        arrays = {"boxes": found.boxes, "labels": found.labels, "box_scores": found.scores}
        arrays |= {
            "size": np.array([seen.width, seen.height]),
            "pairs": seen.pairs,
            "scores": seen.scores,
        }
        optional = {"embeddings": seen.embeddings, "traits": seen.traits}
        arrays |= {name: array for name, array in optional.items() if array is not None}
        self._cache.put(self._key(content, asking), arrays)

    def _key(self, content: bytes, asking: bool) -> str:
        return hashlib.sha256(f"{self._setting} {asking} ".encode() + content).hexdigest()


def content_of(
    path: Path | None,
    photo: Callable[[], Photo],
    given: Proposals | None,
    regions: Sequence[Floats],
) -> bytes:
    """A hash of everything that the networks are shown. A file needs no decoding for it."""
    digest = hashlib.sha256()
    try:
        if path is not None:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    except OSError:
        photo()  # It raises the error that users read.
        raise
    if path is None:
        seen = photo()
        digest.update(f"{seen.width} {seen.height} {seen.picture.size}".encode())
        digest.update(seen.picture.tobytes())
    boxes = None if given is None else [array.tolist() for array in vars(given).values()]
    digest.update(repr((boxes, [region.tolist() for region in regions])).encode())
    return digest.digest()
