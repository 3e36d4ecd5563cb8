import csv
import json
import subprocess
import sys

import pytest
from PIL import Image

FAST = ("--model", "fast", "--min-score", 0.2)


def test_demo_draws_without_pytorch_or_a_network(whodoes_command, tmp_path):
    assert whodoes_command("demo").status == 0
    program = (
        "import sys; from whodoes.cli.main import main\n"
        "sys.modules['torch'] = None\n"
        "sys.addaudithook(lambda event, _: event == 'socket.connect' and sys.exit('connected'))\n"
        "sys.exit(main(['demo']))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert json.loads(done.stdout)["interactions"]
    assert [path.name for path in tmp_path.iterdir()] == ["whodoes-demo.jpg"]


def test_a_broken_photo_gets_a_record_and_the_rest_go_on(whodoes_command, portrait, tmp_path):
    (tmp_path / "a.jpg").write_text("not a photo")
    portrait.save(tmp_path / "b é.JPG")
    outcome = whodoes_command("detect", ".", *FAST)
    broken, good = outcome.records
    assert (outcome.status, set(broken), good["image"]) == (1, {"image", "error"}, "b é.JPG")
    assert good["interactions"]
    assert outcome.err.count("\n") == 1 and "a.jpg" in outcome.err


def test_csv_keeps_empty_photos_and_formulas_stay_text(whodoes_command, portrait, tmp_path):
    portrait.save(tmp_path / "=1+1.jpg")
    Image.new("RGB", (9, 9)).save(tmp_path / "empty.png")
    assert whodoes_command("detect", ".", "--out", "r.csv", *FAST).status == 0
    *found, empty = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    assert {row["image"] for row in found} == {"./=1+1.jpg"}
    assert all(row["verb"] and float(row["person_x2"]) > 400 for row in found)
    assert (empty["image"], empty["verb"]) == ("empty.png", "")


def test_a_terminal_gets_a_table(whodoes_command, portrait_path, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    heading, name, first, *_ = whodoes_command("detect", portrait_path, *FAST).out.splitlines()
    assert heading.split() == ["PERSON", "VERB", "OBJECT", "SCORE"]
    assert name.endswith("grace_hopper.jpg") and first.startswith("  #0 at ")


def test_paths_are_relative_to_the_results_file(whodoes_command, portrait, tmp_path):
    portrait.save(tmp_path / "a.jpg")
    whodoes_command("detect", "a.jpg", "--out", "deep/r.jsonl", *FAST)
    assert json.loads((tmp_path / "deep/r.jsonl").read_text())["image"] == "../a.jpg"


def test_drawings_never_replace_a_photo_or_each_other(whodoes_command, portrait, tmp_path):
    (tmp_path / "other").mkdir()
    names = ["a.jpg", "a.png", "other/a.jpg"]
    for name in names:
        portrait.save(tmp_path / name)
    original = (tmp_path / "a.jpg").read_bytes()
    for _ in range(2):
        assert whodoes_command("detect", *names, "--draw", ".", *FAST).status == 0
    assert (tmp_path / "a.jpg").read_bytes() == original
    assert sorted(path.stem for path in tmp_path.glob("a-*")) == ["a-2", "a-3", "a-4"]


def test_boxes_file_and_explanations(whodoes_command, portrait, write_lines, tmp_path):
    for name in ("a.jpg", "b.jpg"):
        portrait.save(tmp_path / name)
    boxes = [{"label": "human", "box": [10, 15, 510, 600]}]
    file = write_lines("boxes.jsonl", [{"image": "a.jpg", "boxes": boxes}])
    options = "--boxes", file, "--draw", "out", "--explain", "--min-score", 0.2
    given, missing = whodoes_command("detect", ".", *options).records
    assert given["boxes"] == boxes and "no boxes for this photo" in missing["error"]
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"a.jpg", "a.person0.jpg"}


@pytest.mark.parametrize(
    ("words", "status", "problem"),
    [
        (["a.jpg", "--out", "old.jsonl"], 2, "--overwrite"),
        (["a.jpg", "--boxes", "old.jsonl", "--out", "old.jsonl", "--overwrite"], 2, "an input"),
        (["a.jpg", "--out", "r.txt"], 2, ".jsonl or .csv"),
        (["a.jpg", "--min-score", "50"], 2, "from 0 to 1"),
        (["a.jpg", "--threads", "0"], 2, "1 or more"),
        (["a.jpg", "--nonsense"], 2, "--help"),
        (["a.jpg", "--model", "huge", "--out", "old.jsonl", "--overwrite"], 3, "default, fast"),
        (["."], 2, "no photos"),
        ([], 2, "name a photo"),
    ],
)
def test_refusals_are_one_line_and_lose_nothing(whodoes_command, tmp_path, words, status, problem):
    (tmp_path / "old.jsonl").write_text("kept")
    outcome = whodoes_command("detect", *words)
    assert (outcome.status, outcome.err.count("\n")) == (status, 1)
    assert problem in outcome.err
    assert (tmp_path / "old.jsonl").read_text() == "kept"
