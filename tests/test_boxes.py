import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whodoes import boxes as geometry
from whodoes.detect.pairing import Pairing, choose_pairs
from whodoes.detect.proposals import Proposals, merge_duplicates
from whodoes.detect.windows import MAX_WINDOWS, split

corner, side = st.integers(0, 19), st.integers(0, 20)
boxes = st.builds(
    lambda x, y, w, h: np.array([x, y, x + w, y + h], float), corner, corner, side, side
)


def painted(box):
    grid = np.zeros((40, 40), bool)
    x1, y1, x2, y2 = box.astype(int)
    grid[y1:y2, x1:x2] = True
    return grid


@given(boxes, boxes)
def test_iou_counts_shared_pixels(first, second):
    both, either = painted(first) & painted(second), painted(first) | painted(second)
    assert geometry.iou(first, second) == pytest.approx(both.sum() / max(either.sum(), 1))


@given(boxes)
def test_coverage_is_each_cells_painted_share(box):
    expected = painted(box).reshape(4, 10, 8, 5).mean((1, 3)).ravel()
    np.testing.assert_allclose(geometry.coverage(box[None] / 40, 4, 8)[0], expected, atol=1e-6)


@given(st.integers(1, 60000), st.integers(1, 60000), st.floats(0, 1), st.floats(0, 1))
def test_every_point_belongs_to_one_window_that_shows_it(width, height, x, y):
    point = np.array([[x * width, y * height] * 2])
    windows = split(width, height)
    (owner,) = [window for window in windows if len(window.owns(point))]
    assert len(owner.touches(point)) == 1
    assert len(windows) <= MAX_WINDOWS


@given(st.lists(st.tuples(boxes, st.integers(0, 2)), min_size=1, max_size=60))
def test_every_person_is_paired_and_pairs_grow_with_the_crowd(things):
    corners, labels = map(np.array, zip(*things, strict=True))
    found = Proposals(corners, labels, np.ones(len(things)))
    pairs = choose_pairs(found, Pairing())
    assert sorted(pairs[pairs[:, 1] < 0, 0]) == list(found.people)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert len(np.unique(pairs, axis=0)) == len(pairs)
    assert len(pairs) <= len(found.people) * (1 + Pairing().objects_each + Pairing().people_each)


def test_two_people_are_a_pair():
    found = Proposals(np.array([[0.0, 0, 5, 9], [6, 0, 11, 9]]), np.zeros(2, int), np.ones(2))
    assert {(0, 1), (1, 0)} <= set(map(tuple, choose_pairs(found, Pairing()).tolist()))


@pytest.mark.parametrize(("second_score", "kept"), [(0.98, 2), (0.5, 1)])
def test_overlapping_people_merge_unless_both_are_sure(second_score, kept):
    corners = np.array([[0.0, 0, 100, 100], [20, 0, 120, 100]])
    found = Proposals(corners, np.zeros(2, int), np.array([0.99, second_score]))
    assert len(merge_duplicates(found)) == kept
