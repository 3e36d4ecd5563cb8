"""The training loop. A run that is killed resumes to the result that it would have had."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast
from torch import Tensor, nn

from whodoes.errors import ModelError
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.training import checkpoint, curves
from whodoes.training.progress import with_progress
from whodoes.training.schedule import Precision, Schedule

log = logging.getLogger(__name__)

Item = TypeVar("Item")
CHECKPOINTS_FOLDER = ".whodoes-checkpoints"


class _Step(nn.Module):
    """Accelerate casts and synchronises around `forward`, so the loss is computed inside it."""

    def __init__(self, module: nn.Module, loss: Callable[[Any], Tensor]) -> None:
        super().__init__()
        self.trained, self._loss = module, loss

    def forward(self, batch: Any) -> Tensor:
        return self._loss(batch)


class Run:
    """One job, in each of its processes. `job` is all that decides the result."""

    def __init__(self, out: Path, job: object, hardware: Hardware, precision: Precision) -> None:
        if ":" in hardware.device:
            os.environ["ACCELERATE_TORCH_DEVICE"] = hardware.device
        half = hardware.on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        self._accelerator = Accelerator(
            cpu=not hardware.on_gpu,
            mixed_precision="bf16"
            if precision == "bf16" or (precision == "auto" and half)
            else "no",
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.rank, self.processes = self._accelerator.process_index, self._accelerator.num_processes
        share = max(hardware.cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)
        device = str(self._accelerator.device) if hardware.on_gpu else "cpu"
        self.hardware = Hardware(hardware.threads or share, device)
        torch.set_num_threads(self.hardware.cores)
        if self.rank:
            logging.getLogger("whodoes").setLevel(logging.WARNING)
        self._out, self._curves = out, dict[str, list[float]]()
        # Named after the job, so that a run never resumes from other settings or data.
        name = hashlib.sha256(repr(job).encode()).hexdigest()[:12]
        self._checkpoints = out / CHECKPOINTS_FOLDER / name

    def fit(
        self,
        stage: str,
        module: nn.Module,
        batches: Callable[[int, np.random.Generator], Sequence[Any]],
        loss: Callable[[Any], Tensor],
        schedule: Schedule,
        seed: int,
        load: Callable[[Any], Any] | None = None,
    ) -> None:
        """Train the parameters that require gradients.

        `batches` gives one epoch's, the same in each process, and the processes share them out.
        `load` turns each into what `loss` takes, on other threads.
        """
        accelerator, path = self._accelerator, self._checkpoints / f"{stage}.safetensors"
        trained = [weight for weight in module.parameters() if weight.requires_grad]
        optimiser = schedule.build(trained)
        losses = self._curves[stage] = checkpoint.restore(path, module, optimiser)
        if accelerator.gather(self._tensor(len(losses))).unique().numel() > 1:
            raise ModelError(f"{path}: not every process sees it. Put --out on a shared disk.")
        if losses:
            log.info("%s: going on after epoch %d", stage, len(losses))
        step, stepper = accelerator.prepare(_Step(module, loss).train(), optimiser)
        for epoch in range(len(losses), schedule.epochs):
            generator = np.random.default_rng([seed, epoch])
            torch.manual_seed(int(generator.integers(2**31)) + self.rank)
            own, total = self._share(batches(epoch, generator)), 0.0
            title = f"{stage}: epoch {epoch + 1} of {schedule.epochs}"
            ready = ordered_map(load, own, self.hardware.cores) if load else own
            for at, batch in enumerate(with_progress(ready, title, len(own))):
                for group in optimiser.param_groups:
                    group["lr"] = schedule.rate_at(
                        (epoch + (at + 0.5) / len(own)) / schedule.epochs
                    )
                stepper.zero_grad()
                value = step(batch)
                accelerator.backward(value)
                if not accelerator.clip_grad_norm_(trained, schedule.clip or torch.inf).isfinite():
                    raise ModelError(f"{title}: training diverged. Lower the learning rate.")
                stepper.step()
                total += value.item()
            # The checkpoint holds the first process's buffers, so all go on from those.
            broadcast(list(module.buffers()))
            losses.append(accelerator.gather(self._tensor(total / max(len(own), 1))).mean().item())
            if not self.rank:
                checkpoint.write(path, module, optimiser, losses)
                curves.write_table(self._out, self._curves)
            log.info("%s, loss %.4f", title, losses[-1])
        module.eval()
        accelerator.free_memory()

    def wait(self) -> None:
        """Until every process is here."""
        self._accelerator.wait_for_everyone()

    def finish(self, save: Callable[[], None]) -> None:
        """The first process saves the model. Its checkpoints are then of no use."""
        self.wait()
        self._accelerator.end_training()
        if not self.rank:
            save()
            curves.write_table(self._out, self._curves)
            curves.draw(self._out, self._curves)
            shutil.rmtree(self._checkpoints.parent)

    def _share(self, planned: Sequence[Item]) -> list[Item]:
        """Each process takes as many steps, so the first batches may come round again."""
        places = range(self.rank, len(planned) + -len(planned) % self.processes, self.processes)
        return [planned[at % len(planned)] for at in places]

    def _tensor(self, value: float) -> Tensor:
        return torch.tensor([float(value)], device=self._accelerator.device)
