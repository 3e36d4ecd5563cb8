"""Each of the paper's equations against a plain restatement, one pair at a time."""

import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from whodoes.detect.features import FeatureMap
from whodoes.detect.pairing import pixel_inputs
from whodoes.gtnet.baseline import max_pool
from whodoes.gtnet.guidance import Guide, spatial_maps
from whodoes.gtnet.inference import FC_P_PACE, lis, log_scores
from whodoes.gtnet.loss import symmetric_cross_entropy
from whodoes.gtnet.network import GTNet
from whodoes.gtnet.pairs import rival_maxima
from whodoes.gtnet.settings import GTNetSettings
from whodoes.training.interactions.samples import collate
from whodoes.training.interactions.save import example_inputs

SMALL = GTNetSettings(
    channels=12, components=10, text_width=6, embedding_width=6, width=8, tx_heads=2
)


@pytest.fixture(autouse=True)
def without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def network():
    network = GTNet(SMALL).eval()
    for weight in network.parameters():
        weight.normal_(0, 0.3)
    return network


@pytest.fixture
def inputs():
    return example_inputs(SMALL, batch=1, boxes=4, pairs=5, verbs=3, cells=9)


def joined(layer, person, thing):
    weight = torch.cat([layer.person.weight, layer.object.weight], 1)
    return weight @ torch.cat([person, thing]) + layer.person.bias


def normalised(vector, norm):
    spread = (vector.var(unbiased=False) + norm.eps).sqrt()
    return (vector - vector.mean()) / spread * norm.weight + norm.bias


def test_region_features_are_pooled_refined_and_averaged(network, inputs):
    baseline, cells = network.vision.baseline, torch.randn(1, 9, 10)
    f_h, _, f_g = baseline.regions(cells, inputs["bins"], inputs["inside"])
    refined = []
    for shares, place in zip(inputs["bins"][0, 2], baseline.person.places.weight, strict=True):
        pooled = sum(share * cell for share, cell in zip(shares, cells[0], strict=True))
        pooled = pooled / shares.sum()
        refined.append(pooled + baseline.person.block(pooled + place))
    assert_close(f_h[0, 2], sum(refined) / 4)
    whole = cells[0].mean(0)
    context = baseline.context
    assert_close(f_g[0, 0], whole + context.block(whole + context.places.weight[0]))


def test_equations_1_and_2_project_the_concatenated_features(network, inputs):
    vision, pairs = network.vision, inputs["pairs"]
    f_h, f_o, f_g = torch.randn(1, 4, 10), torch.randn(1, 4, 10), torch.randn(1, 1, 10)
    f_b, f_q = vision.baseline(f_h, f_o, f_g, pairs), vision.fc_t(f_h, f_o, pairs)
    for at, (person, thing) in enumerate(pairs[0]):
        own = f_h[0, person], f_o[0, thing]
        context = vision.baseline.fc_b_context.weight @ f_g[0, 0]
        assert_close(f_b[0, at], (joined(vision.baseline.fc_b, *own) + context).relu())
        assert_close(f_q[0, at], joined(vision.fc_t, *own))


def test_spatial_map_marks_each_box_in_its_own_channel():
    person, thing = torch.tensor([[[0, 0, 0.5, 0.25]]]), torch.tensor([[[0.75, 0.25, 0.875, 0.5]]])
    expected = torch.zeros(2, 4, 4)
    expected[0, :2, :2] = 1
    expected[1, 2:, 3] = 0.5
    assert_close(spatial_maps(person, thing, torch.tensor([[1, 0.5]]), 4)[0, 0], expected)


def test_semantic_guidance_projects_both_words(network, inputs):
    words = inputs["words"]
    f_w = network.semantic(words, inputs["pairs"])
    for at, (person, thing) in enumerate(inputs["pairs"][0]):
        plain = joined(network.semantic.fc_w, words[0, person], words[0, thing])
        assert_close(f_w[0, at], plain.relu())


def test_equations_3_and_10_multiply_element_by_element():
    vectors = torch.tensor([[1.0, 2], [3, 4], [5, 6]])
    assert Guide(SMALL)(*vectors).tolist() == [15, 48]


def test_equations_4_to_9_stack_guided_attention(network):
    stack, cells, covered = network.vision.tx, torch.randn(1, 9, 10), torch.rand(1, 2, 5, 9)
    f_q, f_s, f_w = torch.randn(3, 1, 5, 8)
    f_c, attention = stack(f_q, f_s, f_w, cells, covered, torch.ones(1, 9))
    keys, values = stack.conv_k(cells[0]), stack.conv_v(cells[0])
    for pair in range(5):
        state = f_q[0, pair]
        for layer in stack.layers:
            query, heard, maps = state * f_s[0, pair] * f_w[0, pair], [], []
            for head, part in enumerate((slice(0, 4), slice(4, 8))):
                logits = torch.stack([query[part] @ key[part] / math.sqrt(4) for key in keys])
                weights = (logits + layer.focus[head] @ covered[0, :, pair]).exp()
                maps.append(weights / weights.sum())
                heard.append(maps[-1] @ values[:, part])
            state = normalised(torch.cat(heard) + query, layer.first_norm)
            state = normalised(state + layer.fc_c(state), layer.second_norm)
        assert_close(f_c[0, pair], state)
        assert_close(attention[0, pair], sum(maps) / 2)


def test_equations_11_and_12_read_the_right_features(network, inputs):
    inference, verbs = network.vision.inference, inputs["verbs"]
    f_b, f_br, f_c = torch.randn(3, 1, 1, 8)
    logits, proposal = inference(f_b, f_br, f_c, verbs)
    fused = inference.fc_p.project(torch.cat([f_b, f_br, f_c], 2))[0, 0]
    for at, verb in enumerate(verbs):
        row = inference.fc_p.rows(verb * FC_P_PACE)
        assert_close(logits[0, 0, at], 0.2 * row[1:] @ fused + row[0])
    assert_close(proposal, inference.fc_pb(torch.cat([f_b, f_br], 2)))


def test_lis_has_the_published_values():
    assert lis(torch.tensor([0.6, 0.9, 1])).tolist() == pytest.approx([0.021, 0.39, 0.99], abs=5e-3)


def test_equation_13_multiplies_verb_proposal_and_lis(inputs):
    logits, proposal, scores = torch.randn(1, 5, 3), torch.randn(1, 5, 1), inputs["scores"]
    final = log_scores(logits, proposal, scores, inputs["pairs"], power=1).exp()
    for at, (person, thing) in enumerate(inputs["pairs"][0]):
        boxes = lis(scores[0, person]) * lis(scores[0, thing])
        assert_close(final[0, at], logits[0, at].sigmoid() * proposal[0, at].sigmoid() * boxes)


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("score", [0.02, 0.5, 0.97])
def test_equation_14_is_cross_entropy_both_ways(label, score):
    predicted, true = [1 - score, score], [1 - label, label]
    forward = -sum(t * math.log(p) for p, t in zip(predicted, true, strict=True))
    reverse = -sum(p * math.log(max(t, 1e-4)) for p, t in zip(predicted, true, strict=True))
    loss = symmetric_cross_entropy(torch.tensor(score).log(), torch.tensor(float(label)), 0.7, 0.3)
    assert loss.item() == pytest.approx(0.7 * forward + 0.3 * reverse, rel=1e-4)


def test_people_compete_for_an_object_but_not_for_the_null_object():
    pairs = torch.tensor([[[1, 0], [2, 0], [1, 3], [2, 3]]])
    of_person, of_object = rival_maxima(torch.tensor([[[1.0], [2], [3], [4]]]), pairs, 4)
    assert of_person.flatten().tolist() == [3, 4, 3, 4]
    assert of_object.flatten().tolist() == [1, 2, 4, 4]


def test_padding_in_a_batch_changes_no_score(network, inputs):
    larger = example_inputs(SMALL, batch=1, boxes=7, pairs=11, verbs=3, cells=15)
    samples = [
        {name: np.asarray(value[0]) for name, value in one.items() if name != "verbs"}
        for one in (inputs, larger)
    ]
    together = network(collate(samples, "cpu") | {"verbs": inputs["verbs"]})[0]
    assert_close(together[0, :5], network(inputs)[0][0])


def test_a_verb_is_scored_alike_whatever_else_is_asked(network, inputs):
    alone = inputs | {"verbs": inputs["verbs"][:1], "possible": inputs["possible"][..., :1]}
    assert_close(network(alone)[0], network(inputs)[0][..., :1])


PUBLISHED = SMALL.model_copy(update={"design": "published", "verb_count": 3, "embedding_width": 0})


def test_the_published_roi_pooling_takes_each_bins_maximum():
    cells, box = torch.randn(25, 25, 6), np.array([[3, 1, 20, 25]], np.float32)
    features = FeatureMap(cells.numpy(), np.array([0, 0, 25, 25], np.float32))
    bins = torch.tensor(pixel_inputs(box, features, np.zeros((1, 0)), 10)["bins"])
    null, pooled = max_pool(
        (bins * (bins > 1e-4)).flatten(0, 1)[None], cells.flatten(0, 1)[None], 4
    )[0].chunk(2)
    plain = torch.nn.functional.adaptive_max_pool2d(cells[1:, 3:20].permute(2, 0, 1), 10)
    assert_close(pooled, plain.flatten(1).T)
    assert not null.any()


@pytest.mark.parametrize(
    ("changes", "unread"),
    [
        ({}, set()),
        ({"spatial_guidance": False}, {"boxes"}),
        ({"semantic_guidance": False}, {"words"}),
        ({"tx_layers": 0}, set()),
        ({"guidance": "concatenation"}, set()),
        ({"proposal": False}, set()),
        ({"key_width": 4}, set()),
        ({"map_size": 4}, set()),
    ],
)
def test_each_row_of_tables_3_to_5_is_a_setting(changes, unread):
    def scores(settings, **other):
        torch.manual_seed(0)
        network, inputs = GTNet(settings).eval(), example_inputs(settings, 1, 4, 5, 3, 9)
        for name, weight in network.named_parameters():
            weight.normal_(0.1, 0.3, generator=torch.manual_seed(len(name)))
        return network(inputs | {name: inputs[name] * by for name, by in other.items()}).log_scores

    settings = PUBLISHED.model_copy(update=changes)
    usual = scores(settings)
    assert torch.equal(usual, scores(PUBLISHED)) == (not changes)
    same = {
        name
        for name in ("boxes", "words", "cells")
        if torch.equal(usual, scores(settings, **{name: 0.5}))
    }
    assert same == unread
