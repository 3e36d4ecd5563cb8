"""Speed and memory of `whodoes events` through the command line, start-up and decoding included.

    python benchmarks/event_speed.py DATA_FOLDER [--keep FOLDER] [--minutes N]

--keep holds the made-up videos for another run. --minutes adds a long busy video.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from footage import FPS, repeated, resampled, write
from photos import whodoes

SIZE, SECONDS = (1280, 720), 60
# Each is in constant motion. In the montage, a cut comes every few seconds.
SOURCES = {
    "a player and a ball": ["clips/juggle_ball-1.mp4"],
    "5 to 8 people walking": ["tracking/people/mot-TUD-Stadtmitte.mp4"],
    "a montage": [
        f"clips/{kind}-{n}.avi"
        for n in range(1, 9)
        for kind in ("tennis_swing", "walking_with_dog")
    ],
}
EMPTY = "tracking/train/uav-building4.mp4"


def busy(paths):
    """Forwards and then backwards, so that one clip makes a minute without a cut."""
    pictures = list(islice((one for path in paths for one in resampled(path, SIZE)), FPS * SECONDS))
    return islice(cycle(pictures + pictures[-2:0:-1]), FPS * SECONDS)


def empty(path):
    """One picture under a sensor's noise."""
    picture, random = next(resampled(path, SIZE)), np.random.default_rng(0)
    noisy = [
        (picture + random.normal(0, 3, picture.shape)).clip(0, 255).astype(np.uint8)
        for _ in range(17)
    ]
    return islice(cycle(noisy), FPS * SECONDS)


def make(video, paths, moving):
    write(video, busy(paths) if moving else empty(*paths))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--minutes", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        outputs = "--out", Path(scratch, "events.jsonl"), "--tracks", Path(scratch, "tracks.jsonl")

        def run(name, video, model, seconds=SECONDS):
            took, megabytes = whodoes("events", video, "--model", model, *outputs, "--overwrite")
            print(
                f"{name}, {model}: {seconds / took:.2f} video s/s, {megabytes:.0f} MB", flush=True
            )

        for number, name in enumerate([*SOURCES, "an empty scene"]):
            if not (video := folder / f"{number}.mp4").exists():
                paths = [options.data / path for path in SOURCES.get(name, [EMPTY])]
                # Elsewhere, because a child's peak memory starts from its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(make, video, paths, name in SOURCES).result()
            for model in ("default", "fast"):
                run(name, video, model)
        if minutes := options.minutes:
            long = repeated(Path(scratch, "long.mp4"), folder / "0.mp4", minutes)
            run(f"{minutes} minutes of the first", long, "fast", SECONDS * minutes)


if __name__ == "__main__":
    main()
