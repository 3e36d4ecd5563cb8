import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from whodoes import InputError, find_photos
from whodoes.media import photo as photo_module
from whodoes.media.photo import read_photo

# What a camera stores, for each EXIF orientation, when the scene is upright.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def small(portrait):
    return portrait.resize((128, 150))


def assert_shows(source, picture, tolerance=6):
    photo = read_photo(source)
    assert (photo.width, photo.height) == picture.size
    shown = np.asarray(photo.picture, float)
    assert np.abs(shown - picture.convert("RGB").resize(photo.picture.size)).mean() < tolerance


@pytest.mark.parametrize("suffix", ["JPG", "png", "webp", "avif", "tif", "bmp", "gif", "heic"])
def test_formats(small, tmp_path, suffix):
    small.save(path := tmp_path / f"café au lait.{suffix}")
    assert_shows(path, small)
    assert list(find_photos(tmp_path)) == [path]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation(small, tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    small.transpose(STORED[orientation]).save(path := tmp_path / f"a.{suffix}", exif=exif)
    assert_shows(path, small)
    with Image.open(path) as opened:
        assert_shows(opened, small)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "jpg"), ("LA", "png"), ("P", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("1", "tif")],
)
def test_modes(small, tmp_path, mode, suffix):
    small.convert(mode).save(path := tmp_path / f"a.{suffix}")
    assert_shows(path, small.convert(mode))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_are_scaled_not_clipped(small, tmp_path, suffix):
    grey = small.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(path := tmp_path / f"a.{suffix}")
    assert_shows(path, grey, tolerance=0.1)


def test_transparency_lies_on_white():
    assert read_photo(np.zeros((2, 2, 4), np.uint8)).picture.getpixel((0, 0)) == (255, 255, 255)


def test_float_arrays(small):
    assert_shows(np.asarray(small) / 255, small, tolerance=0.1)


def test_200_megapixels_are_decoded_small(tmp_path):
    Image.new("L", (16320, 12240), 90).save(path := tmp_path / "phone.jpg")
    photo = read_photo(path)
    assert (photo.width, photo.height, photo.picture.size) == (16320, 12240, (1020, 765))


def test_too_many_pixels_are_refused(small, monkeypatch):
    monkeypatch.setattr(photo_module, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_photo(small)


def test_heic_without_its_extra_names_the_extra(small, tmp_path, monkeypatch):
    small.save(path := tmp_path / "a.HEIC")
    monkeypatch.setattr(photo_module, "FORMATS", ["JPEG"])
    with pytest.raises(InputError, match=r"whodoes\[heic\].*pip install"):
        read_photo(path)


@pytest.mark.parametrize(
    ("kept", "problem"), [(0, "empty"), (2, "known format"), (2000, "damaged")]
)
def test_broken_files_say_why(small, tmp_path, kept, problem):
    small.save(encoded := io.BytesIO(), "JPEG")
    (path := tmp_path / "a.jpg").write_bytes(encoded.getvalue()[:kept])
    with pytest.raises(InputError, match=f"a.jpg: .*{problem}"):
        read_photo(path)


def test_folders_list_in_natural_order_without_hidden_files_or_loops(tmp_path):
    for name in ("10.jpg", "2.jpg", "._2.jpg", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_photos(tmp_path)] == ["2.jpg", "10.jpg"]
