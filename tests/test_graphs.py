"""Shipped graphs against their sources, and our sources against `transformers`."""

import numpy as np
import onnx
import pytest
import torch
import transformers

from whodoes import boxes as geometry
from whodoes.detect.model import InteractionModel
from whodoes.gtnet.network import GTNet
from whodoes.pretrained.loading import load_pretrained
from whodoes.pretrained.sources import SOURCES, filled_source
from whodoes.pretrained.text import TextEncoder
from whodoes.runtime import hub
from whodoes.runtime.checkpoints import CHECKPOINTS
from whodoes.runtime.folder import ModelFolder
from whodoes.runtime.gpu import SourceModule
from whodoes.runtime.network import Graph, Hardware
from whodoes.runtime.store import DATA, GRAPHS
from whodoes.training.interactions.save import example_inputs


def source_module(name):
    return SourceModule(filled_source(name), "cpu", half=False)


def cosines(first, second):
    norms = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return (first * second).sum(-1) / norms


@pytest.fixture
def examples(portrait):
    """At sizes that the export did not use."""
    random = np.random.default_rng(0)
    return {
        "detr": {"pictures": np.asarray(portrait.resize((384, 448)))[None]},
        "resnet18": {"pixels": np.asarray(portrait.resize((64, 80)), np.float32)[None]},
        "siglip-image": {"pictures": np.asarray(portrait.resize((224, 224)))[None]},
        "siglip-pooling": {
            "tokens": random.normal(size=(196, 768)).astype(np.float32),
            "coverage": random.random((1, 196), np.float32),
        },
        "siglip-text": {"tokens": random.normal(size=(1, 64, 768)).astype(np.float32)},
    }


@pytest.mark.parametrize("name", SOURCES)
def test_a_weightless_graph_matches_its_source(name, examples):
    path = GRAPHS / f"{name}.onnx"
    blanks = onnx.load(path, load_external_data=False).graph.initializer
    weights = {one.name: CHECKPOINTS[name].tensor(one.name) for one in blanks if one.external_data}
    outputs = Graph(path.read_bytes(), 2, weights)(**examples[name])
    for output, expected in zip(outputs, source_module(name)(**examples[name]), strict=True):
        np.testing.assert_allclose(output, expected, rtol=2e-3, atol=2e-3)


def test_int8_detr_finds_the_person_that_float_finds(examples):
    def person(network):
        classes, shapes, _ = network(**examples["detr"])
        best = shapes[0, classes[0, :, 1].argmax()]
        assert classes[0, :, 1].max() > 0.95
        return geometry.around(best[:2], best[2:])

    quantised = load_pretrained("detr", Hardware())
    assert geometry.iou(person(quantised), person(source_module("detr"))) > 0.95


@pytest.fixture(scope="module")
def reference_siglip():
    with hub.hub_errors(hub.SIGLIP.repository, "the reference"):
        model = transformers.SiglipModel.from_pretrained(
            hub.SIGLIP.repository, revision=hub.SIGLIP.revision
        )
    return model.eval().requires_grad_(False)


def test_int8_image_embedding_agrees_with_transformers(reference_siglip, examples):
    pictures = examples["siglip-image"]["pictures"]
    (tokens,) = load_pretrained("siglip-image", Hardware())(pictures=pictures)
    pooling = load_pretrained("siglip-pooling", Hardware())
    (ours,) = pooling(tokens=tokens.reshape(196, -1), coverage=np.ones((1, 196), np.float32))
    scaled = torch.tensor(pictures).permute(0, 3, 1, 2) / 127.5 - 1
    assert cosines(ours, reference_siglip.vision_model(scaled).pooler_output.numpy()) > 0.98


def test_phrase_vectors_agree_with_transformers(reference_siglip):
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(hub.SIGLIP_TOKENIZER.fetch()), pad_token="<pad>"
    )
    ids = tokenizer(["riding a horse"], padding="max_length", max_length=64).input_ids
    expected = reference_siglip.text_model(torch.tensor(ids)).pooler_output.numpy()
    assert cosines(TextEncoder(Hardware())(["Riding a horse"]), expected) > 0.9999


@pytest.mark.parametrize("name", ["default", "fast"])
@pytest.mark.parametrize(("boxes", "pairs"), [(2, 1), (9, 20)])
def test_a_shipped_gtnet_matches_its_source(name, boxes, pairs):
    model = InteractionModel(name)
    network = GTNet(model.description.network).eval()
    weights = ModelFolder(name, "interactions").weights()
    network.load_state_dict({key: torch.tensor(weights[key]) for key in network.state_dict()})
    torch.manual_seed(0)
    inputs = example_inputs(network.settings, 1, boxes, pairs, len(model.lexicon.verbs), cells=30)
    with torch.no_grad():
        expected = network(inputs | {"verbs": torch.tensor(model.lexicon.verbs)})
    outputs = model.run({key: value.numpy() for key, value in inputs.items() if key != "verbs"})
    for output, tensor in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(output, tensor, rtol=2e-3, atol=2e-3)


def test_shipped_data_is_small():
    assert sum(path.stat().st_size for path in DATA.rglob("*") if path.is_file()) < 40e6
