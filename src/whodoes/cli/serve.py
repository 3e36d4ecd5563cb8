"""`whodoes serve`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whodoes.cli.options import Device, Threads, Words
from whodoes.errors import ModelError, UsageError, missing_extra


def serve(
    folder: Path | None = None,
    /,
    *,
    labels: Path | None = None,
    verb: Words | None = None,
    model: str = "default",
    detector: str | None = None,
    tracker: str = "default",
    port: int = 8765,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="WHODOES_TOKEN")] = None,
    threads: Threads = None,
    device: Device = "cpu",
) -> None:
    """Try, review and label in a browser, and answer an HTTP API.

    Parameters
    ----------
    folder
        A folder of photos to review.
    labels
        The .jsonl file that the review is saved to. By default, labels.jsonl in the folder.
    verb
        Review only this verb. Repeat it for more. By default, the model's and the labels' verbs.
    model
        default, fast, or a model's folder.
    detector
        A transformers object detector to use for DETR: a hub name or a folder.
    tracker
        default, or a tracker's folder.
    port
        0 takes any free port.
    host
        The address to listen on. Any but this machine's own needs a token.
    token
        What clients must show. One is made if it is needed.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ModelError(missing_extra("The web app", "serve"))
    if (labels or verb) and folder is None:
        raise UsageError("--labels and --verb need photos to review: whodoes serve FOLDER")
    from whodoes.runtime.network import Hardware
    from whodoes.server import listening
    from whodoes.server.services import Settings

    settings = Settings(
        folder=folder,
        labels=labels,
        verbs=tuple(verb or ()),
        model=model,
        detector=detector,
        tracker=tracker,
        hardware=Hardware(threads, device),
        token=token,
    )
    listening.serve(settings, host, port)
