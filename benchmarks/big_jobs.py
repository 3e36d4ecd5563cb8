"""Big jobs: memory against the number of files, kills and `--resume`, and the cost of Ray."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

import whodoes


def run(*words, seconds=None):
    """Seconds, CPU seconds and peak MB of the command's own process, killed after `seconds`."""
    command = [sys.executable, "-m", "whodoes", *map(str, words)]
    began, process, peak, cpu = (
        time.monotonic(),
        psutil.Popen(command, stderr=subprocess.DEVNULL),
        0,
        0,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
        if seconds and time.monotonic() - began > seconds:
            process.kill()
        time.sleep(0.05)
    assert process.returncode in (0, 1, -9), process.returncode
    return round(time.monotonic() - began, 1), round(cpu, 1), round(peak / 1e6)


def linked(photos, count, folder):
    folder.mkdir()
    for at, photo in enumerate(islice(cycle(photos), count)):
        (folder / f"{at}{photo.suffix}").symlink_to(photo.resolve())
    return folder


def files(_, count, work):
    """Empty files fail at once, which leaves listing, writing and the journal."""
    (work / "in").mkdir()
    for before, size in ((0, count // 10), (count // 10, count)):
        for at in range(before, size):
            (work / "in" / f"IMG_{at}.jpg").touch()
        print(size, "files:", run("detect", work / "in", "--out", work / f"{size}.jsonl"))


def photos(source, count, work):
    """Killed five times at random, and then left to finish."""
    found = list(whodoes.find_photos(source))
    folder, out = linked(found, count, work / "in"), work / "results.jsonl"
    words = "detect", folder, "--model", "fast", "--out", out, "--resume"
    for seconds in random.Random(0).sample(range(2, 30), 5):
        print("killed:", run(*words, seconds=seconds), flush=True)
    before = len(out.read_text().splitlines())
    print("the last", count - before, "photos:", run(*words))
    records = [json.loads(line) for line in out.read_text().splitlines()]
    assert [int(Path(one.pop("image")).stem) for one in records] == list(range(count))
    assert records[len(found) :] == records[: -len(found)]
    print(
        "each once, and each copy of a photo alike;", out.stat().st_size // count, "bytes a photo"
    )


def video(source, count, work):
    """Killed after every `count` seconds."""

    def words(name):
        outputs = "--out", work / f"{name}.jsonl", "--tracks", work / f"{name}-tracks.jsonl"
        return "events", source, *outputs, "--resume"

    print("unbroken:", run(*words("whole")))
    while (cost := run(*words("cut"), seconds=count))[0] >= count:
        print("killed:", cost, flush=True)
    for name in ("{}.jsonl", "{}-tracks.jsonl"):
        whole, cut = ((work / name.format(one)).read_bytes() for one in ("whole", "cut"))
        assert whole == cut
        print(name.format("cut"), "is the same:", len(whole), "bytes")


def ray(source, count, work):
    found = list(whodoes.find_photos(source))
    for size in (2, count):
        folder = linked(found, size, work / str(size))
        for name, more in (("one", ()), ("ray", ("--ray",))):
            print(size, name, run("detect", folder, "--out", work / f"{name}{size}.jsonl", *more))
        assert len({(work / f"{name}{size}.jsonl").read_bytes() for name in ("one", "ray")}) == 1


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (files, photos, video, ray)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("count", type=int)
    parser.add_argument("source", type=Path, nargs="?", help="a folder of photos, or a video")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        jobs[given.job](given.source, given.count, Path(work))
