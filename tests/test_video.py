from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from whodoes import InputError, read_frames
from whodoes.outputs.video import VideoWriter
from whodoes.runtime.parallel import prefetched


@pytest.fixture
def picture(portrait):
    return np.asarray(portrait.resize((96, 64)))


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def times(path, **options):
    return [frame.time for frame in read_frames(path, **options)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_variable_rate_and_a_late_start(write_video, picture, suffix):
    path = write_video(f"a.{suffix}", [picture] * 5, [2000, 2040, 2500, 2510, 4000])
    assert times(path) == pytest.approx([0, 0.04, 0.5, 0.51, 2])


def test_a_stream_without_timestamps(write_video, picture):
    assert times(write_video("a.h264", [picture] * 3), fps=10) == pytest.approx([0, 0.1, 0.2])


def test_joined_recordings_never_run_backwards(write_video, picture):
    path = write_video("a.ts", [picture] * 10)
    path.write_bytes(path.read_bytes() * 2)
    assert times(path) == pytest.approx(np.arange(20) * 0.04)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_phone_rotation(write_video, picture, turns):
    stored = [np.rot90(picture, -turns)]
    path = write_video("a.mp4", stored, prepare=lambda one: one.set_display_rotation(90 * turns))
    assert difference(next(read_frames(path)).pixels, picture) < 8


def test_non_square_pixels(write_video, picture):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    path = write_video("a.mp4", [picture], prepare=widen)
    assert next(read_frames(path)).pixels.shape == (64, 128, 3)


@pytest.mark.parametrize("pixels", ["yuv420p10le", "yuv444p", "gray", "gray16le"])
def test_depths_and_odd_sizes(write_video, picture, pixels):
    grey = picture[:63, :95, [1, 1, 1]]
    path = write_video("50% of é: a.mkv", [grey], codec="ffv1", pixels=pixels)
    assert difference(next(read_frames(path)).pixels, grey) < 2


def test_a_gif_keeps_its_delays(tmp_path):
    first, *rest = (Image.new("RGB", (9, 7), name) for name in ("red", "lime", "blue"))
    first.save(
        tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 500, 100], loop=0
    )
    found = [(frame.time, frame.pixels[0, 0].argmax()) for frame in read_frames(tmp_path / "a.gif")]
    assert found == [(0, 0), (0.1, 1), (0.6, 2)]


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number in (10, 2, 1):
        Image.new("L", (4, 4), number).save(tmp_path / f"frame{number}.PNG")
    found = [(frame.time, frame.pixels[0, 0, 0]) for frame in read_frames(tmp_path, fps=2)]
    assert found == [(0, 1), (0.5, 2), (1, 10)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {"movflags": "+faststart"}), ("a.mkv", {}), ("a.avi", {"codec": "ffv1"})],
)
def test_a_truncated_video_gives_its_good_frames(write_video, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (100, 48, 64, 3), np.uint8)
    path = write_video(name, noise, **options)
    assert len(times(path)) == 100
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    good = []
    with pytest.raises(InputError) as caught:
        good.extend(frame.index for frame in prefetched(read_frames(path)))
    assert 30 < len(good) < 60
    assert f"breaks after frame {good[-1]}" in str(caught.value)


@pytest.mark.parametrize(("name", "codec"), [("a.wmv", "wmav2"), ("a.mkv", "aac")])
def test_sound_that_outlasts_the_picture_is_no_break(write_video, picture, name, codec):
    def add_sound(video):
        sound = video.container.add_stream(codec, 44100, bit_rate=128000)
        silence = np.zeros((2, 3 * 44100), np.float32)
        frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = 44100, 0
        video.container.mux(sound.encode(frame) + sound.encode(None))

    path = write_video(name, [picture] * 5, codec="mpeg4", pixels="yuv420p", prepare=add_sound)
    assert len(times(path)) == 5


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "no such file"), ("", "empty"), ("ffconcat version 1.0\nfile a.mp4\n", "not a video")],
)
def test_what_is_not_one_video_is_refused(write_video, picture, tmp_path, content, problem):
    write_video("a.mp4", [picture])
    if content is not None:
        (tmp_path / "b.mp4").write_text(content)
    with pytest.raises(InputError, match=problem):
        times(tmp_path / "b.mp4")


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "h264"), ("webm", "vp9")])
def test_written_video_keeps_times_and_colours(tmp_path, suffix, codec):
    with closing(VideoWriter(path := tmp_path / f"a.{suffix}", threads=1)) as writer:
        for time in (5, 5.04, 5.5, 6):
            writer.write(Image.new("RGB", (95, 63), (30, 200, 60)), time, 0.04)
    assert times(path) == pytest.approx([0, 0.04, 0.5, 1])
    assert difference(next(read_frames(path)).pixels, (30, 200, 60)) < 3
    with av.open(path) as container:
        written = container.streams.video[0].codec_context
        assert (written.name, written.pix_fmt, written.width) == (codec, "yuv420p", 96)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.avi", "libx264"),
        ("a.h264", "libx264"),
    ],
)
@pytest.mark.parametrize("start", [2.5, 7.99, 11.96])
def test_starting_late_gives_the_same_frames(write_video, name, codec, start):
    def short_groups(stream):
        stream.codec_context.gop_size, stream.codec_context.max_b_frames = 30, 2

    ramp = np.arange(64, dtype=np.uint8)[:, None, None] + np.zeros((64, 64, 3), np.uint8)
    frames = [np.roll(ramp, at, 0) * 3 for at in range(300)]
    video = write_video(name, frames, codec=codec, pixels="yuv420p", prepare=short_groups)
    whole = [one for one in read_frames(video) if one.time >= start - 1e-3]
    assert whole[-1].time == pytest.approx(11.96)
    late = list(read_frames(video, start=start))
    assert late and [(one.index, one.time) for one in late] == [
        (one.index, one.time) for one in whole
    ]
    quick = next(read_frames(video, start=start, numbered=False))
    assert quick.time == whole[0].time and np.array_equal(quick.pixels, whole[0].pixels)
