"""Pinned files from the Hugging Face hub: the only downloads in the product."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from whodoes.errors import ModelError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    megabytes: int

    def fetch(self) -> Path:
        """The file in the hub's cache, downloaded if it is not there yet."""
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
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
        try:
            return Path(hf_hub_download(self.repository, self.name, revision=self.revision))
        except Exception as error:  # The hub's client lets its transport's own errors through.
            reason = str(error).partition("\n")[0].partition(". ")[0]
            raise ModelError(
                f"{self.repository}: could not download {self.name} ({reason}). Check the "
                "connection and the free disk space, or copy the whodoes and Hugging Face cache "
                "folders from a machine where whodoes has run."
            ) from error


DETR = HubFile(
    "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "model.safetensors", 167
)
RESNET18 = HubFile(
    "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors", 47
)
_SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIGLIP = HubFile(*_SIGLIP, "model.safetensors", 1501)
SIGLIP_TOKENIZER = HubFile(*_SIGLIP, "tokenizer.json", 34)
