"""The cache of pretrained graphs, each filled and quantised on its first use."""

import hashlib
import logging
import os
import shutil
from pathlib import Path

import platformdirs
from safetensors.numpy import load_file

from whodoes.errors import ModelError
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.runtime.network import Graph

log = logging.getLogger(__name__)

DATA = Path(__file__).parent.parent / "data"
GRAPHS = DATA / "graphs"
GRAPH_FILE = "graph.onnx"


def cache_folder() -> Path:
    return Path(os.environ.get("WHODOES_CACHE") or platformdirs.user_cache_dir("whodoes"))


def cached_graph(name: str, threads: int) -> Graph:
    """One of `CHECKPOINTS`, for the CPU."""
    folder = cache_folder() / "graphs" / f"{name}-{fingerprint(name)}"
    try:
        if not folder.exists():
            _prepare(name, folder)
    except OSError as error:
        raise ModelError(
            f"{folder.parent}: cannot write the model cache ({error.strerror}). "
            "Free some space, or set WHODOES_CACHE to another folder."
        ) from error
    try:
        return Graph(folder / GRAPH_FILE, threads)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{folder}: this cached model is damaged. Delete the folder.") from error


def fingerprint(name: str) -> str:
    """Changes whenever the cached graph would."""
    digest = hashlib.sha256(CHECKPOINTS[name].file.revision.encode())
    for path in (*sorted(GRAPHS.glob(f"{name}.*")), Path(__file__).with_name("quantise.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _prepare(name: str, folder: Path) -> None:
    """Build aside and rename, under a lock: the folder is either whole or absent."""
    import onnx
    from filelock import FileLock

    from whodoes.runtime.quantise import fill

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        checkpoint = CHECKPOINTS[name]
        checkpoint.file.fetch()
        log.info("Preparing %s for the CPU, once, in %s.", name, folder.parent)
        model = onnx.load(GRAPHS / f"{name}.onnx", load_external_data=False)
        ranges = GRAPHS / f"{name}.ranges.safetensors"
        fill(model, checkpoint.tensor, load_file(ranges) if ranges.exists() else {})
        aside = folder.with_suffix(".partial")
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        onnx.save(
            model, aside / GRAPH_FILE, save_as_external_data=True, location=f"{aside.stem}.weights"
        )
        for path in aside.iterdir():
            with path.open("ab") as written:
                os.fsync(written.fileno())
        aside.rename(folder)
