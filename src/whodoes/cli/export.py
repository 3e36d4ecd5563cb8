"""`whodoes export`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from whodoes.cli.options import Overwrite
from whodoes.cli.train import require_training
from whodoes.errors import UsageError

log = logging.getLogger(__name__)


def export(
    kind: Literal["interactions", "tracker"] | None = None,
    /,
    *,
    out: Annotated[Path, Parameter(help="A folder for the files.")],
    model: str = "default",
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX files that run without whodoes, and check them against PyTorch.

    Parameters
    ----------
    kind
        Which shipped model is meant. By default, interactions; a folder says so itself.
    model
        default, fast, or a model's folder.
    """
    require_training("Exporting")
    from whodoes.runtime.folder import DESCRIPTION_FILE, ModelFolder, kind_of
    from whodoes.training.standalone import export_model

    if out.is_file() or (out / DESCRIPTION_FILE).exists():
        raise UsageError(f"{out}: it is a file or a model. Name a new folder.")
    if not overwrite and out.is_dir() and any(out.iterdir()):
        raise UsageError(f"{out}: it is not empty. Add --overwrite to write into it.")
    export_model(ModelFolder(model, kind or kind_of(model) or "interactions"), out)
    log.info("Done: %s says how to run the files.", out / "README.md")
