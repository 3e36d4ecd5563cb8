"""Calls that threads make at the same time, run as one batch."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodoes.boxes import Floats
from whodoes.errors import ModelError
from whodoes.runtime.network import Network


class DeviceFull(ModelError):
    """A smaller batch may still fit."""


@dataclass(eq=False)
class _Call:
    inputs: Mapping[str, NDArray[Any]]
    outputs: Future[list[Floats]] = field(default_factory=Future)

    @property
    def kind(self) -> object:
        return {name: (array.shape[1:], array.dtype) for name, array in self.inputs.items()}

    @property
    def rows(self) -> int:
        return len(next(iter(self.inputs.values())))


class Batched:
    """Joins up to `most` calls along the first axis of their inputs.

    No call waits for company: a batch is what came while the one before it ran. Only inputs of
    one shape are joined, since padding would make a result depend on the others in its batch.
    """

    def __init__(self, network: Network, most: int) -> None:
        self._network, self._most = network, most
        self._waiting: list[_Call] = []
        self._lock = threading.Lock()
        # Always the same thread, because PyTorch keeps a GPU's plans and workspace for each.
        self._runner = ThreadPoolExecutor(1, "batch")

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        call = _Call(inputs)
        with self._lock:
            self._waiting.append(call)
        self._runner.submit(self._drain)
        # Copies, so that a result that is kept does not hold its whole batch.
        return [output.copy() for output in call.outputs.result()]

    def _drain(self) -> None:
        while batch := self._next_batch():
            try:
                results = self._run(batch)
            except Exception as error:  # Raised again on each caller's thread.
                if isinstance(error, DeviceFull) and len(batch) > 1:
                    with self._lock:
                        self._waiting[:0], self._most = batch, len(batch) // 2
                else:
                    for call in batch:
                        call.outputs.set_exception(error)
            else:
                for call, outputs in zip(batch, results, strict=True):
                    call.outputs.set_result(outputs)

    def _next_batch(self) -> list[_Call]:
        """The oldest call leads, so that a rare shape gets its turn."""
        with self._lock:
            waiting = self._waiting
            batch = [call for call in waiting if call.kind == waiting[0].kind][: self._most]
            self._waiting = [call for call in waiting if call not in batch]
            return batch

    def _run(self, batch: list[_Call]) -> list[list[Floats]]:
        joined = {
            name: np.concatenate([call.inputs[name] for call in batch]) for name in batch[0].inputs
        }
        ends = np.cumsum([call.rows for call in batch])[:-1]
        parts = [np.split(output, ends) for output in self._network(**joined)]
        return [list(own) for own in zip(*parts, strict=True)]
