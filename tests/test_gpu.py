"""`--device cuda`, with the CPU in the GPU's place. Its float16 is slow, so inputs are small."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient

import whodoes
from whodoes import boxes as geometry
from whodoes.pretrained import sources
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime import gpu
from whodoes.runtime.batching import Batched, DeviceFull
from whodoes.runtime.folder import MODELS
from whodoes.runtime.network import Hardware
from whodoes.server.app import create_app
from whodoes.server.services import Settings


class OnTheCpu(gpu.SourceModule):
    def __init__(self, module, device, half):
        assert (device, half) == ("cuda", True)
        super().__init__(module, "cpu", half)


@pytest.fixture(scope="module", autouse=True)
def stand_in():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "device_count", lambda: 1)
        patch.setattr(gpu, "SourceModule", OnTheCpu)
        patch.setattr(sources, "filled_source", cache(sources.filled_source))
        yield


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    folder = shutil.copytree(MODELS / "interactions/fast", tmp_path_factory.mktemp("gpu") / "small")
    about = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(about | {"detector_pixels": 25_000}))
    return folder


def together(network, most, calls):
    """Each call's future, and the sizes of the batches. All come while the first is running."""
    sizes, running, all_here = [], threading.Event(), threading.Event()

    def held(**inputs):
        running.set()
        all_here.wait()
        sizes.append(len(next(iter(inputs.values()))))
        return network(**inputs)

    batched, futures = Batched(held, most), []
    with ThreadPoolExecutor(len(calls)) as pool:
        for at, inputs in enumerate(calls):
            futures.append(pool.submit(batched, **inputs))
            while not running.is_set() or len(batched._waiting) < at:
                time.sleep(0.001)
        all_here.set()
    return futures, sizes


def numbered(*shapes):
    return [{"x": np.full(shape, at, np.float32)} for at, shape in enumerate(shapes)]


def test_calls_of_one_shape_share_a_batch_and_get_their_own_rows():
    calls = numbered((1, 2), (1, 3), (1, 2), (4, 3), (1, 3), (1, 3), (1, 2))
    futures, sizes = together(lambda x: [x, -x], 3, calls)
    assert sizes == [1, 6, 2, 1]
    for future, call in zip(futures, calls, strict=True):
        np.testing.assert_array_equal(future.result(), [call["x"], -call["x"]], strict=True)


def test_an_error_reaches_everyone_in_its_batch_and_nobody_else():
    futures, _ = together(lambda x: [x[:, 2]], 4, numbered((1, 3), (1, 2), (1, 2), (1, 3)))
    assert [isinstance(one.exception(), IndexError) for one in futures] == [0, 1, 1, 0]


class Cramped(torch.nn.Module):
    def forward(self, x):
        if x.numel() > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2 GiB.")
        return x


def test_batches_shrink_until_they_fit():
    calls = numbered(*[(1, 1)] * 9, (1, 3))
    (*futures, too_big), sizes = together(OnTheCpu(Cramped(), "cuda", True), 8, calls)
    assert [one.result()[0].item() for one in futures] == list(range(9))
    assert sizes == [1, 8, 4, 2, 2, 2, 2, 1]
    assert isinstance(too_big.exception(), DeviceFull)


@pytest.mark.parametrize("fails", ["forward", "to"])
@pytest.mark.parametrize("kind", [torch.OutOfMemoryError, torch.AcceleratorError])
def test_a_full_gpu_gives_one_line(kind, fails, whodoes_command, portrait_path, monkeypatch):
    def full(*_, **__):
        raise kind("CUDA error: out of memory\nCompile with TORCH_USE_CUDA_DSA.")

    monkeypatch.setattr(sources.filled_source("detr"), fails, full)
    done = whodoes_command("detect", portrait_path, "--device", "cuda")
    (line,) = done.err.splitlines()
    assert done.status == 3 and "out of memory" in line and "use the device cpu" in line


def test_only_a_row_that_overflows_is_run_in_full_precision():
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(layer.weight, 1000)
    (output,) = OnTheCpu(layer, "cuda", True)(input=np.float32([[1.0001], [100]]))
    assert output.dtype == np.float32 and output.tolist() == [[1000], [100_000]]


def likeness(first, second):
    return np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second)


# The first three graphs are in int8, which moves them much further than float16 does.
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("detr", 0.95),
        ("resnet18", 0.99),
        ("siglip-image", 0.9),
        ("siglip-pooling", 0.9999),
        ("siglip-text", 0.9999),
    ],
)
def test_half_precision_agrees_with_the_graph_and_with_float(name, least, portrait):
    random = np.random.default_rng(0)
    inputs = {
        "detr": {"pictures": np.asarray(portrait.resize((128, 160)))[None]},
        "resnet18": {"pixels": np.asarray(portrait.resize((64, 80)), np.float32)[None]},
        "siglip-image": {"pictures": np.asarray(portrait.resize((224, 224)))[None]},
        "siglip-pooling": {
            "tokens": random.standard_normal((196, 768), np.float32),
            "coverage": np.tril(np.ones((3, 196), np.float32), 50),
        },
        "siglip-text": {"tokens": random.standard_normal((1, 64, 768), np.float32)},
    }[name]
    halves, graphs = (
        load_pretrained(name, Hardware(device=device))(**inputs) for device in ("cuda", "cpu")
    )
    floats = OnTheCpu.__base__(sources.filled_source(name), "cpu", half=False)(**inputs)
    for half, graph, full in zip(halves, graphs, floats, strict=True):
        assert (half.shape, half.dtype) == (graph.shape, graph.dtype)
        assert likeness(half, graph) > least and likeness(half, full) > 0.999
        assert not np.array_equal(half, full)


def test_a_picture_does_not_depend_on_its_batch_mates(portrait):
    picture = np.asarray(portrait.resize((64, 96)))[None]
    calls = [{"pictures": one} for one in (picture, 255 - picture, picture)]
    futures, sizes = together(OnTheCpu(sources.filled_source("detr"), "cuda", True), 4, calls)
    assert sizes == [1, 2]
    for alone, mate, joined in zip(*(one.result() for one in futures), strict=True):
        np.testing.assert_allclose(joined, alone, atol=0.02)
        assert np.abs(mate - alone).max() > 0.1


def assert_same_person(record, expected):
    best = max(record["boxes"], key=lambda one: one["score"])
    assert best["label"] == "person" and record["interactions"]
    assert geometry.iou(np.array(best["box"]), np.array(expected.boxes[0].box)) > 0.9


def test_detect(whodoes_command, small_model, portrait, tmp_path):
    photos = [tmp_path / "a.png", tmp_path / "b.png"]
    portrait.save(photos[0])
    portrait.reduce(2).save(photos[1])
    done = whodoes_command("detect", *photos, "--model", small_model, "--device", "cuda")
    assert done.status == 0
    for record, scene in zip(done.records, whodoes.Detector(small_model).many(photos), strict=True):
        assert_same_person(record, scene)


def test_events(whodoes_command, small_model, write_video, portrait):
    video = write_video("a.mp4", [np.asarray(portrait.resize((128, 160)))] * 5)
    on_gpu, on_cpu = (
        whodoes_command("events", video, "--model", small_model, "--device", device).records
        for device in ("cuda", "cpu")
    )
    first, expected = (max(events, key=lambda one: one["score"]) for events in (on_gpu, on_cpu))
    assert first == expected | {"score": pytest.approx(expected["score"], abs=0.1)}


def test_serve(small_model, portrait_path):
    app = create_app(Settings(model=str(small_model), hardware=Hardware(device="cuda")))
    with TestClient(app, "http://127.0.0.1:8765") as client:
        answer = client.post("/api/detect", content=portrait_path.read_bytes())
    assert_same_person(answer.json(), whodoes.Detector(small_model)(portrait_path))
