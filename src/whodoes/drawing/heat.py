"""Maps over a photo, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from whodoes import boxes as geometry
from whodoes.boxes import Corners, Floats
from whodoes.drawing.pictures import colour, font
from whodoes.media.photo import Photo
from whodoes.text import printable

PANEL_SIDE = 420
TITLE_HEIGHT = 28
GAP = 6


def draw_heat_maps(
    photo: Photo, view: Floats, boxes: Sequence[Corners], maps: Mapping[str, Floats]
) -> Image.Image:
    """A panel for each map, which spans `view`. Cells above the map's median glow."""
    scale = PANEL_SIDE / geometry.sizes(view).max()
    width, height = (max(1, round(float(side * scale))) for side in geometry.sizes(view))
    plain = Image.fromarray(photo.crop(view, (width, height))).convert("L").convert("RGB")
    page = Image.new("RGB", (len(maps) * (width + GAP) - GAP, height + TITLE_HEIGHT), "#16181d")
    for number, (title, values) in enumerate(maps.items()):
        raised = (values - np.median(values)).clip(0)
        levels = Image.fromarray((255 * raised / max(raised.max(), 1e-9)).astype(np.uint8))
        levels = levels.resize((width, height), Image.Resampling.BICUBIC)
        panel = Image.blend(plain, ImageOps.colorize(levels, "#0b1030", "#fff200", "#e8442a"), 0.6)
        for order, box in enumerate(boxes):
            corners = (np.array(box) - np.tile(view[:2], 2)) * scale
            ImageDraw.Draw(panel).rectangle(
                corners.tolist(), outline=colour(1 + 2 * order), width=2
            )
        left = number * (width + GAP)
        page.paste(panel, (left, TITLE_HEIGHT))
        ImageDraw.Draw(page).text((left + GAP, 5), printable(title), "white", font(15))
    return page
