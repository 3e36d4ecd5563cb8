"""Any photo as upright RGB, no larger than the work needs."""

import math
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from whodoes.boxes import Floats, Pixels
from whodoes.errors import InputError, missing_extra

PhotoSource: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any]

MAX_PIXELS = 300_000_000
# A photo is halved for as long as its shorter side stays this long.
WORKING_SIDE = 720
FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"]
HEIC_SUFFIXES = {".heic", ".heif", ".hif"}
SUFFIXES = HEIC_SUFFIXES | {
    f".{suffix}" for suffix in "jpg jpeg jpe jfif mpo png webp avif tif tiff bmp gif".split()
}

# Pillow's own limit, which cannot be set for one call, refuses a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# Ours is refused in one line, without a warning before it.
warnings.filterwarnings("ignore", f".*limit of {MAX_PIXELS} pixels", Image.DecompressionBombWarning)
with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()
    FORMATS.append("HEIF")


@dataclass(frozen=True)
class Photo:
    """`width` and `height` are the upright original's; `picture` may be a reduced copy."""

    picture: Image.Image
    width: int
    height: int

    @property
    def frame(self) -> Floats:
        return np.array([0, 0, self.width, self.height], np.float32)

    def crop(self, box: Floats, size: tuple[int, int]) -> Pixels:
        """The part inside a box of the original, resized to (width, height)."""
        shares = (box.astype(float) / np.tile([self.width, self.height], 2)).clip(0, 1)
        left, top, right, bottom = (shares * np.tile(self.picture.size, 2)).tolist()
        part = self.picture.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom))
        return np.asarray(part)


def read_pixels(source: PhotoSource) -> Pixels:
    """A whole picture as (height, width, 3). Such an array of bytes is not copied."""
    if (
        isinstance(source, np.ndarray)
        and source.dtype == np.uint8
        and source.shape[2:] == (3,)
        and source.size
    ):
        return source
    return np.asarray(read_photo(source, working_side=MAX_PIXELS).picture)


def read_photo(source: PhotoSource, working_side: int = WORKING_SIDE) -> Photo:
    """A path, a PIL image, or an array as (height, width) or (height, width, 3 or 4) in RGB(A)."""
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if not isinstance(source, str | os.PathLike | Image.Image):
        raise InputError(
            type(source).__name__, "not a photo. Give a path, a PIL image or an array."
        )
    name = "the image" if isinstance(source, Image.Image) else source
    try:
        if isinstance(source, Image.Image):
            return _normalise(source, name, working_side, ours=False)
        with Image.open(source, formats=FORMATS) as opened:
            return _normalise(opened, name, working_side, ours=True)
    except InputError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files.
        raise InputError(name, _describe(error, Path(name))) from error


def _describe(error: Exception, path: Path) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    if isinstance(error, UnidentifiedImageError):
        if path.suffix.lower() in HEIC_SUFFIXES and "HEIF" not in FORMATS:
            return missing_extra("HEIC", "heic")
        if path.is_file() and not path.stat().st_size:
            return "the file is empty. Copy it again from its source."
        return f"not a photo in a known format. Convert it to one of {', '.join(FORMATS)}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror.lower()}. Check the path and its permissions."
    return f"the photo is damaged ({str(error).strip()}). Copy it again from its source."


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise InputError(
            "the array", f"its shape is {array.shape}. Give (height, width, 3) in RGB."
        )
    return Image.fromarray(_eight_bit(array))


def _eight_bit(array: NDArray[Any]) -> Pixels:
    """16-bit values span their type. Other types span 1, 255 or 65535, whichever first fits."""
    if array.dtype == np.uint8:
        return array
    values = np.nan_to_num(array.astype(np.float32), copy=False)
    peak = values.max()
    white = 65535 if array.dtype.str[1:] == "u2" or peak >= 256 else 255 if peak >= 2 else 1
    values *= 255 / white
    return np.asarray(values.round(out=values).clip(0, 255, out=values), np.uint8)


def _normalise(image: Image.Image, name: object, working_side: int, ours: bool) -> Photo:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not width * height:
        raise InputError(name, "it has no pixels.")
    factor = 2 ** int(math.log2(max(1, min(width, height) // working_side)))
    if ours:
        image.draft(None, (width // factor, height // factor))
    image.load()  # A TIFF turns upright as it loads, and drops its orientation tag.
    if image.format == "TIFF":
        width, height = image.size
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    picture = _rgb(image).reduce(factor // round(width / image.width))
    # Only the orientation is kept: other metadata may be damaged, and must not reach drawings.
    picture.info = {}
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(picture, in_place=True)
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    return Photo(picture, width, height)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
