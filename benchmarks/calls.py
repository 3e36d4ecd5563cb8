"""One call of the Python API for scaling.py. Prints its seconds and its CPU seconds.

    python benchmarks/calls.py CALL FILE [WORD]...

Each function loads its input and the networks, and returns the call to time.
"""

import sys
import time
from itertools import cycle, islice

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
    """`UPDATES` of them, to and fro in eight frames. "lost" shows black; "late" follows 3,000."""
    tracker = whodoes.Tracker(threads=1)
    frames = [frame.pixels for frame in islice(whodoes.read_frames(path), 8)]
    targets = [tracker.start(frames[0], word.split(",")) for word in words if "," in word]
    shown = cycle([np.zeros_like(frames[0])] if "lost" in words else frames[1:] + frames[-2::-1])

    def follow(count):
        for frame in islice(shown, count):
            tracker.update(targets, frame)

    follow(3000 * ("late" in words))
    return lambda: follow(UPDATES)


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
