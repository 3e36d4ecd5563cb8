"""Work that is spared, and the same answers without it."""

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image, ImageDraw

import whodoes
from whodoes import boxes as geometry
from whodoes.drawing.captions import Captions
from whodoes.drawing.pictures import font
from whodoes.media.video import Frame
from whodoes.privacy.masks import PeopleFinder
from whodoes.privacy.stillness import Stillness
from whodoes.privacy.veil import Veil
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Graph, Hardware
from whodoes.runtime.quantise import fill
from whodoes.timeline.follow import Carrier, Follower, Point
from whodoes.timeline.gaze import Gaze
from whodoes.timeline.shots import Moment
from whodoes.track.model import TrackerModel
from whodoes.track.patch import Patch

FACE = np.array([60, 80, 120, 150])


def frames_of(pictures, fps):
    return [Frame(at, at / fps, lambda own=one: own) for at, one in enumerate(pictures)]


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a method, which still runs."""

    def counted(owner, name):
        made, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: made.append(1) or real(*given))
        return made

    return counted


@pytest.mark.parametrize("shift", [(0, 0), (4, -5), (-1, 2)])
def test_a_patch_is_found_to_a_fraction_of_a_cell(stage, shift):
    patch, centre = Patch(stage(FACE), FACE), geometry.centres(FACE)
    found = patch.find(stage(FACE + np.tile(shift, 2)), centre, 0.7)
    assert found == pytest.approx(centre + shift, abs=0.7)


def test_a_patch_that_is_gone_far_or_plain_is_not_found(stage):
    patch, centre = Patch(stage(FACE), FACE), geometry.centres(FACE)
    assert patch.find(stage(), centre, 0.7) is None
    assert patch.find(stage(FACE + 14), centre, 0.7) is None
    grey = np.full((320, 480, 3), 90, np.uint8)
    assert Patch(grey, FACE).find(grey, centre, -1) is None


def test_calm_frames_are_spared_and_a_loss_is_still_seen_at_once(stage, calls):
    steps = calls(TrackerModel, "step")
    target = whodoes.Tracker(threads=1).start(stage(FACE), FACE)
    for shift in range(1, 41):
        assert geometry.iou(np.array(target.update(stage(FACE + shift)).box), FACE + shift) > 0.8
    assert 20 <= len(steps) < 30
    if target.patch is None:
        target.update(stage(FACE + 41))
    assert target.patch and not target.update(stage()).visible


def test_a_lamp_does_not_hide_a_dim_change():
    night = np.full((240, 320, 3), 12, np.uint8)
    night[:20, :20] = 255
    stillness = Stillness(tries=1)
    assert [stillness.parts(Image.fromarray(night))[0].due for _ in range(2)] == [True, False]
    night[100:200, 100:130] += 8
    assert stillness.parts(Image.fromarray(night))[0].due


def test_many_targets_give_one_result_on_any_number_of_threads(stage):
    boxes = [(20 + 50 * at, 30 * at, 60 + 50 * at, 50 + 30 * at) for at in range(9)]
    first, results = stage(*boxes), []
    for threads in (1, 3):
        tracker = whodoes.Tracker(threads=threads)
        targets = [tracker.start(first, box) for box in boxes]
        results.append([tracker.update(targets, np.roll(first, at, 1)) for at in range(1, 6)])
    assert results[0] == results[1]


def test_a_follower_slides_until_hart_is_due_and_is_lost_when_its_target_goes(stage, calls):
    steps = calls(TrackerModel, "step")
    pictures = [stage(FACE + 3 * at) for at in range(21)] + [stage()]
    first, *moments = (Moment(frame, Gaze(480, 320)) for frame in frames_of(pictures, 10))
    follower = Follower(first, Point(0, FACE.astype(float), 1))
    carry = Carrier(Lazy(lambda: whodoes.Tracker(threads=1)), 1)
    carry([follower], moments[:10])
    assert not steps and follower.last.box == pytest.approx(FACE + 30, abs=3)
    carry([follower], moments[10:20])
    assert steps and geometry.iou(follower.last.box, FACE + 60) > 0.8
    carry([follower], moments[20:])
    assert follower.lost and follower.last.time == 2


def test_only_the_tiles_that_change_are_searched_again(portrait):
    still, stillness = portrait.resize((1920, 1080)), Stillness(3)
    entered = still.copy()
    ImageDraw.Draw(entered).rectangle((100, 100, 108, 124), "white")
    *firsts, fourth, fifth = (stillness.parts(one) for one in [still] * 4 + [entered])
    assert all(part.due for parts in firsts for part in parts)
    assert [(part.due, len(part.searches)) for part in fourth] == [(False, 3)] * len(fourth)
    assert [part.due for part in fifth] == [not part.lens.box[:2].any() for part in fifth]
    assert sum(part.due for part in fifth) < len(fifth)


def test_a_still_person_keeps_their_box_and_one_who_moves_gets_another(actor, calls):
    searches, veil = calls(PeopleFinder, "through"), Veil("all", Hardware(2), False)
    lefts = [20] * 6 + [260]
    found = [boxes for *_, boxes in veil.search(0, frames_of(map(actor, lefts), 30))]
    veil.close()
    assert len(searches) == 4
    for boxes, left in zip(found, lefts, strict=True):
        assert np.abs(geometry.centres(boxes)[:, 0] - left - 102).min() < 25


@pytest.mark.parametrize("turns", [0, 1])
def test_an_overview_is_the_upright_picture_made_small(write_video, portrait, turns):
    def rotate(stream):
        stream.set_display_rotation(90 * turns)

    video = write_video("a.mp4", [np.asarray(portrait.resize((400, 240)))], prepare=rotate)
    frame = next(whodoes.read_frames(video))
    assert np.array_equal(frame.overview(200), frame.pixels)
    small = np.asarray(Image.fromarray(frame.pixels).reduce(4), float)
    assert np.abs(frame.overview(100) - small).mean() < 3


def test_fifty_captions_stay_inside_and_apart():
    captions = Captions(
        ImageDraw.Draw(Image.new("RGB", (640, 360))), (640, 360), font(12), np.zeros((0, 4))
    )
    for number, corner in enumerate(np.random.default_rng(0).uniform(0, 300, (50, 2))):
        captions.add(f"#{number} 0.99", np.array([*corner, *corner + 50]), "white")
    places = captions._taken
    assert np.array_equal(geometry.clipped(places, 640, 360), places)
    assert np.triu(geometry.iou_table(places, places), 1).max() < 0.01


def test_a_few_huge_channels_do_not_flatten_a_product():
    random = np.random.default_rng(0)
    rows, weight = (random.normal(size=(count, 512)).astype(np.float32) for count in (20, 30))
    rows[0, :3] = 3000
    rows_in, out = (helper.make_tensor_value_info(name, 1, None) for name in ("rows", "out"))
    stored = {"weight": weight, "bias": np.ones(30, np.float32)}
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["rows", *stored], ["out"], transB=1)],
        *("product", [rows_in], [out]),
        [onnx.numpy_helper.from_array(array, name) for name, array in stored.items()],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    fill(model, stored.get, {"weight": np.abs(rows).max(0)})
    assert "MatMulNBits" not in {node.op_type for node in model.graph.node}
    (found,) = Graph(model.SerializeToString(), 1)(rows=rows)
    np.testing.assert_allclose(found, rows @ weight.T + 1, atol=1.5)
