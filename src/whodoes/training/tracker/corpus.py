"""What a tracker trains on, and the clips that it is shown."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ImageFilter

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.datasets.scenes import only_scenes, read_scenes
from whodoes.datasets.tracks import Track, read_tracks
from whodoes.scene import Scene
from whodoes.track.crops import padded
from whodoes.training.tracker.clips import Clip, load_footage
from whodoes.training.tracker.motion import MotionMaker

SHIPPED_TRACKS = "tracking/train.jsonl"
NON_COMMERCIAL = "mot-"
HELD_OUT_EVERY = 3
VIDEO_SHARE = 0.4
GREY_SHARE = 0.15
BLUR_SHARE = 0.12


@dataclass(frozen=True)
class TrackCorpus:
    tracks: list[Track]
    held_out: list[Track]
    photos: list[Scene]
    sources: list[str]


def read_corpus(path: Path, split: str | None = None) -> TrackCorpus:
    """Tracks in any format, or the folder that the shipped model is trained on."""
    if not (path / SHIPPED_TRACKS).is_file():
        tracks = read_tracks(path, split, training=True)
        return TrackCorpus(tracks, [], [], [f"{path.name}: {len(tracks)} tracks"])
    tracks, held_out = list[Track](), list[Track]()
    for track in read_tracks(path / SHIPPED_TRACKS, split):
        validates = zlib.crc32(track.name.encode()) % HELD_OUT_EVERY == 0
        (held_out if validates or track.name.startswith(NON_COMMERCIAL) else tracks).append(track)
    photos = only_scenes(read_scenes(path / "coco/boxes-and-captions.jsonl"))
    sources = [
        f"VOT, DAVIS 2016, UAV123 and TinyTLP: {len(tracks)} tracks",
        f"COCO val2017: {len(photos)} photos with their boxes, set in made-up motion",
    ]
    return TrackCorpus(tracks, held_out, photos, sources)


class ClipSource:
    def __init__(self, corpus: TrackCorpus) -> None:
        self._footage = list(load_footage(corpus.tracks))
        lengths = np.sqrt([len(one.jpegs) for one in self._footage])
        self._chances = lengths / lengths.sum()
        self._maker = MotionMaker(corpus.photos)

    def draw(self, gaps: np.ndarray, generator: np.random.Generator) -> tuple[list[Pixels], Floats]:
        """Frames that many apart, and the box to follow in each."""
        if not self._maker or generator.random() < VIDEO_SHARE:
            footage = self._footage[generator.choice(len(self._footage), p=self._chances)]
            clip = footage.clip(gaps, generator)
        else:
            clip = self._maker.clip(0.95 ** (2 * gaps - 1), generator)
        sizes = geometry.sizes(clip.boxes)
        boxes = geometry.around(geometry.centres(clip.boxes), sizes * padded(sizes[0]) / sizes[0])
        return _disguised(Clip(clip.pictures, boxes), generator)


def _disguised(clip: Clip, generator: np.random.Generator) -> tuple[list[Pixels], Floats]:
    """Other colours, changing light, blur and a mirror, so that few videos go further."""
    mixing = np.eye(3)[generator.permutation(3) if generator.random() < 0.3 else np.arange(3)]
    if generator.random() < GREY_SHARE:
        mixing = np.full((3, 3), 1 / 3)
    mirror, boxes, frames = generator.random() < 0.5, clip.boxes, []
    for picture in clip.pictures:
        light = np.exp(generator.normal(0, 0.13)), generator.normal(0, 7)
        matrix = np.column_stack([mixing * light[0], np.full(3, light[1])])
        picture = picture.convert("RGB", tuple(matrix.ravel().tolist()))
        if generator.random() < BLUR_SHARE:
            picture = picture.filter(ImageFilter.BoxBlur(generator.uniform(0, 3, 2).tolist()))
        frames.append(np.asarray(picture)[:, :: -1 if mirror else 1])
    if mirror:
        boxes = geometry.mirrored(boxes, clip.pictures[0].width)
    return frames, boxes
