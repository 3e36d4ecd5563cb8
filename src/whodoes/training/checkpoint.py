"""A stage's weights, optimiser and losses after its last whole epoch."""

from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from whodoes.errors import ModelError


def _prefixed(prefix: str, tensors: Iterable[tuple[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor.contiguous() for name, tensor in tensors}


def write(
    path: Path, module: nn.Module, optimiser: torch.optim.Optimizer, losses: list[float]
) -> None:
    tensors = _prefixed("module", module.state_dict().items())
    tensors["run/losses"] = torch.tensor(losses, dtype=torch.float64)
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= _prefixed(str(index), moments.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".partial").write_bytes(save(tensors))
    path.with_suffix(".partial").replace(path)


def restore(path: Path, module: nn.Module, optimiser: torch.optim.Optimizer) -> list[float]:
    """The mean loss of each epoch that is done."""
    if not path.exists():
        return []
    try:
        stored = load_file(path)
    except SafetensorError:
        raise ModelError(f"{path}: it is damaged. Delete it to train this stage again.") from None
    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in stored.items():
        owner, _, key = name.partition("/")
        parts.setdefault(owner, {})[key] = tensor
    module.load_state_dict(parts.pop("module"))
    losses = parts.pop("run")["losses"].tolist()
    moments = {int(index): tensors for index, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return losses
