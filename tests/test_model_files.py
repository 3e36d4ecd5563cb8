"""The first-run cache, and model folders."""

import json
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import whodoes
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime.folder import MODELS
from whodoes.runtime.network import Hardware

FAST = (MODELS / "interactions/fast/model.json").read_text()
LOAD = (
    "from whodoes.pretrained.loading import Hardware, load_pretrained\n"
    "load_pretrained('siglip-pooling', Hardware())"
)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WHODOES_CACHE", str(tmp_path))
    return tmp_path / "graphs"


def assert_sound(cache):
    pooling = load_pretrained("siglip-pooling", Hardware())
    tokens, coverage = np.ones((196, 768), np.float32), np.ones((1, 196), np.float32)
    assert np.linalg.norm(pooling(tokens=tokens, coverage=coverage)) == pytest.approx(1, abs=1e-4)
    assert len(list(cache.glob("*/"))) == 1


def test_an_interrupted_first_run_leaves_a_sound_cache(empty_cache, monkeypatch):
    def interrupted(model, path, **options):
        path.write_bytes(b"half a graph")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(onnx, "save", interrupted)
        load_pretrained("siglip-pooling", Hardware())
    assert_sound(empty_cache)


def test_concurrent_first_runs_leave_a_sound_cache(empty_cache):
    runs = [subprocess.Popen([sys.executable, "-c", LOAD]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert_sound(empty_cache)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("model.json", json.dumps({"format": 99, "kind": "interactions"}), "Upgrade"),
        ("model.json", "{", "Copy the whole"),
        ("model.json", FAST.replace('"hold",', ""), "not those of the weights"),
        ("model.json", FAST.replace("0.811", "NaN"), "not finite"),
        ("weights.safetensors", "cut short", "cannot be read"),
        ("graph.onnx", "cut short", "cannot be loaded"),
    ],
)
def test_a_damaged_model_names_its_file(tmp_path, name, content, problem):
    folder = shutil.copytree(MODELS / "interactions/fast", tmp_path / "model")
    (folder / name).write_text(content)
    with pytest.raises(whodoes.ModelError, match=f"{name}: .*{problem}"):
        whodoes.Detector(folder)
