"""Each command and API call on a small input and a large one: seconds, CPU seconds, peak memory.

    python benchmarks/scaling.py DATA_FOLDER [--only PATTERN] [--keep FOLDER]

--only runs the rows whose first two cells match a regular expression. --keep holds the made-up
inputs for another run. Commands include start-up; Python and HTTP calls have the networks loaded.
Needs Linux and the test extra.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Nothing heavy is imported here, because a child's peak memory starts from its parent's.
HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from served import serving  # noqa: E402


def boxes(width, count=1, prefix=""):
    """The first is a walker in the street. The rest lie in a grid, on whatever is there."""
    grid = [(4 + 9 * (at % 10), 3 + 10 * (at // 10)) for at in range(count - 1)]
    shares = [(13, 23, 19, 37), *((x, y, x + 5, y + 9) for x, y in grid)]
    return [prefix + ",".join(f"{share * width / 100:.0f}" for share in box) for box in shares]


# What is compared, and the words for the small job and the large one. An input's name has an @.
PHOTO = "a thumbnail, 48 MP JPEG", "@thumbnail.jpg", "@48mp.jpg"
PNG = "a thumbnail, 48 MP PNG", "@thumbnail.png", "@48mp.png"
ARRAY = "a thumbnail, 48 MP array", *PHOTO[1:]
PEOPLE = "an empty street, a crowd", "@empty.jpg", "@crowd.jpg"
VIDEO = "240p, 4K", "@240p.mp4", "@4k.mp4"
BUSY = "720p: empty, a crowd", "@empty.mp4", "@crowd.mp4"
SAVED = VIDEO[0], *(f"@{name}.jsonl --tracks @{name}.tracks.jsonl" for name in ("240p", "4k"))
WALKER, FIFTY = (" ".join(["@240p.mp4", *boxes(426, count, "{box}")]) for count in (1, 50))
TARGET = VIDEO[0], WALKER, " ".join(["@4k.mp4", *boxes(3840, 1, "{box}")])
TARGETS = "1 target, 50", WALKER, FIFTY


def counted(words):
    return "1 photo, 10,000", *(words.replace("#", count) for count in ("1", "10000"))


COMMANDS = [
    ("--help", ("whodoes, events", "", "events")),
    ("verbs", ("default, hico-det", "", "--vocabulary hico-det")),
    ("detect", PHOTO),
    ("detect", PNG),
    ("detect", PEOPLE),
    ("detect --ask waving", PEOPLE),
    ("detect --draw out", PHOTO),
    ("detect --draw out --blur all", PHOTO),
    ("detect --boxes", counted("@photos-#.jsonl @photos-#.jsonl")),
    ("convert", counted("@results-#.jsonl out.csv")),
    ("evaluate", counted("@labels-#.jsonl @results-#.jsonl")),
    ("track", TARGET),
    ("track --draw out.mp4", TARGET),
    ("track", TARGETS),
    ("track --draw out.mp4", TARGETS),
    ("events", VIDEO),
    ("events", BUSY),
    ("report --draw out.mp4", SAVED),
    ("report --report out.html", SAVED),
    ("report --clips out --to 1", SAVED),
    ("report --draw out.mp4 --blur all --to 0.1", SAVED),
    ("events --draw out.mp4 --blur all --to 1", BUSY),
]
CALLS = [
    ("detector(array)", "detect", ARRAY),
    ("scene.draw()", "draw", PHOTO),
    ("read_frames, pixels", "read_frames", VIDEO),
    ("100 updates", "update", TARGET),
    ("100 updates", "update", ("held, lost", WALKER, f"{WALKER} lost")),
    ("100 updates", "update", ("the first, after 3,000", WALKER, f"{WALKER} late")),
    ("EventStream, 60 arrays", "stream", VIDEO),
]
REQUESTS = [
    ("detect", PHOTO),
    ("photos/ID/drawing", PEOPLE),
    ("videos/ID/events", VIDEO),
    ("videos/ID/track", TARGET),
    ("videos/ID/playback", (VIDEO[0], "@240p.mkv", "@4k.mkv")),
]


def run(*command):
    """In a folder of its own. Its seconds, CPU seconds and peak megabytes, and what it printed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.PIPE, stderr=messages, cwd=folder
        ) as process:
            printed = process.stdout.read()
            _, status, used = os.wait4(process.pid, 0)
        if status:
            messages.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed: {messages.read()}")
        seconds = time.perf_counter() - start
    return seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, printed


class Bench:
    def __init__(self, data, inputs):
        self.data, self.inputs = data.resolve(), inputs.resolve()

    def words(self, text, box=""):
        """With each input made, and named by its path."""
        words = text.format(box=box).split()
        paths = {word: self.inputs / word[1:] for word in words if word[0] == "@"}
        if not all(map(Path.exists, paths.values())):
            run(HERE / "extremes.py", self.data, *paths.values())
        return [paths.get(word, word) for word in words]

    def command(self, command, text):
        words = f"{text} {command}" if command == "--help" else f"{command} {text}"
        return run("-m", "whodoes", *self.words(words, "--box "))[:3]

    def call(self, name, text):
        _, _, megabytes, printed = run(HERE / "calls.py", name, *self.words(text))
        return *map(float, printed.split()), megabytes

    def request(self, route, text):
        """On a server of its own, which holds no memory from the row before."""
        path, *corners = self.words(text)
        with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as served:
            return self.answer(served, route, path, corners)

    @staticmethod
    def answer(served, route, path, corners):
        """From the upload to the answer, or to the end of the job."""
        client, process = served.client, Path(f"/proc/{served.process.pid}")

        def used():
            return sum(map(int, (process / "stat").read_text().split()[13:15])) / 100

        client.get("/api/health")
        start, before = time.perf_counter(), used()
        kind, _, action = route.partition("/ID/")
        answer = client.post(f"/api/{kind}", params={"name": path.name}, content=path.read_bytes())
        answer.raise_for_status()
        if action:
            address = f"/api/{kind}/{answer.json()['id']}/{action}"
            method = "GET" if kind == "photos" else "POST"
            answer = client.request(method, address, params={"box": corners}).raise_for_status()
        if kind == "videos":
            job = client.get(f"/api/jobs/{answer.json()['id']}?wait=600", timeout=610).json()
            if job["state"] != "done":
                sys.exit(f"{route} failed: {job}")
        peak = re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]
        return time.perf_counter() - start, used() - before, int(peak) / 1024

    def rows(self):
        for command, pair in COMMANDS:
            yield f"`{command}`", pair, self.command, command
        for title, name, pair in CALLS:
            yield f"Python: {title}", pair, self.call, name
        for route, pair in REQUESTS:
            yield f"HTTP: `{route}`", pair, self.request, route


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = options.keep or Path(scratch)
        inputs.mkdir(exist_ok=True)
        print("| Job | Small, large | s | CPU s | MB | s | CPU s | MB |\n" + "|---" * 8 + "|")
        for title, (compared, *sides), measure, job in Bench(options.data, inputs).rows():
            if re.search(options.only, f"{title} | {compared}"):
                costs = ("{:.2f} | {:.2f} | {:.0f}".format(*measure(job, one)) for one in sides)
                print(f"| {' | '.join([title, compared, *costs])} |", flush=True)


if __name__ == "__main__":
    main()
