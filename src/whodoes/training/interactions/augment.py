"""The paper's changes to a training photo."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.media.photo import Photo

CHANGES = "rotate", "crop", "flip", "blur", "noise"
MAX_DEGREES, MAX_CROP, MAX_BLUR, MAX_NOISE = 10, 0.15, 0.004, 12


def augmented(photo: Photo, boxes: Floats, generator: np.random.Generator) -> tuple[Photo, Floats]:
    """After two of CHANGES, at the same size, and where the boxes are then."""
    chosen, picture = generator.choice(CHANGES, 2, replace=False), photo.picture
    size, move = np.array(picture.size, float), np.eye(3)
    if "rotate" in chosen:
        angle = np.radians(generator.uniform(-MAX_DEGREES, MAX_DEGREES))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        move = _affine(turn, size / 2 - turn @ size / 2) @ move
    if "crop" in chosen:
        cut = generator.uniform(0, MAX_CROP, 2)
        move = _affine(np.diag(1 / (1 - cut)), -generator.random(2) * cut * size / (1 - cut)) @ move
    if "flip" in chosen:
        move = _affine(np.diag([-1.0, 1]), size * (1, 0)) @ move
    back = np.linalg.inv(move)[:2].ravel().tolist()
    picture = picture.transform(
        picture.size, Image.Transform.AFFINE, back, Image.Resampling.BILINEAR
    )
    if "blur" in chosen:
        radius = generator.uniform(0, MAX_BLUR * size.max())
        picture = picture.filter(ImageFilter.GaussianBlur(radius))
    if "noise" in chosen:
        noise = generator.normal(0, generator.uniform(0, MAX_NOISE), (*picture.size[::-1], 3))
        picture = Image.fromarray(
            (np.asarray(picture) + noise).round().clip(0, 255).astype(np.uint8)
        )
    scale = size / (photo.width, photo.height)
    corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] * scale
    corners = (corners @ move[:2, :2].T + move[:2, 2]) / scale
    moved = np.concatenate([corners.min(1), corners.max(1)], 1).astype(np.float32)
    return replace(photo, picture=picture), geometry.clipped(moved, photo.width, photo.height)


def _affine(linear: Floats, shift: Floats) -> Floats:
    return np.vstack([np.column_stack([linear, shift]), [0, 0, 1]])
