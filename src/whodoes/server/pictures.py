"""Photos for a page: upright JPEGs of a screen's size, without the file's metadata."""

from pathlib import Path

from fastapi import Response
from PIL import Image

from whodoes.drawing.pictures import jpeg
from whodoes.media.photo import read_photo
from whodoes.server.problems import named

SCREEN_SIDE, THUMBNAIL_SIDE = 2400, 160


class JpegResponse(Response):
    media_type = "image/jpeg"

    def render(self, content: Image.Image) -> bytes:
        return jpeg(content)


def shown(path: Path, name: str, side: int = SCREEN_SIDE) -> JpegResponse:
    with named(path, name):
        picture = read_photo(path, side // 2).picture
    picture.thumbnail((side, side))
    return JpegResponse(picture)
