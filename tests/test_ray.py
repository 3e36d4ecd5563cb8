"""On a real local Ray."""

import socket

import psutil
import pytest
from jobs import FAST, contents, start, wait_for_lines, write_photos, write_walks

from whodoes.cli.big_jobs import with_ray_address


def workers(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            found += [child] * child.cmdline()[0].startswith("ray::MapWorker")
        except (psutil.Error, IndexError):
            continue
    return found


def test_photos_equal_one_process_though_workers_are_killed(whodoes_command, actor, tmp_path):
    write_photos(tmp_path / "in", actor, 16)

    def words(folder):
        return "detect", "in", *FAST, "--out", f"{folder}/r.jsonl", "--draw", f"{folder}/drawn"

    assert whodoes_command(*words("one")).status == 1
    process = start([*words("ray"), "--ray"], tmp_path)
    wait_for_lines(process, tmp_path / "ray/r.jsonl", 2)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    sockets = [one for member in family for one in member.net_connections()]
    killed = [worker.kill() for worker in workers(process)]
    assert killed and (tmp_path / "ray/r.jsonl").read_text().count("\n") < 16
    printed, error = process.communicate()
    assert (process.returncode, printed) == (1, "") and "Ray: A worker died" in error
    assert contents(tmp_path / "ray") == contents(tmp_path / "one")
    hosts = {
        end.ip.removeprefix("::ffff:") for one in sockets for end in (one.laddr, one.raddr) if end
    }
    assert "127.0.0.1" in hosts and hosts <= {"127.0.0.1", "::1"}


def test_videos_equal_one_process(whodoes_command, write_video, actor, tmp_path):
    write_walks(write_video, tmp_path, actor)

    def words(folder):
        files = "--out", f"{folder}/e.parquet", "--tracks", f"{folder}/t.jsonl"
        return "in", *FAST, *files, "--to", 4.5

    assert whodoes_command("events", *words("one")).status == 1
    process = start(["events", "--ray", *words("ray")], tmp_path)
    error = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in error
    assert contents(tmp_path / "ray") == contents(tmp_path / "one")


def test_an_address_is_optional():
    assert with_ray_address(["--ray", "."]) == ["--ray=local", "."]
    assert with_ray_address(["a", "--ray"]) == ["a", "--ray=local"]
    for address in ("auto", "head:6379", "10.0.0.1:6379", "ray://head:10001"):
        assert with_ray_address(["--ray", address]) == ["--ray", address]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--ray", "ray://127.0.0.1:10001"], "--ray auto"),
        (["--ray", "head-node"], "HOST:PORT"),
        (["--ray", "auto", "--cache", "cache"], "one machine"),
        (["--ray", "--device", "cuda:1"], "Ray chooses"),
    ],
)
def test_wrong_usage(whodoes_command, portrait_path, words, problem):
    outcome = whodoes_command("detect", portrait_path, *words)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1) and problem in outcome.err


def test_a_cluster_that_is_down_is_one_line(portrait_path, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        process = start(["detect", portrait_path, "--ray", address], tmp_path)
        error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (3, 1) and "cannot reach" in error
