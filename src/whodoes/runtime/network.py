"""Passing arrays through a network: on ONNX Runtime, or on a GPU through its source module."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from whodoes.boxes import Floats
from whodoes.errors import ModelError, UsageError, missing_extra

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
import onnxruntime

if TYPE_CHECKING:
    from torch import nn


class Network(Protocol):
    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]: ...


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


class SourceModule:
    """The PyTorch module that a graph was exported from, in full precision, on any device."""

    def __init__(
        self, module: "nn.Module", read: Callable[[str], Floats] | None, device: str
    ) -> None:
        import torch

        if read:
            module.load_state_dict({name: torch.tensor(read(name)) for name in module.state_dict()})
        self._module = module.eval().to(device)
        self._device = device

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        import torch

        with torch.inference_mode(), torch.device(self._device):
            outputs = self._module(**{name: torch.tensor(array) for name, array in inputs.items()})
        outputs = outputs if isinstance(outputs, tuple | list) else (outputs,)
        return [output.cpu().numpy() for output in outputs]
