"""Clips made up from photos: a cut-out moves over a moving background, among rivals and covers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.media.photo import read_photo
from whodoes.scene import Scene
from whodoes.track.crops import padded
from whodoes.training.tracker.clips import Clip

MIN_SIDE = 18
# The picture's side, in box sizes.
STAGE = 5
# Spreads of the shift across and down in box sizes, log width, log height, turn and shear.
WANDER = np.array([0.35, 0.35, 0.1, 0.1, 0.12, 0.08])
PART_SHARE = 0.25
CUT_OUT_SHARE = 0.7
TUMBLING_SHARE, TUMBLE = 0.15, 4
RIVAL_SHARE = 0.6
COVER_SHARE = 0.6
# How often a cover ends up exactly in the target's place.
IMPOSTOR_SHARE = 0.5
HIDDEN_COVERAGE = 0.7


@dataclass(frozen=True)
class Layer:
    """A picture with its subject in the middle, and a pose for each frame."""

    picture: Image.Image
    poses: Floats


class MotionMaker:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self._things = defaultdict[str, list[tuple[Path, Floats]]](list)
        for scene in scenes:
            for found in scene.boxes:
                if scene.image and geometry.sizes(box := np.array(found.box)).min() >= MIN_SIDE:
                    self._things[found.label].append((scene.image, box))
        self._labels = [label for label, things in self._things.items() for _ in things]

    def __len__(self) -> int:
        return len(self._labels)

    def clip(self, steadiness: Floats, generator: np.random.Generator) -> Clip:
        """`steadiness` holds the correlation of each later frame's poses with the one before."""

        def poses(reach: float = 1) -> Floats:
            walk = generator.normal(size=(len(steadiness) + 1, 6))
            walk[0, 2:] = 0
            for at, kept in enumerate(steadiness, 1):
                walk[at] = kept * walk[at - 1] + np.sqrt(1 - kept**2) * walk[at]
            return np.asarray(
                walk * WANDER * (reach, reach, 1, 1, 1, 1) * generator.uniform(0.4, 1.6)
            )

        label = self._labels[generator.integers(len(self._labels))]
        part = generator.random() < PART_SHARE
        surroundings, size = self._subject(label, part, generator)
        other = self._subject(label, part, generator)[0].resize(surroundings.size)
        path = poses()
        path[:, 4] *= TUMBLE if generator.random() < TUMBLING_SHARE else 1
        layers = [Layer(surroundings, path)]
        if generator.random() < CUT_OUT_SHARE:
            layers = [
                Layer(ImageOps.flip(other), poses()),
                Layer(_cut_out(surroundings, size), path),
            ]
        stage = np.array(surroundings.size) * STAGE // (STAGE + 1)
        boxes = np.array([_box(pose, size, stage) for pose in path])

        # Lookalikes: another of its kind, or itself in other colours.
        lookalikes = other, _recoloured(surroundings, generator)
        if generator.random() < RIVAL_SHARE:
            rival = Layer(_cut_out(lookalikes[generator.integers(2)], size), path + poses(0.4))
            sides = generator.normal(size=(len(path), 2))
            rival.poses[:, :2] += 1.2 * sides / np.abs(sides).max(1, keepdims=True)
            rival.poses[0, :2] += STAGE * generator.integers(2)
            layers.insert(1, rival)
        if generator.random() < COVER_SHARE:
            cover = Layer(_cut_out(lookalikes[generator.integers(2)], size), path + poses(1.5))
            cover.poses[0, :2] = STAGE
            if generator.random() < IMPOSTOR_SHARE:
                cover.poses[-1] = path[-1]
            covers = np.array([_box(pose, size, stage) for pose in cover.poses])
            hidden = geometry.intersections(boxes, covers) > HIDDEN_COVERAGE * geometry.areas(boxes)
            boxes[hidden] = np.nan
            layers.append(cover)
        return Clip([_paint(layers, at, size, stage) for at in range(len(path))], boxes)

    def _subject(
        self, label: str, part: bool, generator: np.random.Generator
    ) -> tuple[Image.Image, Floats]:
        """A thing or an upper part of one, such as a face, amid its surroundings, and its size."""
        path, box = self._things[label][generator.integers(len(self._things[label]))]
        centre, size = geometry.centres(box), geometry.sizes(box)
        if part:
            piece = np.maximum(size.min() * generator.uniform(0.3, 0.7, 2), MIN_SIDE)
            centre, size = (
                centre + (size - piece) * generator.uniform((-0.3, -0.5), (0.3, -0.2)),
                piece,
            )
        photo = read_photo(path)
        scale = min(1, generator.uniform(18, 44) / np.sqrt(size.prod()))
        width, height = (max(1, round(side * scale)) for side in (photo.width, photo.height))
        pixels, size = photo.crop(photo.frame, (width, height)), padded(size * scale)
        middle = np.rint(centre * (width / photo.width, height / photo.height)).astype(int)
        reach = np.ceil(size * (STAGE + 1) / 2).astype(int)
        columns, rows = map(np.arange, middle - reach, middle + reach)
        around = pixels.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        return Image.fromarray(around), size


def _recoloured(picture: Image.Image, generator: np.random.Generator) -> Image.Image:
    """Mirrored, with its hues turned, and a tint of its own."""
    mixing = np.roll(np.eye(3), generator.integers(1, 3), 0) * generator.uniform(0.5, 1.1)
    matrix = np.column_stack([mixing, generator.uniform(-35, 65, 3)])
    return ImageOps.mirror(picture).convert("RGB", tuple(matrix.ravel().tolist()))


def _cut_out(picture: Image.Image, size: Floats) -> Image.Image:
    """The middle of a picture, with round corners and a soft edge."""
    half = np.ceil(size * 0.6).astype(int)
    middle = np.array(picture.size) // 2
    left, top, right, bottom = np.concatenate([middle - half, middle + half]).tolist()
    across, down = (
        np.abs(np.arange(-far, far) + 0.5) * 2 / side for far, side in zip(half, size, strict=True)
    )
    radius = (across**3 + down[:, None] ** 3) ** (1 / 3)
    piece = picture.crop((left, top, right, bottom))
    piece.putalpha(Image.fromarray((255 * ((1.1 - radius) / 0.12).clip(0, 1)).astype(np.uint8)))
    return piece


def _matrix(pose: Floats) -> Floats:
    turn, shear = pose[4:]
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return np.asarray(rotation @ np.array([[1, shear], [0, 1]]) * np.exp(pose[2:4]))


def _box(pose: Floats, unit: Floats, stage: Floats) -> Floats:
    """Around the posed ellipse that filled the box."""
    extent = np.linalg.norm(_matrix(pose) * unit, axis=1)
    return geometry.around(stage / 2 + pose[:2] * unit, extent)


def _paint(layers: Sequence[Layer], at: int, unit: Floats, stage: Floats) -> Image.Image:
    width, height = stage.tolist()
    page = Image.new("RGB", (width, height), "grey")
    for layer in layers:
        back = np.linalg.inv(_matrix(layer.poses[at]))
        shift = np.array(layer.picture.size) / 2 - back @ (stage / 2 + layer.poses[at, :2] * unit)
        affine = np.column_stack([back, shift]).ravel().tolist()
        moved = layer.picture.transform(
            page.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR
        )
        page.paste(moved, mask=moved if moved.mode == "RGBA" else None)
    return page
