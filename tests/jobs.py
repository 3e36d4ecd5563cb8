"""Inputs for jobs of many photos or videos, and ways to stop one."""

import subprocess
import sys
import time

from PIL import Image

FAST = "--model", "fast", "--min-score", "0.2"


def write_photos(folder, actor, count):
    """The second is broken, and the first two good ones share a stem."""
    (folder / "sub").mkdir(parents=True)
    (folder / "1.jpg").write_text("not a photo")
    for at, name in enumerate(["0.jpg", "0.png", *(f"sub/{at}.jpg" for at in range(count - 3))]):
        Image.fromarray(actor(20 * at, at)).save(folder / name)


def write_walks(write_video, tmp_path, actor):
    """A short video, a broken one, and one with a walk, an absence and a cut."""
    (tmp_path / "in").mkdir()
    write_video("in/a.mp4", [actor(20)] * 10)
    (tmp_path / "in" / "b.mp4").write_text("not a video")
    walk = [actor(20 + 2 * at) for at in range(90)]
    frames = walk + [actor()] * 10 + [actor(200 - at, 1) for at in range(30)]
    write_video(
        "in/c.mp4", frames, prepare=lambda stream: stream.codec_context.options.update(g="20")
    )


def start(words, folder, before=""):
    """The command line in another process, after the code `before`."""
    program = f"import sys\n{before}\nfrom whodoes.cli.main import main\nsys.exit(main())"
    command = [sys.executable, "-c", program, *map(str, words)]
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def wait_for_lines(process, path, count):
    while not (path.exists() and path.read_bytes().count(b"\n") >= count):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def contents(folder):
    """Every file that a user sees."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".resume")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
