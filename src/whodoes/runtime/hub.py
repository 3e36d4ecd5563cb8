"""The Hugging Face hub: the only place that the product downloads from."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from whodoes.errors import ModelError

log = logging.getLogger(__name__)

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read once, when the hub's client is imported.


@contextmanager
def hub_errors(repository: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client lets its transport's own errors through.
        reason = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise ModelError(
            f"{repository}: could not get {what} ({reason}). Check the name, the connection and "
            "the free disk space, or copy the whodoes and Hugging Face cache folders from a "
            "machine where whodoes has run."
        ) from error


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    megabytes: int

    def fetch(self) -> Path:
        """The file in the hub's cache, downloaded if it is not there yet."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        log.info(
            "Downloading %s of %s (%d MB) from huggingface.co, once.",
            self.name,
            self.repository,
            self.megabytes,
        )
        with hub_errors(self.repository, self.name):
            return Path(hf_hub_download(self.repository, self.name, revision=self.revision))


DETR = HubFile(
    "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "model.safetensors", 167
)
RESNET18 = HubFile(
    "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors", 47
)
_SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIGLIP = HubFile(*_SIGLIP, "model.safetensors", 1501)
SIGLIP_TOKENIZER = HubFile(*_SIGLIP, "tokenizer.json", 34)
