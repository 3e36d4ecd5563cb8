"""How cost follows the size of the job.

python benchmarks/scaling.py
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from photos import whodoes as command
from PIL import Image

import whodoes
from whodoes.drawing.pictures import matplotlib_file

PORTRAIT = matplotlib_file("sample_data/grace_hopper.jpg")
FACE = np.array([0.31, 0.17, 0.72, 0.57])
# One photo in this many gets a person, and so runs the networks.
PERSON_EVERY = 100


def update_milliseconds(tracker, size, count, frames, lost=False):
    frame = np.asarray(Image.open(PORTRAIT).resize(size))
    targets = [tracker.start(frame, FACE * np.tile(size, 2)) for _ in range(count)]
    shown, times = np.zeros_like(frame) if lost else frame, []
    for _ in range(frames):
        start = time.perf_counter()
        tracker.update(targets, shown)
        times.append(1000 * (time.perf_counter() - start) / count)
    return np.array(times)


def folder_cost(count):
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for number in range(count):
            Path(folder, f"{number}.jpg").write_bytes(PORTRAIT.read_bytes())
            boxes = [{"label": "person", "box": [10, 15, 510, 600]}] * (number % PERSON_EVERY == 0)
            lines.append(json.dumps({"image": f"{number}.jpg", "boxes": boxes}))
        Path(folder, "boxes.jsonl").write_text("\n".join(lines))
        return command("detect", folder, "--boxes", Path(folder, "boxes.jsonl"))


if __name__ == "__main__":
    for count in (1000, 10000):
        print("{} photos with --boxes: {:.0f} s, {:.0f} MB".format(count, *folder_cost(count)))
    tracker = whodoes.Tracker(threads=1)
    for size in ((854, 480), (3840, 2160)):
        held, lost = (
            update_milliseconds(tracker, size, 1, *job).mean() for job in ([300], [50, True])
        )
        print(f"{size}: {held:.1f} ms an update, {lost:.1f} ms while lost")
    times = update_milliseconds(tracker, (854, 480), 1, 3000)
    print(f"first 300 frames: {times[:300].mean():.1f} ms, last: {times[-300:].mean():.1f} ms")
    print(f"20 targets: {update_milliseconds(tracker, (854, 480), 20, 100).mean():.1f} ms each")
