"""docs/limits.md states what the code enforces, and the limits that have no test elsewhere."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from whodoes import InputError, UsageError, zones
from whodoes.batch import evaluate_photos
from whodoes.datasets import lines, matlab, tracks
from whodoes.datasets.tracking.track import MAX_FRAME
from whodoes.detect.given import MAX_BOXES
from whodoes.detect.pairing import Pairing
from whodoes.detect.windows import MAX_WINDOWS
from whodoes.drawing.pictures import MAX_LONGER_SIDE
from whodoes.drawing.scenes import MAX_PEOPLE
from whodoes.media.photo import MAX_PIXELS
from whodoes.media.video import MAX_FRAME_PIXELS
from whodoes.phrases import wording
from whodoes.pretrained.text import TOKENS
from whodoes.runtime.store import DATA
from whodoes.server import schemas
from whodoes.server.limits import Limits, size_text
from whodoes.training.tracker.clips import MAX_FRAMES

DOCS = Path(__file__).parents[1] / "docs"
SERVER = Limits()
PAGE_FILES = re.search(r"MAX_FILES = (\d+)", (DATA / "app/try/try.js").read_text())[1]
# From each row's first cell to how its second starts.
STATED = {
    "A photo, or a picture in a folder of frames": f"{MAX_PIXELS // 10**6} megapixels",
    "A video's frame": f"{MAX_FRAME_PIXELS:,} pixels",
    "Given boxes in a photo or frame": f"{MAX_BOXES:,}",
    "A zone's corners": f"{zones.MAX_CORNERS:,}",
    "Phrases in a question": f"{wording.MAX_PHRASES:,}",
    "A phrase": f"{TOKENS} of SigLIP's tokens (about 50 words), and {wording.MAX_LETTERS:,}",
    "A file of labels, boxes, events or phrases": size_text(lines.MAX_FILE_BYTES),
    "A variable of a MATLAB file, unpacked": size_text(lines.MAX_FILE_BYTES),
    "A line, in any but a `.json` file": size_text(lines.MAX_LINE),
    "A CSV cell": f"{csv.field_size_limit():,} characters",
    "A frame's number in MOT, KITTI and KTH": f"Under {MAX_FRAME:,}",
    "The frames of all labelled tracks": f"{tracks.MAX_TRACKED_FRAMES // 10**6} million",
    "One photo's labels times its predictions": f"{evaluate_photos.MAX_COMPARISONS // 10**6} mill",
    "An uploaded photo": size_text(SERVER.photo_bytes),
    "An uploaded video": size_text(SERVER.video_bytes),
    "A JSON body": size_text(SERVER.json_bytes),
    "Photo requests, from first byte to answer": f"{SERVER.photo_queue}",
    "Video jobs, waiting or running": f"{SERVER.video_queue}",
    "Uploads held at once": f"{size_text(SERVER.kept_bytes)} or {SERVER.kept_files:,} files",
    "An upload's silence": f"{SERVER.stall_seconds:g} s",
    "An unused upload or result": f"{SERVER.kept_seconds / 60:g} minutes",
    "Jobs that are remembered": f"{SERVER.kept_jobs:,}",
    "Targets in a job": f"{schemas.MAX_TARGETS}",
    "Zones in a job": f"{schemas.MAX_ZONES}",
    "Files on the page": PAGE_FILES,
    "Windows on a panorama": f"{MAX_WINDOWS}",
    "Things that DETR finds in a window": "100",
    "Each person's pairs": f"The {Pairing().objects_each} likeliest objects and the "
    f"{Pairing().people_each} nearest people",
    "People listed under a drawing": f"{MAX_PEOPLE}",
    "A drawing's longer side": f"{MAX_LONGER_SIDE:,} pixels",
    "Frames of a track that training holds": f"{MAX_FRAMES}",
}


def test_the_page_states_the_codes_limits():
    text = (DOCS / "limits.md").read_text("utf-8")
    rows = dict(re.findall(r"^\| (\w[^|]*) \| ([^|]+) \|", text, re.MULTILINE))
    assert set(rows) == set(STATED)
    for name, start in STATED.items():
        assert re.match(rf"{re.escape(start)}(?!,?\d)", rows[name]), name


def test_phrases_are_refused_at_the_first_one_too_many(tmp_path):
    allowed = "".join(f"waving {number}\n" * 2 for number in range(wording.MAX_PHRASES))
    (path := tmp_path / "phrases.txt").write_text(allowed)
    assert len(wording.checked(wording.read_phrases(path))) == wording.MAX_PHRASES
    for more, problem in (("sitting", "5000 phrases"), ("a" * 1001, "too long")):
        path.write_text(allowed + more)
        with pytest.raises(InputError, match=f"line 10001: .*{problem}"):
            wording.read_phrases(path)
    with pytest.raises(UsageError, match="too long"):
        wording.checked("a" * 1001)


def test_a_small_file_cannot_ask_for_endless_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_TRACKED_FRAMES", 20)
    (path := tmp_path / "gt/gt.txt").parent.mkdir()
    path.write_text("1,1,1,1,5,5\n10,1,1,1,5,5\n1,2,1,1,5,5\n10,2,1,1,5,5\n")
    assert len(tracks.read_tracks(tmp_path)) == 2
    path.write_text(path.read_text() + "1,3,1,1,5,5")
    with pytest.raises(InputError, match="over the limit"):
        tracks.read_tracks(tmp_path)


def test_a_crowd_too_large_to_score_is_refused(whodoes_command, write_lines):
    boxes = [{"label": "person", "box": [1, 2, 3, 4]}] * 7072
    path = write_lines("a.jsonl", [{"image": "a.jpg", "boxes": boxes}])
    outcome = whodoes_command("evaluate", path, path)
    assert outcome.status == 2 and "line 1: its 7072 labels by 7072 predictions" in outcome.err


def test_a_matlab_variable_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(matlab, "MAX_FILE_BYTES", 10_000)
    variables = {"small": np.zeros(1000), "large": np.zeros(2000)}
    savemat(path := tmp_path / "a.mat", variables, do_compression=True)
    assert matlab.read_variable(path, "small").size == 1000
    with pytest.raises(InputError, match="unpacked: over the limit"):
        matlab.read_variable(path, "large")
