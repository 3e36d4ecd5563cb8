"""The small and the large inputs of scaling.py, made from real photos and video.

python benchmarks/extremes.py DATA_FOLDER FILE...
"""

import json
import os
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from event_speed import empty
from footage import FPS, repeated, resampled, write
from photos import whodoes
from PIL import Image, ImageOps

STREET, EMPTY_STREET = "tracking/train/mot-MOT16-09.mp4", "tracking/train/uav-building4.mp4"
CROWD = "coco/photos/000000470924.jpg"
SECONDS = 4
# In a long list of photos, one in this many gets a person, and so runs the networks.
PERSON_EVERY = 100


def photo(source, size, data, path):
    """With a sensor's grain, without which an enlarged photo is too easy to decode."""
    source = data / source
    picture = Image.open(source) if source.suffix == ".jpg" else None
    picture = picture or Image.fromarray(next(resampled(source, (640, 360))))
    pixels = np.array(ImageOps.fit(picture, size)).clip(0, 249)
    pixels += np.random.default_rng(0).integers(7, size=(*pixels.shape[:2], 1), dtype=np.uint8)
    Image.fromarray(pixels).save(path, quality=92, compress_level=1)


def street(size, data, path):
    write(path, islice(resampled(data / STREET, size), FPS * SECONDS))


def empty_street(data, path):
    write(path, islice(empty(data / EMPTY_STREET), FPS * SECONDS))


def in_matroska(data, path):
    """Which browsers do not play."""
    repeated(path, made(data, path.with_suffix(".mp4")), 1)


def saved_events(data, path):
    video, tracks = made(data, path.with_suffix(".mp4")), path.with_suffix(".tracks.jsonl")
    whodoes("events", video, "--out", path, "--tracks", tracks, "--overwrite")


def listed_photos(count, data, path):
    """Thumbnails, and a file of their boxes."""
    thumbnail = made(data, path.with_name("thumbnail.jpg"))
    (folder := path.with_suffix("")).mkdir()
    with path.open("w") as file:
        for number in range(count):
            os.link(thumbnail, folder / f"{number}.jpg")
            boxes = [{"label": "person", "box": [5, 5, 60, 90]}] * (number % PERSON_EVERY == 0)
            print(json.dumps({"image": f"{folder.name}/{number}.jpg", "boxes": boxes}), file=file)


def records(count, scored, data, path):
    """V-COCO's labels over and over, or the same as results."""
    lines = (data / "vcoco/train-boxes-only.jsonl").read_text().splitlines()
    random = np.random.default_rng(0)
    with path.open("w") as file:
        for number, line in enumerate(islice(cycle(lines), count)):
            record = json.loads(line) | {"image": f"{number}.jpg"}
            for entry in (*record["boxes"], *record["interactions"]) if scored else ():
                entry["score"] = round(random.random(), 4)
            print(json.dumps(record), file=file)


MAKERS = {
    **{f"thumbnail.{kind}": partial(photo, CROWD, (128, 96)) for kind in ("jpg", "png")},
    **{f"48mp.{kind}": partial(photo, CROWD, (8000, 6000)) for kind in ("jpg", "png")},
    "empty.jpg": partial(photo, EMPTY_STREET, (640, 480)),
    "crowd.jpg": partial(photo, CROWD, (640, 480)),
    "240p.mp4": partial(street, (426, 240)),
    "crowd.mp4": partial(street, (1280, 720)),
    "4k.mp4": partial(street, (3840, 2160)),
    "empty.mp4": empty_street,
    **{f"{name}.mkv": in_matroska for name in ("240p", "4k")},
    **{f"{name}.jsonl": saved_events for name in ("240p", "4k")},
    **{f"photos-{count}.jsonl": partial(listed_photos, count) for count in (1, 10_000)},
    **{f"labels-{count}.jsonl": partial(records, count, False) for count in (1, 10_000)},
    **{f"results-{count}.jsonl": partial(records, count, True) for count in (1, 10_000)},
}


def made(data, path):
    if not path.exists():
        MAKERS[path.name](data, path)
    return path


if __name__ == "__main__":
    for name in sys.argv[2:]:
        made(Path(sys.argv[1]), Path(name))
