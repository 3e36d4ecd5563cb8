"""Where networks run, and passing arrays through a graph on ONNX Runtime."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import loky
import numpy as np
from numpy.typing import NDArray

from whodoes.boxes import Floats
from whodoes.errors import ModelError, UsageError, missing_extra

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
import onnxruntime

# About 2% of a photo's work holds Python's lock, so more photos than this would queue for it.
MAX_WORKERS = 48
# A GPU takes up to this many photos at once, while as many again are being prepared.
GPU_BATCH = 16
# A photo spends most of its time waiting for the GPU, so a core can see to several.
GPU_WORKERS_PER_CORE = 4


class Network(Protocol):
    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]: ...


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def usable_cores() -> int:
    """Within the process's affinity and its container's CPU limit."""
    return int(loky.cpu_count())


@dataclass(frozen=True)
class Hardware:
    """Where networks run. `threads` of None means every core that this process may use."""

    threads: int | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise UsageError(f"threads must be 1 or more, not {self.threads}.")
        if self.device.partition(":")[0] not in ("cpu", "cuda"):
            raise UsageError(f"unknown device {self.device!r}: use cpu, cuda or cuda:N.")
        if self.on_gpu:
            try:
                import torch
            except ImportError:
                raise ModelError(missing_extra("A GPU", "train")) from None
            number = self.device.partition(":")[2] or "0"
            if number not in map(str, range(torch.cuda.device_count())):
                raise ModelError(f"PyTorch finds no GPU {self.device}: use the device cpu.")

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()

    @property
    def workers(self) -> int:
        """How many photos to have in flight."""
        if self.on_gpu:
            return min(GPU_WORKERS_PER_CORE * self.cores, 2 * GPU_BATCH)
        return min(self.cores, MAX_WORKERS)

    def shared_by(self, workers: int) -> "Hardware":
        """For graphs that so many threads call at once.

        A graph runs on its caller's thread and on `threads - 1` more, which all callers share.
        The cores that are left over go in halves to the two big graphs of a model.
        """
        if workers == 1 or self.on_gpu:
            return self
        return replace(self, threads=1 + max(0, self.cores - workers) // 2)


class Graph:
    """An ONNX graph on the CPU. `weights` fill a weightless one. Threads may share it."""

    def __init__(
        self, graph: Path | bytes, threads: int, weights: Mapping[str, Floats] | None = None
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Photos differ in shape, and a memory plan would be kept for each one.
        options.enable_mem_pattern = False
        # Several graphs take turns: an idle one must not hold the cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(np.asarray(weight, np.float32))
            for name, weight in (weights or {}).items()
        }
        if self._weights:
            options.add_external_initializers(list(self._weights), list(self._weights.values()))
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        return list(self._session.run(None, {name: inputs[name] for name in self._inputs}))
