"""Short clips to train on, cut from labelled videos."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.datasets.tracks import Track, by_video
from whodoes.errors import InputError
from whodoes.media.video import read_frames

# Frames are kept as JPEGs, reduced until the target is usually about this large.
TARGET_SIDE = 56
MAX_FRAMES = 600


@dataclass(frozen=True)
class Clip:
    """`boxes` is (frames, 4), with NaN where the target is hidden. The first is never hidden."""

    pictures: list[Image.Image]
    boxes: Floats


@dataclass(frozen=True)
class Footage:
    jpegs: list[bytes]
    boxes: Floats

    def clip(self, gaps: np.ndarray, generator: np.random.Generator) -> Clip:
        """Frames that many apart, forwards or backwards. Time turns round at the ends."""
        first = generator.choice(np.flatnonzero(np.isfinite(self.boxes[:, 0])))
        times = first + generator.choice([-1, 1]) * np.cumsum([0, *gaps])
        last = max(len(self.jpegs) - 1, 1)
        chosen = np.abs((times + last) % (2 * last) - last).clip(0, len(self.jpegs) - 1)
        return Clip([Image.open(io.BytesIO(self.jpegs[at])) for at in chosen], self.boxes[chosen])


def load_footage(tracks: Sequence[Track]) -> Iterator[Footage]:
    for video, places in by_video(tracks).items():
        group = list(places.values())
        scales = [_scale(track) for track in group]
        ends = [track.first_frame + min(len(track.boxes), MAX_FRAMES) for track in group]
        jpegs: list[list[bytes]] = [[] for _ in group]
        for _, frame in zip(range(max(ends)), read_frames(video), strict=False):
            for track, scale, end, kept in zip(group, scales, ends, jpegs, strict=True):
                if track.first_frame <= frame.index < end:
                    kept.append(_reduced(Image.fromarray(frame.pixels), scale))
        for track, scale, kept in zip(group, scales, jpegs, strict=True):
            boxes = track.boxes[: len(kept)] * scale
            boxes[~(geometry.areas(boxes) > 0)] = np.nan
            if np.isnan(boxes).all():
                raise InputError(video, f"no frame shows {track.name}. Check its first_frame.")
            yield Footage(kept, boxes)


def _scale(track: Track) -> float:
    usual = np.sqrt(np.nanmedian(geometry.areas(track.boxes)))
    return float(TARGET_SIDE / max(usual, TARGET_SIDE))


def _reduced(picture: Image.Image, scale: float) -> bytes:
    width, height = (max(1, int(side * scale)) for side in picture.size)
    whole = (0, 0, min(width / scale, picture.width), min(height / scale, picture.height))
    encoded = io.BytesIO()
    picture.resize((width, height), Image.Resampling.BICUBIC, whole).save(
        encoded, "JPEG", quality=92
    )
    return encoded.getvalue()
