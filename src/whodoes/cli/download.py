"""`whodoes download`."""

import logging
from pathlib import Path

from whodoes.errors import UsageError

log = logging.getLogger(__name__)


def download(folder: Path | None = None, /) -> None:
    """Download every pretrained network now, for work offline or on another machine.

    Parameters
    ----------
    folder
        A folder to carry to another machine. By default, this machine's Hugging Face cache.
    """
    from whodoes.runtime.hub import PINNED

    if folder and folder.is_file():
        raise UsageError(f"{folder}: it is a file. Name a folder.")
    for file in PINNED:
        file.fetch(folder)
    if folder:
        log.info(
            "Done. On the other machine, copy what is in %s to the Hugging Face cache "
            "(~/.cache/huggingface/hub), or set HF_HUB_CACHE to the folder.",
            folder,
        )
    else:
        log.info("Done: whodoes needs no network on this machine.")
