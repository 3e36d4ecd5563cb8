"""The share of labelled people whom `--blur all` leaves unmasked.

    python benchmarks/masks.py LABELS...

LABELS are photos or tracks. Each picture is searched alone, as `detect` does it: in video, the
tracks and the frames before add more masks.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import whodoes
from whodoes import boxes as geometry
from whodoes.datasets.scenes import read_scenes
from whodoes.datasets.tracks import by_video, holds_tracks, read_tracks
from whodoes.media.photo import read_pixels
from whodoes.privacy.masks import PeopleFinder, mask_areas
from whodoes.runtime.network import Hardware, usable_cores
from whodoes.runtime.parallel import ordered_map

# A person is masked if this share of their box is, and of its top fifth, where the head is.
COVERED = 0.9
TALL = 50


def pictures(labels):
    """Each picture with its people's boxes."""
    if not holds_tracks(labels):
        for scene in read_scenes(labels):
            yield read_pixels(scene.image), [one.box for one in scene.boxes if one.is_person]
        return
    for video, tracks in by_video(read_tracks(labels)).items():
        for frame in whodoes.read_frames(video):
            shown = (one for one in tracks.values() if one.first_frame <= frame.index < one.end)
            boxes = (one.boxes[frame.index - one.first_frame] for one in shown)
            yield frame.pixels, [box for box in boxes if not np.isnan(box[0])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="+")
    finder = PeopleFinder(Hardware(), usable_cores())

    def measure(job):
        pixels, boxes = job
        height, width = pixels.shape[:2]
        mask, people = np.zeros((height, width), bool), []
        for x1, y1, x2, y2 in mask_areas(finder(Image.fromarray(pixels)), width, height):
            mask[y1:y2, x1:x2] = True
        for x1, y1, x2, y2 in geometry.clipped(np.reshape(boxes, (-1, 4)), width, height).astype(
            int
        ):
            if (own := mask[y1:y2, x1:x2]).size:
                least = min(own.mean(), own[: len(own) // 5 + 1].mean())
                people.append((y2 - y1, least < COVERED))
        return people, mask.mean()

    for labels in parser.parse_args().labels:
        people, shares = zip(*ordered_map(measure, pictures(labels), usable_cores()), strict=True)
        heights, unmasked = np.array([one for picture in people for one in picture]).T
        print(f"{labels.name}: masks cover {np.mean(shares):.0%} of a picture")
        for name, chosen in ((f"over {TALL}", heights > TALL), (f"up to {TALL}", heights <= TALL)):
            if chosen.any():
                print(f"  {name} pixels: {unmasked[chosen].mean():.1%} of {chosen.sum()} unmasked")


if __name__ == "__main__":
    main()
