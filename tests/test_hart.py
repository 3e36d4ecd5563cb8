"""HART's equations against plain restatements, and its graphs against their source."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close

from whodoes.hart import loss
from whodoes.hart.appearance import box_mask
from whodoes.hart.glimpse import SIGMA, Glimpse, cell_centres
from whodoes.hart.memory import MemoryEstimator, locate
from whodoes.hart.ridge import Correlation, ridge_step
from whodoes.hart.state import LSTMEstimator, Seen
from whodoes.runtime.folder import ModelFolder
from whodoes.track.crops import cut
from whodoes.track.model import TrackerDescription
from whodoes.training.tracker.recipes import RECIPES, Curriculum
from whodoes.training.tracker.save import Method, example_inputs


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def glimpse_inputs(frame, attention, side):
    crops = cut([frame], np.array([attention], float), side)
    inputs = {name: torch.tensor(array) for name, array in crops.items()}
    return inputs | {"places": cell_centres(side, inputs["xs"])}


def test_the_glimpse_is_two_gaussian_matrices():
    frame = np.random.default_rng(0).integers(0, 255, (40, 50, 3), np.uint8)

    def matrix(low, high, length):
        stride = (high - low) / 16
        means = low + (np.arange(16) + 0.5) * stride
        rows = np.exp(-0.5 * ((means[:, None] - np.arange(length) - 0.5) / (SIGMA * stride)) ** 2)
        return rows / rows.sum(1, keepdims=True)

    expected = matrix(8, 26, 40) @ frame[..., 1] @ matrix(10.5, 30, 50).T
    found = Glimpse()(**glimpse_inputs(frame, (10.5, 8, 30, 26), 16))
    np.testing.assert_allclose(found[0, ..., 1], expected, atol=0.1)


@given(st.floats(8, 40), st.floats(8, 40), st.floats(4, 200), st.floats(4, 200))
def test_a_glimpse_of_any_size_looks_where_it_should(x, y, width, height):
    ramps = np.indices((256, 256), np.uint8)[[1, 0, 0]].transpose(1, 2, 0)
    inputs = glimpse_inputs(ramps, (x, y, x + width, y + height), 32)
    found, places = Glimpse()(**inputs)[0] + 0.5, inputs["places"]
    assert inputs["crops"].numel() <= 3 * 49**2
    assert (found[0, :, 0] - x - width * places).abs().max() < 0.1 + width / 100
    assert (found[:, 0, 1] - y - height * places).abs().max() < 0.1 + height / 100


@pytest.fixture
def paper():
    estimator = LSTMEstimator(RECIPES["paper"].network).eval().requires_grad_(False)
    for weight in estimator.parameters():
        weight.normal_(0, 0.1)
    return estimator


def test_dynamic_filters_are_each_members_own_convolutions(paper):
    dorsal, fine = paper.dorsal, torch.randn(2, 64, 14, 14)
    psi = dorsal.predict(torch.randn(2, 100))
    for at in range(2):
        first, first_bias, second, second_bias = psi[at].split(dorsal.sizes)
        hidden = functional.conv2d(
            dorsal.norm(fine)[at], first.view(1, 1, 64, 5).permute(3, 2, 0, 1), first_bias
        )
        kernel = second.view(3, 3, 5, 5).permute(3, 2, 0, 1)
        hidden = functional.conv2d(functional.elu(hidden), kernel, second_bias, padding=1)
        assert_close(dorsal(fine, psi)[at], dorsal.static(functional.elu(hidden))[0])


def test_a_step_follows_the_state_equations(paper):
    seen, state = Seen(torch.randn(1, 64, 14, 14), None, torch.rand(1, 4)), torch.randn(1, 200)
    estimate = paper.step(seen, state)
    s, nu = estimate.mask.sigmoid(), paper.ventral(seen.fine, None)
    v = paper.mix(torch.cat([(nu * s).flatten(1), seen.place], 1))
    output, cell = paper.lstm(v, (state[:, :100], state[:, 100:]))
    assert_close(estimate.state, 0.95 * torch.cat([output, cell], 1) + 0.05 * state)
    step = paper.move_attention(torch.cat([output, paper.summary(s.flatten(1))], 1))
    low, high = estimate.attention.chunk(2, 1)
    moved = torch.cat([(low + high) / 2 - 0.5, (high - low).log()], 1)
    assert_close(moved, paper.c.tanh() * step)


def test_the_losses_match_their_formulas():
    truth, box = torch.tensor([[0.0, 0, 4, 4]]), torch.tensor([[2.0, 0, 6, 4]])
    assert loss.tracking_loss(box, truth).item() == pytest.approx(-math.log(8 / 24))
    spatial = loss.spatial_attention_loss(box, truth, torch.tensor([[0.0, 0, 8, 8]]))
    assert spatial.item() == pytest.approx(-math.log(8 / 16) - math.log(1 - 16 / 64))
    quarter, s = torch.tensor([[0.5, 0, 1, 0.5]]), torch.tensor([[[0.1, 0.8], [0.2, 0.3]]])
    assert box_mask(quarter, 2).tolist() == [[[0, 1], [0, 0]]]
    expected = (-math.log(0.8) - math.log(0.9 * 0.8 * 0.7) / 3) / 2
    assert loss.appearance_loss(s.logit(), quarter).item() == pytest.approx(expected)
    psi = torch.tensor([[1.0, 5], [3, -5]])
    assert loss.regulariser([torch.tensor([3.0, 4])], psi).item() == (25 + 4) / 2


def test_loss_weights_settle_at_the_inverse_of_each_loss():
    weights, losses = loss.LossWeights((1, 1), learned=True), torch.tensor([0.5, 4])
    optimiser = torch.optim.SGD(weights.parameters(), 0.03)
    for _ in range(200):
        optimiser.zero_grad()
        weights(losses).backward()
        optimiser.step()
    assert_close(weights.roots.square(), 1 / losses, rtol=1e-3, atol=0)


def test_the_curriculum_grows_past_a_falling_bar():
    cases = (5, 0.69), (5, 0.71), (29, 0.66), (30, 0.9)
    assert [Curriculum().after(*case) for case in cases] == [5, 6, 30, 30]


@pytest.mark.parametrize("size", [1, 3])
def test_solved_filters_are_ridge_regression(size):
    features, wanted = torch.randn(2, 2, 6, 6).double(), torch.randn(2, 36).double()
    found = ridge_step(Correlation(features, size), wanted, torch.tensor(0.7), 2 * size**2)
    patches = functional.unfold(features, size, padding=size // 2).unflatten(1, (2, -1))
    rows = patches.permute(0, 3, 2, 1).flatten(2)
    normal = rows.mT @ rows + 0.7 * torch.eye(2 * size**2)
    expected = torch.linalg.solve(normal, rows.mT @ wanted[..., None])[..., 0]
    assert_close(found, expected, rtol=0, atol=1e-4)


def test_the_peak_is_found_between_cells_and_the_nearer_of_two_wins():
    logits = torch.full((1, 10, 10), -20.0)
    logits[0, 4, 5] = logits[0, 4, 6] = 5
    logits[0, 0, 0] = 6
    assert_close(locate(logits, torch.tensor([[12.0]]))[0], torch.tensor([[0.6, 0.45]]))
    assert_close(locate(logits, torch.tensor([[0.0]]))[0], torch.tensor([[0.05, 0.05]]))


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("name", ["start", "step", "glance", "search"])
def test_the_shipped_tracker_matches_its_source(name, batch):
    folder = ModelFolder("default", "tracker")
    about, weights = folder.description(TrackerDescription), folder.weights()
    method = Method(MemoryEstimator(about.network), name).eval().requires_grad_(False)
    method.load_state_dict({key: torch.tensor(one) for key, one in weights.items()}, strict=False)
    inputs = example_inputs(method, batch)
    graph = folder.graph({key: weights[key] for key in about.graphs[name]}, 1, f"{name}.onnx")
    outputs, expected = graph(**{key: one.numpy() for key, one in inputs.items()}), method(inputs)
    for output, tensor in zip(
        outputs, expected if isinstance(expected, tuple) else [expected], strict=True
    ):
        np.testing.assert_allclose(output, tensor, rtol=2e-3, atol=2e-3)


def test_the_shipped_glimpse_matches_its_source(stage):
    inputs = glimpse_inputs(stage(), (-20, 30, 300.5, 90), 24)
    graph = ModelFolder("default", "tracker").graph({}, 1, "glimpse.onnx")
    (output,) = graph(**{name: one.numpy() for name, one in inputs.items()})
    np.testing.assert_allclose(output, Glimpse()(**inputs), atol=0.02)
