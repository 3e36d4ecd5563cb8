"""The training loop. A run that is killed resumes to the result that it would have had."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, PositiveInt
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from whodoes.errors import ModelError

log = logging.getLogger(__name__)

Batch = TypeVar("Batch")
WARM_UP = 0.05
CHECKPOINTS_FOLDER = ".whodoes-checkpoints"


class Schedule(BaseModel):
    """AdamW with a short warm-up and a cosine decay."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    epochs: PositiveInt
    batch_size: PositiveInt
    rate: float
    decay: float = 0.05
    clip: float = 1.0

    def rate_at(self, progress: float) -> float:
        return self.rate * min(1, progress / WARM_UP) * (1 + math.cos(math.pi * progress)) / 2


def checkpoint_folder(out: Path, job: object) -> Path:
    """Named after the job, so that a run never resumes from other settings or data."""
    return out / CHECKPOINTS_FOLDER / hashlib.sha256(repr(job).encode()).hexdigest()[:12]


def fit(
    module: nn.Module,
    batches: Callable[[int, np.random.Generator], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
) -> None:
    """Train the parameters that require gradients. `batches` gives one epoch's."""
    trained = [weight for weight in module.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in trained if weight.ndim > 1]},
        {"params": [weight for weight in trained if weight.ndim <= 1], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=schedule.decay, fused=True)
    done = _restore(module, optimiser, checkpoint) if checkpoint.exists() else 0
    module.train()
    for epoch in range(done, schedule.epochs):
        generator = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(generator.integers(2**31)))
        planned, total = batches(epoch, generator), 0.0
        for step, batch in enumerate(planned):
            for group in optimiser.param_groups:
                group["lr"] = schedule.rate_at(
                    (epoch + (step + 0.5) / len(planned)) / schedule.epochs
                )
            optimiser.zero_grad()
            value = loss(batch)
            torch.autograd.backward(value)
            if not nn.utils.clip_grad_norm_(trained, schedule.clip).isfinite():
                raise ModelError(f"{checkpoint}: training diverged. Lower the learning rate.")
            optimiser.step()
            total += value.item()
        _save(module, optimiser, epoch + 1, checkpoint)
        mean = total / max(len(planned), 1)
        log.info("%s: epoch %d of %d, loss %.4f", checkpoint.stem, epoch + 1, schedule.epochs, mean)
    module.eval()


def _prefixed(prefix: str, tensors: Iterable[tuple[str, Tensor]]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor.contiguous() for name, tensor in tensors}


def _save(module: nn.Module, optimiser: torch.optim.Optimizer, epochs: int, path: Path) -> None:
    tensors = _prefixed("module", module.state_dict().items()) | {
        "run/epochs": torch.tensor(epochs)
    }
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= _prefixed(str(index), moments.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file(tensors, path.with_suffix(".partial"))
    path.with_suffix(".partial").replace(path)


def _restore(module: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> int:
    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in load_file(path).items():
        owner, _, key = name.partition("/")
        parts.setdefault(owner, {})[key] = tensor
    module.load_state_dict(parts.pop("module"))
    epochs = int(parts.pop("run")["epochs"])
    moments = {int(index): tensors for index, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return epochs
