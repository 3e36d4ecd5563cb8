"""How many cores are used, and how photos share them."""

import io
import os

import pytest
from loky.backend import context

from whodoes.runtime.network import MAX_WORKERS, Hardware, usable_cores

V2 = "/sys/fs/cgroup/cpu.max"
QUOTA, PERIOD = (f"/sys/fs/cgroup/cpu/cpu.cfs_{name}_us" for name in ("quota", "period"))


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({V2: "400000 100000\n"}, 4),
        ({V2: "50000 100000\n"}, 1),
        ({V2: "max 100000\n"}, 32),
        ({QUOTA: "250000\n", PERIOD: "100000\n"}, 3),
        ({QUOTA: "-1\n", PERIOD: "100000\n"}, 32),
    ],
)
def test_a_container_on_32_of_64_cores(files, cores, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(32)), raising=False)
        patch.setattr(os.path, "exists", files.__contains__)
        patch.setattr(context, "open", lambda name: io.StringIO(files[name]), raising=False)
        found = usable_cores(), Hardware().workers
    assert found == (cores, cores)


@pytest.mark.parametrize("cores", [1, 2, 12, 48, 49, 64, 192])
def test_workers_and_two_graphs_fill_the_cores_and_no_more(cores):
    hardware = Hardware(cores)
    helpers = hardware.shared_by(hardware.workers).cores - 1
    assert hardware.workers == min(cores, MAX_WORKERS)
    assert cores - 1 <= hardware.workers + 2 * helpers <= cores


def test_a_photo_that_is_alone_gets_every_core():
    assert Hardware(12).shared_by(1).cores == 12
