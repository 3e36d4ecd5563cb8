"""Targets over their frame, with each one's glimpse and foreground mask inset if wanted."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from whodoes import boxes as geometry
from whodoes.boxes import Pixels
from whodoes.drawing.captions import Captions
from whodoes.drawing.pictures import canvas, colour, font, outline
from whodoes.runtime.network import sigmoid
from whodoes.track.target import Target

LOST_COLOUR = "#bbbbbb"
# An inset's side, as a share of the frame's shorter one.
INSET_SHARE = 0.2


def draw_targets(pixels: Pixels, targets: Sequence[Target], insets: bool) -> Image.Image:
    drawing = canvas(Image.fromarray(pixels), copy=False)
    pen, unit = ImageDraw.Draw(drawing), max(drawing.size) / 640
    scale = np.tile(np.divide(drawing.size, pixels.shape[1::-1]), 2)
    boxes = np.array([target.sighting.box for target in targets]) * scale
    boxes = geometry.clipped(boxes, drawing.width - 1, drawing.height - 1)
    if insets:
        _paste_insets(drawing, targets)
    captions = Captions(pen, drawing.size, font(round(12 * unit)), np.zeros((0, 4)))
    for number, (target, box) in enumerate(zip(targets, boxes, strict=True)):
        seen = target.sighting
        ink = colour(number) if seen.visible else LOST_COLOUR
        outline(pen, box, ink, round(unit * (1 + seen.visible)))
        captions.add(f"#{number} {seen.score:.2f}" if seen.visible else f"#{number} lost", box, ink)
    captions.draw()
    return drawing


def _paste_insets(drawing: Image.Image, targets: Sequence[Target]) -> None:
    """Along the bottom, for as many targets as fit."""
    side = max(1, round(min(drawing.size) * INSET_SHARE))
    top = drawing.height - side
    for number, target in enumerate(targets[: drawing.width // (2 * side)]):
        left = 2 * side * number
        mask = np.zeros((1, 1)) if target.mask is None else 255 * sigmoid(target.mask)
        for shift, values in ((0, target.glimpse), (side, mask)):
            picture = Image.fromarray(values.round().astype(np.uint8)).resize((side, side))
            drawing.paste(picture, (left + shift, top))
        edges = np.array([left, top, left + 2 * side - 1, top + side - 1])
        outline(ImageDraw.Draw(drawing), edges, colour(number), 2)
