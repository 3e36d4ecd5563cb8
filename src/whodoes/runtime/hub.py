"""The Hugging Face hub: the only place that the product downloads from."""

import logging
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from whodoes.errors import ModelError, missing_extra

log = logging.getLogger(__name__)

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read once, when the hub's client is imported.

# The hub's client tries again for minutes before it gives up. So the hub is first greeted, and
# has this many seconds to answer.
PATIENCE = 5.0
OUT_OF_SERVICE = (500, 502, 503, 504)
# In seconds. A slow mirror may be set up with years, and the hub's client overflows at 25 days.
LONGEST_WAIT = 24 * 3600

_CARRY_OURS = "whodoes download FOLDER"


@contextmanager
def hub_errors(repository: str, what: str, command: str | None = None) -> Iterator[None]:
    """`command` puts the same into FOLDER, on a machine that reaches the hub."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    try:
        yield
    except Exception as error:  # The hub's client lets its transport's own errors through.
        # Many of transformers' detectors are built on timm, or prepare photos with torchvision.
        if isinstance(error, ImportError) and re.search("(?i)timm|torchvision", str(error)):
            raise ModelError(missing_extra(repository, "timm")) from error
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        command = command or f"hf download {repository} --cache-dir FOLDER"
        raise ModelError(
            f"{repository}: could not get {what} ({reason or type(error).__name__}). Check the "
            f"connection and the free space. Or run `{command}` on a machine that is online, and "
            f"copy what is in FOLDER to {constants.HF_HUB_CACHE} here."
        ) from error


def check_reachable() -> None:
    """On a thread, since a name's lookup and each of its addresses would take their own time."""
    from huggingface_hub import constants, get_session

    answer = Future[int]()

    def greet() -> None:
        try:
            reply = get_session().head(constants.ENDPOINT, timeout=PATIENCE, follow_redirects=False)
            answer.set_result(reply.status_code)
        except Exception as error:
            answer.set_exception(error)

    Thread(target=greet, daemon=True).start()
    if not wait([answer], PATIENCE).done:
        raise TimeoutError(f"the hub gave no answer in {PATIENCE:g} s")
    if (status := answer.result()) in OUT_OF_SERVICE:
        raise ConnectionError(f"the hub answers with error {status}")


def is_here(model: str) -> bool:
    """Whether it is a folder, or a `transformers` model in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    return Path(model).is_dir() or all(
        isinstance(try_to_load_from_cache(model, name), str)
        for name in ("config.json", "preprocessor_config.json", "model.safetensors")
    )


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    megabytes: int

    def fetch(self, cache: Path | None = None) -> Path:
        """The file in the hub's cache, or in another, downloaded if it is not there yet."""
        from huggingface_hub import constants, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, self.name, cache, self.revision)
        if isinstance(cached, str):
            return Path(cached)
        # Workers that waited for a failed download must not each try it in turn.
        when, error = _failures.get((constants.ENDPOINT, self), (0, None))
        if error and time.monotonic() - when < PATIENCE:
            raise error
        try:
            return self._download(cache)
        except ModelError as failure:
            _failures[constants.ENDPOINT, self] = time.monotonic(), failure
            raise

    def _download(self, cache: Path | None) -> Path:
        from huggingface_hub import hf_hub_download

        log.info(
            "Downloading %s of %s (%d MB) from huggingface.co, once.",
            self.name,
            self.repository,
            self.megabytes,
        )
        with hub_errors(self.repository, self.name, _CARRY_OURS if self in PINNED else None):
            check_reachable()
            return Path(
                hf_hub_download(self.repository, self.name, revision=self.revision, cache_dir=cache)
            )


_failures: dict[tuple[str, HubFile], tuple[float, ModelError]] = {}

DETR = HubFile(
    "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "model.safetensors", 167
)
RESNET18 = HubFile(
    "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors", 47
)
_SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIGLIP = HubFile(*_SIGLIP, "model.safetensors", 1501)
SIGLIP_TOKENIZER = HubFile(*_SIGLIP, "tokenizer.json", 34)
# All that the shipped models need.
PINNED = DETR, SIGLIP, SIGLIP_TOKENIZER, RESNET18
