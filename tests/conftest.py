import json
import os
import shutil
import signal
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from playwright.sync_api import sync_playwright

from whodoes.cli.main import main
from whodoes.drawing.pictures import matplotlib_file

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Tests run side by side, and PyTorch's idle threads would spin.
os.environ["OMP_WAIT_POLICY"] = "passive"
if hasattr(signal, "SIGHUP"):
    # Under nohup, a server would ignore the hang-up that its test waits for.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def portrait_path():
    return matplotlib_file("sample_data/grace_hopper.jpg")


@pytest.fixture
def portrait(portrait_path):
    with Image.open(portrait_path) as opened:
        return opened.convert("RGB")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


class Outcome:
    def __init__(self, status, captured):
        self.status, self.out, self.err = status, captured.out, captured.err

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def whodoes_command(capsys, tmp_path, monkeypatch):
    """Runs the command line in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: Outcome(main([str(word) for word in words]), capsys.readouterr())


@pytest.fixture
def write_lines(tmp_path):
    def write(name, records):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return path

    return write


@pytest.fixture
def write_video(tmp_path):
    """Writes RGB arrays, at `times` in milliseconds or at 25 frames a second."""

    def write(name, frames, times=None, codec="libx264", pixels="yuv444p", prepare=None, **packing):
        tick, (height, width) = Fraction(1, 1000), frames[0].shape[:2]
        with av.open(tmp_path / name, "w", container_options=packing) as container:
            stream = container.add_stream(codec, 25, width=width, height=height, pix_fmt=pixels)
            if times:
                stream.codec_context.time_base = tick
            if prepare:
                prepare(stream)
            for at, array in enumerate(frames):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(array), "rgb24")
                frame.pts, frame.time_base = times[at] if times else 40 * at, tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return tmp_path / name

    return write


@pytest.fixture
def stage(portrait):
    """Makes a 480x320 frame with the portrait's face in a box, or without it."""
    face = portrait.crop((160, 100, 370, 340))
    blotches = np.random.default_rng(0).integers(60, 200, (16, 24, 3), np.uint8)
    background = Image.fromarray(blotches).resize((480, 320), Image.Resampling.BICUBIC)

    def frame(*boxes):
        picture = background.copy()
        for x1, y1, x2, y2 in boxes:
            picture.paste(face.resize((x2 - x1, y2 - y1)), (x1, y1))
        return np.asarray(picture)

    return frame


@pytest.fixture(scope="session")
def actor(portrait_path):
    """Makes a 480x320 frame with the portrait at `left`, or nobody, before numbered scenery."""
    with Image.open(portrait_path) as opened:
        figure = opened.convert("RGB").resize((205, 240))

    def frame(left=None, scenery=0):
        blotches = np.random.default_rng(scenery).integers(30, 225, (8, 12, 3), np.uint8)
        picture = Image.fromarray(blotches).resize((480, 320), Image.Resampling.BICUBIC)
        if left is not None:
            picture.paste(figure, (left, 80))
        return np.asarray(picture)

    return frame


@pytest.fixture
def write_talkie(tmp_path):
    """Writes frames at 25 a second, over sound that is silent but for a tone from `tone` on."""

    def write(name, frames, tone=0.0, metadata=None):
        height, width = frames[0].shape[:2]
        with av.open(tmp_path / name, "w") as container:
            container.metadata.update(metadata or {})
            picture = container.add_stream("libx264", 25, {"g": "25"}, width=width, height=height)
            sound = container.add_stream("aac", 44100, layout="mono")
            for at, array in enumerate(frames):
                container.mux(picture.encode(av.VideoFrame.from_ndarray(array, "rgb24")))
                times = (at * 1764 + np.arange(1764)) / 44100
                wave = (0.5 * np.sin(2000 * times) * (times >= tone)).astype(np.float32)
                piece = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
                piece.sample_rate, piece.pts = 44100, at * 1764
                container.mux(sound.encode(piece))
            container.mux([*picture.encode(None), *sound.encode(None)])
        return tmp_path / name

    return write


@pytest.fixture
def saved(write_lines):
    """Writes events.jsonl and tracks.jsonl. An event is (video, person, verb, object, start, end).

    `box(person, time)` places the people, in frames at 25 a second.
    """

    def write(events, box=lambda person, time: [20, 88, 225, 320], **more):
        def record(video, person, verb, label, start, end):
            thing = {"object": label and 1000 + person, "object_label": label}
            return {
                "video": video,
                "person": person,
                "verb": verb,
                "start": start,
                "end": end,
            } | thing

        records = [record(*event) | {"score": 0.8} | more for event in events]
        tracks = {
            (one["video"], frame, target): {"label": label, "box": box(one["person"], frame / 25)}
            for one in records
            for target, label in ((one["person"], "person"), (one["object"], one["object_label"]))
            for frame in range(round(25 * one["start"]), round(25 * one["end"]))
            if label
        }
        rows = (
            {"video": video, "frame": frame, "time": frame / 25, "target": target} | rest
            for (video, frame, target), rest in sorted(tracks.items())
        )
        return write_lines("events.jsonl", records), write_lines("tracks.jsonl", rows)

    return write
