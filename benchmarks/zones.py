"""What a zone finds of distant people: labelled photos, set small into a 4K frame.

    python benchmarks/zones.py LABELS [--photos N]

Each frame is a video of its own, watched with and without a zone around the photo.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import whodoes
from whodoes.boxes import iou
from whodoes.datasets.scenes import read_scenes

FRAME, SIDES = (3840, 2160), (240, 400, 640)
HEIGHTS = (0, 60, 120, 240, 480, 2160)
# The zone, in which every photo is centred.
LEFT, TOP, SIDE = 2200, 1100, 640


def staged(scene, side):
    """The frame, and the function that moves a box of the photo into it."""
    with Image.open(scene.image) as photo:
        small = ImageOps.contain(photo.convert("RGB"), (side, side), Image.Resampling.LANCZOS)
    corner = LEFT + (SIDE - small.width) // 2, TOP + (SIDE - small.height) // 2
    frame = Image.new("RGB", FRAME, (110, 110, 105))
    frame.paste(small, corner)
    return frame, lambda box: np.multiply(box, small.width / scene.width) + corner * 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--photos", type=int, default=300)
    options = parser.parse_args()
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * SIDE + (LEFT, TOP)
    streams = {"no zone": whodoes.EventStream(), "zone": whodoes.EventStream(zones={"z": square})}
    counts, seconds = Counter(), Counter()
    scenes = list(read_scenes(options.labels))[: options.photos]
    for number, scene in enumerate(scenes):
        frame, moved = staged(scene, SIDES[number % len(SIDES)])
        for name, stream in streams.items():
            start = time.perf_counter()
            updates = stream.update(frame, 0), stream.close()
            seconds[name] += time.perf_counter() - start
            boxes = {one.target: one for update in updates for one in update.positions}

            def at(label, boxes=boxes, moved=moved):
                near = (
                    one for one in boxes.values() if iou(np.array(one.box), moved(label.box)) >= 0.5
                )
                return {one.target for one in near if one.is_person == label.is_person}

            for person in {link.person for link in scene.interactions}:
                band = np.searchsorted(HEIGHTS, np.ptp(moved(person.box)[1::2])) - 1
                found = [("people", bool(at(person)))] + [
                    (
                        "pairs",
                        any(
                            one.verb == link.verb
                            and one.person in at(person)
                            and one.object in at(link.object)
                            for one in updates[1].finished
                        ),
                    )
                    for link in scene.interactions
                    if link.person == person and link.object
                ]
                for kind, hit in found:
                    counts[name, kind, band, "all"] += 1
                    counts[name, kind, band, "hit"] += hit
    for band in sorted({key[2] for key in counts}):
        print(f"people of {HEIGHTS[band]} to {HEIGHTS[band + 1]} pixels")
        for kind in ("people", "pairs"):
            total = counts["zone", kind, band, "all"]
            shares = (
                f"{name} {counts[name, kind, band, 'hit'] / max(total, 1):.0%}" for name in streams
            )
            print(f"  {total} {kind}:", ", ".join(shares))
    print(
        *(f"{name}: {total / len(scenes):.2f} s a look" for name, total in seconds.items()),
        sep="\n",
    )


if __name__ == "__main__":
    main()
