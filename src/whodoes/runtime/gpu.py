"""Passing arrays through the PyTorch module that a graph was exported from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from whodoes.boxes import Floats
from whodoes.errors import ModelError
from whodoes.runtime.batching import DeviceFull


@contextmanager
def device_errors(device: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise DeviceFull(
            f"{device}: the GPU is out of memory. Stop what else runs on it, or use the device cpu."
        ) from None
    except torch.AcceleratorError as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{device}: the GPU failed ({reason}). Check it with nvidia-smi, or use the device cpu."
        ) from None


class SourceModule:
    """With `half`, products and convolutions are in float16. Outputs are always float32."""

    def __init__(self, module: nn.Module, device: str, half: bool) -> None:
        with device_errors(device):
            self._module = module.eval().to(device)
        self._device, self._half = torch.device(device), half

    def __call__(self, **inputs: NDArray[Any]) -> list[Floats]:
        with device_errors(str(self._device)), torch.inference_mode(), self._device:
            tensors = {
                name: torch.tensor(np.ascontiguousarray(one)) for name, one in inputs.items()
            }
            outputs = self._forward(tensors, self._half)
            sound = torch.stack([one.isfinite().flatten(1).all(1) for one in outputs]).all(0)
            if not sound.all():
                # Float16 ends at 65,504. Only the rows that overflowed change precision.
                for output, exact in zip(outputs, self._forward(tensors, False), strict=True):
                    output[~sound] = exact[~sound]
            return [output.cpu().numpy() for output in outputs]

    def _forward(self, tensors: Mapping[str, Tensor], half: bool) -> list[Tensor]:
        with torch.autocast(self._device.type, torch.float16, enabled=half):
            outputs = self._module(**tensors)
        return [one.float() for one in ([outputs] if isinstance(outputs, Tensor) else outputs)]
