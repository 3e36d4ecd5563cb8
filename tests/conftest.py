import json
import os
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

from whodoes.cli.main import main
from whodoes.drawing.pictures import matplotlib_file

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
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
