"""Loss and recovery: a second of another video is spliced into each track's video.

    python benchmarks/recovery.py LABELS [--model FOLDER]

After the splice, the picture is shifted by up to a third of its width, with the target in view.
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

import whodoes
from whodoes import boxes as geometry
from whodoes.datasets.tracks import read_tracks

SPLICE, PATIENCE, MAX_BEFORE = 30, 15, 150
HELD_IOU = 0.5
# Shares of the track's length at which it is cut, one trial each.
CUTS = (0.3, 0.6)


def spliced(track, other, share, generator):
    """Frames, and true boxes with NaN in the splice, and the index of the splice's first frame."""
    cut = min(int(len(track.boxes) * share), int(2 * MAX_BEFORE * share))
    truth = track.boxes[: cut + PATIENCE]
    frames = islice(whodoes.read_frames(track.video), track.first_frame, None)
    frames = [frame.pixels for frame in islice(frames, len(truth))]
    height, width = frames[0].shape[:2]
    foreign = [
        np.asarray(Image.fromarray(frame.pixels).resize((width, height)))
        for frame in islice(whodoes.read_frames(other), SPLICE)
    ]
    room = np.array([-np.nanmin(truth[cut:, 0]), width - np.nanmax(truth[cut:, 2])])
    room = np.nan_to_num(room).clip([-width / 3, 0], [0, width / 3])
    shift = int(room[np.abs(room).argmax()] * generator.uniform(0.5, 1))
    columns = (np.arange(width) - shift).clip(0, width - 1)
    boxes = [truth[:cut], np.full((len(foreign), 4), np.nan), truth[cut:] + np.tile([shift, 0], 2)]
    after = [frame.take(columns, 1) for frame in frames[cut:]]
    return frames[:cut] + foreign + after, np.concatenate(boxes), slice(cut, cut + len(foreign))


def measure(tracker, tracks, cuts=CUTS):
    """Lists of verdicts, by what they are about."""
    generator, verdicts = np.random.default_rng(0), defaultdict(list)
    for track in tracks:
        others = sorted({one.video for one in tracks} - {track.video})
        for share in cuts:
            other = others[generator.integers(len(others))]
            frames, truth, splice = spliced(track, other, share, generator)
            target = tracker.start(frames[0], truth[0])
            seen = [target.sighting, *map(target.update, frames[1:])]
            visible = np.array([one.visible for one in seen])
            close = geometry.iou(np.array([one.box for one in seen]), truth) >= HELD_IOU
            verdicts["spliced frames not visible"] += list(~visible[splice])
            before = slice(1, splice.start)
            verdicts["well-tracked frames visible"] += list(visible[before][close[before]])
            if (close & visible)[splice.start - 1]:
                verdicts["held targets held again"].append((close & visible)[splice.stop :].any())
    return verdicts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    found = measure(whodoes.Tracker(options.model), read_tracks(options.labels))
    for name, values in found.items():
        print(f"{name:30}{np.mean(values):6.1%} of {len(values)}")
