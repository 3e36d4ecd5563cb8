"""The loop and its settings."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from whodoes.runtime.network import Hardware
from whodoes.training.interactions.recipes import RECIPES
from whodoes.training.loop import Run
from whodoes.training.presets import PRESETS, choose_recipe
from whodoes.training.schedule import Schedule

# Fits a line. Each process writes its weights, and the batches that it was given.
SCRIPT = """
import os, sys, torch
from pathlib import Path
from safetensors.torch import save_file
from whodoes.runtime.network import Hardware
from whodoes.training.loop import Run
from whodoes.training.schedule import Schedule

def batches(epoch, generator):
    if epoch == int(sys.argv[2]):
        run.wait()
        os._exit(9)
    return torch.tensor(generator.normal(size=(5, 8, 3))).float()

def loss(batch):
    met.append(batch)
    guess = module(batch)
    assert guess.dtype == torch.bfloat16
    return (guess - batch.sum(1, keepdim=True)).square().mean()

out, met = Path(sys.argv[1]), []
run = Run(out, "job", Hardware(1), "bf16")
torch.manual_seed(0)
module = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Dropout(0.1), torch.nn.Linear(3, 1))
run.fit("line", module, batches, loss, Schedule(epochs=6, batch_size=8, rate=0.2), 0)
save_file(module.state_dict() | {"met": torch.stack(met[-3:])}, out / f"{run.rank}.weights")
run.finish(lambda: None)
"""


@pytest.mark.parametrize("optimiser", ["adamw", "sgd", "rmsprop"])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, optimiser):
    def train(out, killed_at=None):
        def batches(epoch, generator):
            if epoch == killed_at:
                raise KeyboardInterrupt
            return torch.tensor(generator.normal(size=(4, 8, 3))).float()

        torch.manual_seed(0)
        module = torch.nn.Sequential(torch.nn.Dropout(0.3), torch.nn.Linear(3, 1))
        schedule = Schedule(epochs=4, batch_size=8, rate=0.01, optimiser=optimiser)
        run = Run(out, "job", Hardware(), "auto")
        run.fit("line", module, batches, lambda batch: module(batch).square().mean(), schedule, 0)
        run.finish(lambda: None)
        assert sorted(path.name for path in out.iterdir()) == ["training.csv", "training.png"]
        return module.state_dict(), (out / "training.csv").read_text()

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", killed_at=2)
    (resumed, curve), (whole, same) = train(tmp_path / "broken"), train(tmp_path / "whole")
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    assert curve == same
    assert curve.count("line,") == 4


def two_processes(*words):
    """As a launcher starts them."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared = os.environ | meeting | {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    started = [
        subprocess.Popen([sys.executable, *words], env=shared | {"RANK": at, "LOCAL_RANK": at})
        for at in "01"
    ]
    return [process.wait(300) for process in started]


def test_two_processes_share_the_work_in_half_precision_and_resume(tmp_path):
    assert two_processes("-c", SCRIPT, tmp_path / "whole", "-1") == [0, 0]
    assert two_processes("-c", SCRIPT, tmp_path / "broken", "3") == [9, 9]
    assert two_processes("-c", SCRIPT, tmp_path / "broken", "-1") == [0, 0]
    first, second, resumed = (
        load_file(tmp_path / f"{name}.weights") for name in ("whole/0", "whole/1", "broken/0")
    )
    torch.testing.assert_close(resumed, first, rtol=0, atol=0)
    assert not torch.equal(first.pop("met"), second.pop("met"))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    losses = [row.split(",")[2] for row in (tmp_path / "whole/training.csv").read_text().split()]
    assert float(losses[-1]) < float(losses[1]) / 2


def test_the_papers_rate_is_raised_for_a_while():
    rates = [RECIPES["paper"].vision.rate_at(epoch / 100) for epoch in (0, 8, 9, 30, 31, 99)]
    assert rates == pytest.approx([1e-3, 1e-3, 1e-2, 1e-2, 1e-3, 1e-3])


@pytest.mark.parametrize(("kind", "preset"), [(k, name) for k in PRESETS for name in PRESETS[k]])
def test_shown_settings_read_back(whodoes_command, tmp_path, kind, preset):
    shown = whodoes_command("train", kind, "--preset", preset, "--seed", 7, "--show-settings").out
    (tmp_path / "a.toml").write_text(f"\ufeff{shown}", "utf-8", newline="\r\n")
    expected = PRESETS[kind][preset].model_copy(update={"seed": 7})
    assert choose_recipe(kind, None, tmp_path / "a.toml", {}) == (preset, expected)


def test_flags_overrule_the_file(whodoes_command, tmp_path):
    (tmp_path / "a.toml").write_text('preset = "paper"\nseed = 3\n[network]\nwidth = 64\n')
    flags = "--set", "network.width=32", "--set", "network.map_channels=[4, 4]", "--epochs", 2
    shown = whodoes_command(
        "train", "interactions", "--config", "a.toml", *flags, "--show-settings"
    )
    expected = (
        "seed = 3",
        "network.width = 32",
        "network.map_channels = [4, 4]",
        "vision.epochs = 2",
    )
    assert set(expected) <= set(shown.out.splitlines())


@pytest.mark.parametrize(
    ("text", "flags", "problem"),
    [
        (
            "[network]\nwidht = 4",
            (),
            "a.toml: unknown setting network.widht. Did you mean network.w",
        ),
        ("", ("--set", "tx_layers=1"), "Did you mean network.tx_layers?"),
        ("", ("--set", "seed"), "write KEY=VALUE"),
        ("vision.rate = 0", (), "vision.rate: Input should be greater than 0"),
        ("network.tx_heads = 3", (), "tx_heads must divide"),
        ("backbone = resnet50", (), "not TOML"),
        ("augment = true", (), "for the published design"),
    ],
)
def test_a_bad_setting_gets_one_line(whodoes_command, tmp_path, text, flags, problem):
    (tmp_path / "a.toml").write_text(f'preset = "default"\n{text}')
    outcome = whodoes_command(
        "train", "interactions", "l", "--out", "m", "--config", "a.toml", *flags
    )
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert problem in outcome.err
