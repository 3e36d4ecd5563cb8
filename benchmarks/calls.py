"""One call of the Python API for scaling.py. Prints its seconds and its CPU seconds.

    python benchmarks/calls.py CALL FILE [WORD]...

Each function loads its input and the networks, and returns the call to time.
"""

import sys
import time
from itertools import islice

import numpy as np
from PIL import Image

import whodoes

UPDATES = 100


def detect(path):
    detector, pixels = whodoes.Detector(), np.asarray(Image.open(path))
    detector(np.asarray(Image.fromarray(pixels).resize((640, 480))))
    return lambda: detector(pixels)


def draw(path):
    return whodoes.Detector()(path).draw


def read_frames(path):
    return lambda: [frame.pixels.shape for frame in whodoes.read_frames(path)]


def update(path, *words):
    """`UPDATES` of them, on a video's first frame. "lost" shows black, and "late" 3,000 first."""
    tracker, frame = whodoes.Tracker(threads=1), next(whodoes.read_frames(path)).pixels
    targets = [tracker.start(frame, word.split(",")) for word in words if "," in word]
    shown = np.zeros_like(frame) if "lost" in words else frame
    for _ in range(3000 * ("late" in words)):
        tracker.update(targets, shown)
    return lambda: [tracker.update(targets, shown) for _ in range(UPDATES)]


def stream(path):
    """Two seconds of arrays, which are decoded as they are needed."""
    events = whodoes.EventStream()

    def watch(count):
        for frame in islice(whodoes.read_frames(path), count):
            events.update(frame.pixels, frame.time)
        events.close()

    watch(1)
    return lambda: watch(60)


if __name__ == "__main__":
    call = globals()[sys.argv[1]](*sys.argv[2:])
    start, used = time.perf_counter(), time.process_time()
    call()
    print(time.perf_counter() - start, time.process_time() - used)
