"""`--ray`: the same workers on Ray Data, with their results in order."""

import gzip
import io
import logging
import math
import os
import pickle
import re
import secrets
import socket
import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

from whodoes.errors import UsageError, WhodoesError, missing_extra
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware, usable_cores

log = logging.getLogger(__name__)

Task = TypeVar("Task")
Piece = TypeVar("Piece")

LOCAL = "local"
# A task that ends its worker this often would end every one.
RETRIES = 5
CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Cluster:
    """Each worker gets `threads` cores, and a GPU for the device cuda. All must see the `paths`."""

    address: str
    threads: int
    device: str
    paths: Collection[Path]

    def __post_init__(self) -> None:
        if not find_spec("ray"):
            raise UsageError(missing_extra("--ray", "ray"))
        if self.address.startswith("ray://"):
            raise UsageError(
                f"--ray {self.address}: Ray Data takes no client address. "
                "Run whodoes on one of the cluster's machines, with --ray auto."
            )
        if not re.fullmatch(r"local|auto|[^/]+:\d{1,5}", self.address):
            raise UsageError(
                f"--ray {self.address}: it is no input, nor auto or HOST:PORT. Check it."
            )
        if self.device not in ("cpu", "cuda"):
            raise UsageError(f"--device {self.device}: Ray chooses the GPUs. Give cpu or cuda.")

    def run(
        self,
        plan: Callable[[Hardware], Callable[[Task], Iterable[Piece]]],
        tasks: Iterable[Task],
        count: int,
    ) -> Generator[Piece, None, None]:
        """`plan` makes a worker, once in each process. A task counts only when it is finished."""
        if not count:
            return
        with self._connected() as ray:
            try:
                for row in self._data_set(ray, plan, tasks, count).iter_rows():
                    yield from _pieces(row["pieces"])
            except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
                reason = str(error).strip().splitlines()[-1][:200]
                raise WhodoesError(
                    f"Ray gave up ({reason}). See its logs, and go on with --resume."
                ) from error

    def _data_set(self, ray: Any, plan: object, tasks: Iterable[object], count: int) -> Any:
        import pyarrow

        gpus, have = int(self.device == "cuda"), ray.cluster_resources()
        fit = min(have.get("CPU", 0) // self.threads, have.get("GPU", 0) if gpus else math.inf)
        if self.address == LOCAL and not fit:
            raise UsageError(
                f"--ray: a worker needs {self.threads} cores{' and a GPU' * gpus}, which this "
                "machine lacks. Change --threads or --device."
            )
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        # A long video gives nothing for hours.
        context.execution_no_progress_timeout_s = -1
        # A block each: splitting larger ones would need a core, and the workers hold them all.
        blocks = [ray.put(pyarrow.table({"task": [_packed([task])]})) for task in tasks]
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            initial_size=int(max(1, min(fit, count))),
            max_size=count,
            max_tasks_in_flight_per_actor=1,
        )
        with warnings.catch_warnings(action="ignore"):
            return ray.data.from_arrow_refs(blocks).map(
                _Worker,
                fn_constructor_args=(self, plan, Path.cwd()),
                compute=pool,
                num_cpus=self.threads,
                num_gpus=gpus,
                max_task_retries=RETRIES,
            )

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        local = self.address == LOCAL
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ.update(RAY_BACKEND_LOG_LEVEL="fatal", RAY_DISABLE_FAILURE_SIGNAL_HANDLER="1")
        if local:
            # Read on import: loopback alone, and no other user's commands.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
        import ray
        import ray.data
        from ray._private.node import Node

        for name in ("ray", "ray.data"):
            logging.getLogger(name).handlers = [logging.NullHandler()]
        own: dict[str, Any] = (
            {"num_cpus": usable_cores(), "include_dashboard": False} if local else {}
        )
        try:
            if self.address not in (LOCAL, "auto"):
                # Ray itself keeps trying for many minutes.
                host, _, port = self.address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
            # Even without a dashboard or statistics, that server asks the cloud's metadata service.
            with mock.patch.object(Node, "start_api_server"):
                ray.init(self.address, log_to_driver=False, configure_logging=False, **own)
        except (OSError, OverflowError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            reason = _first_sentence(error)
            raise WhodoesError(
                f"--ray {self.address}: cannot reach or start Ray ({reason}). "
                "Check it with ray status."
            ) from error
        # Ray tells of a lost worker on stdout, where the results may be going.
        with mock.patch("ray._private.worker.print_worker_logs", _tell):
            try:
                yield ray
            finally:
                ray.shutdown()


def _tell(message: dict[str, Any], *_: object) -> None:
    for line in message["lines"]:
        log.warning("Ray: %s", _first_sentence(line))


def _first_sentence(message: object) -> str:
    return str(message).strip().partition("\n")[0].partition(". ")[0]


class _Worker:
    def __init__(self, cluster: Cluster, plan: Callable[[Hardware], Any], folder: Path) -> None:
        with suppress(OSError):
            os.chdir(folder)
        self._cluster = cluster
        self._worker = Lazy(lambda: plan(Hardware(cluster.threads, cluster.device)))

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"pieces": _packed(self._results(row["task"]))}

    def _results(self, packed: bytes) -> Iterator[object]:
        try:
            self._check_paths()
            yield from self._worker()(next(_pieces(packed)))
        except (WhodoesError, OSError) as error:
            yield error

    def _check_paths(self) -> None:
        """A machine that lacks them would fail every input at once, and so be given most."""
        for path in self._cluster.paths:
            if not path.exists():
                raise WhodoesError(
                    f"{path}: the worker on {socket.gethostname()} cannot see it. "
                    "Mount it at the same path on every machine."
                )


def _packed(pieces: Iterable[object]) -> bytes:
    """Pickled like all that passes through Ray, and never stored."""
    with gzip.open(packed := io.BytesIO(), "wb", compresslevel=1) as file:
        for piece in pieces:
            pickle.dump(piece, file)
    return packed.getvalue()


def _pieces(packed: bytes) -> Iterator[Any]:
    with gzip.open(io.BytesIO(packed)) as file:
        while file.peek(1):
            if isinstance(piece := pickle.load(file), Exception):
                raise piece
            yield piece
