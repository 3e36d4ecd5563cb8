"""Phrases to SigLIP 2's unit vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from whodoes.boxes import Floats
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime import hub
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware

TOKENS = 64
BATCH = 8


class TextEncoder:
    def __init__(self, hardware: Hardware) -> None:
        self._tower = Lazy(lambda: load_pretrained("siglip-text", hardware))
        self._tokenizer = Tokenizer.from_file(str(hub.SIGLIP_TOKENIZER.fetch()))
        self._tokenizer.enable_truncation(TOKENS)

    def fits(self, phrase: str) -> bool:
        return not self._encoded([phrase])[0].overflowing

    def is_word(self, word: str) -> bool:
        """Whether it is common enough to be one token."""
        return self._tokenizer.token_to_id(f"▁{word}") is not None

    def _encoded(self, phrases: Sequence[str]) -> list[Any]:
        """SigLIP 2 was trained on lower case. Bytes that were no text become question marks."""
        texts = [phrase.lower().encode(errors="replace").decode() for phrase in phrases]
        # One by one: a batch would start a thread on every core.
        return [self._tokenizer.encode(text) for text in texts]

    def __call__(self, phrases: Sequence[str]) -> Floats:
        """(phrases, 768)."""
        batches = (phrases[start : start + BATCH] for start in range(0, len(phrases), BATCH))
        return np.concatenate([self._tower()(tokens=self._embedded(one))[0] for one in batches])

    def _embedded(self, phrases: Sequence[str]) -> Floats:
        """(phrases, TOKENS, 768): 200 KB for each."""
        with safe_open(hub.SIGLIP.fetch(), "numpy") as stored:
            table = stored.get_slice("text_model.embeddings.token_embedding.weight")
            rows = [[table[at : at + 1][0] for at in one.ids] for one in self._encoded(phrases)]
        return np.array(rows)
