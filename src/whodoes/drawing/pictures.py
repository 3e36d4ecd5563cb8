"""What all drawings share: colours, type, size and encoding."""

import io
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from whodoes.boxes import Floats

# Light enough for black text, and distinct to most colour-blind readers.
COLOURS = (
    "#ffd23f",
    "#4cc9f0",
    "#ff7aa8",
    "#7ae582",
    "#ff9f45",
    "#b79cff",
    "#5eead4",
    "#f4f1de",
)
MIN_LONGER_SIDE = 640
MAX_LONGER_SIDE = 16000
# Marks a file as ours, and so as one that may be replaced.
SIGNATURE = b"Drawn by whodoes"


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def matplotlib_file(name: str) -> Path:
    """A file that matplotlib ships, found without the half second that importing it takes."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "mpl-data" / name


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(matplotlib_file("fonts/ttf/DejaVuSans.ttf"), size)


def canvas(picture: Image.Image, copy: bool = True) -> Image.Image:
    """Large enough to write on, and small enough for a JPEG."""
    longer = max(picture.size)
    scale = min(max(longer, MIN_LONGER_SIDE), MAX_LONGER_SIDE) / longer
    if scale == 1 and not copy:
        return picture
    width, height = (max(1, round(side * scale)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BICUBIC)


def outline(pen: ImageDraw.ImageDraw, box: Floats, ink: str, stroke: int) -> None:
    pen.rectangle(np.add(box, (-1, -1, 1, 1)).tolist(), outline="black")
    pen.rectangle(box.tolist(), outline=ink, width=stroke)


def jpeg(picture: Image.Image) -> bytes:
    encoded = io.BytesIO()
    picture = canvas(picture) if max(picture.size) > MAX_LONGER_SIDE else picture
    picture.save(encoded, "JPEG", quality=88, comment=SIGNATURE)
    return encoded.getvalue()


def is_drawing(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return SIGNATURE in file.read(64)
    except OSError:
        return False
