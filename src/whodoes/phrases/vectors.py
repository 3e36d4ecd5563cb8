"""Phrases' vectors, kept on disk so that the text tower loads only for a new one."""

import hashlib
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from whodoes.boxes import Floats
from whodoes.detect.features import WIDTH
from whodoes.phrases.wording import caption, too_long
from whodoes.runtime.network import Hardware
from whodoes.runtime.store import cache_folder, fingerprint


def phrase_vectors(phrases: Sequence[str], hardware: Hardware) -> Floats:
    """(phrases, WIDTH), each of length 1. Made on the CPU, so that any device may reuse them."""
    folder = cache_folder() / "phrases" / fingerprint("siglip-text")
    files = [
        folder / hashlib.sha256(ascii(caption(one)).encode()).hexdigest()[:32] for one in phrases
    ]
    vectors = np.array([_stored(file) for file in files]).reshape(-1, WIDTH)
    if new := [at for at, vector in enumerate(vectors) if not vector.any()]:
        from whodoes.pretrained.text import TextEncoder

        encoder = TextEncoder(Hardware(hardware.threads))
        for phrase in (phrases[at] for at in new):
            if not encoder.fits(caption(phrase)):
                raise too_long(phrase)
        vectors[new] = encoder([caption(phrases[at]) for at in new])
        # A cache that cannot be written only costs time.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for at in new:
                (aside := folder / uuid.uuid4().hex).write_bytes(vectors[at].tobytes())
                aside.replace(files[at])
    return vectors


def _stored(file: Path) -> Floats:
    with suppress(OSError, ValueError):
        return np.frombuffer(file.read_bytes(), np.float32).reshape(WIDTH)
    return np.zeros(WIDTH, np.float32)
