"""The timeline's parts, without GTNet."""

import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from whodoes import Detection, Frame, Interaction
from whodoes.timeline.change import turning_point
from whodoes.timeline.cues import best_pairs, colours
from whodoes.timeline.episodes import Episodes
from whodoes.timeline.follow import Follower, Point
from whodoes.timeline.gait import with_gaits
from whodoes.timeline.gaze import Gaze
from whodoes.timeline.pace import MAX_MOMENTS, Pace
from whodoes.timeline.shots import Moment, Shots
from whodoes.timeline.trails import Trail
from whodoes.vocabulary import Conflicts
from whodoes.zones import make_zones

BOX = (0, 0, 10, 10)


def scenery(seed, width=2000):
    blotches = np.random.default_rng(seed).integers(20, 235, (8, width // 25, 3), np.uint8)
    return np.asarray(Image.fromarray(blotches).resize((width, 180), Image.Resampling.BICUBIC))


def sifted(pictures, zones=None):
    shots, gaze = Shots(0.095), Gaze(320, 180, make_zones(zones))
    for index, pixels in enumerate(pictures):
        yield from shots.add(Moment(Frame(index, index / 30, lambda own=pixels: own), gaze))
    yield from shots.flush()


def panning(seed, frames, speed=4):
    wide = scenery(seed)
    return [wide[:, at * speed : at * speed + 320] for at in range(frames)]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=4))
def test_cuts_are_found_to_the_frame_and_no_frame_is_lost(lengths):
    moments = list(sifted(one for seed, n in enumerate(lengths) for one in panning(seed, n)))
    assert [one.frame.index for one in moments if one.cut] == [0, *np.cumsum(lengths)[:-1]]
    assert [index for one in moments for index, _ in one.stamps] == list(range(sum(lengths)))


@pytest.mark.parametrize("spoil", ["flash", "covered", "dimmed", "half covered"])
def test_what_is_no_cut(spoil):
    pictures = [one.copy() for one in panning(0, 60, speed=1)]
    for at, picture in enumerate(pictures[20:], 20):
        if spoil == "dimmed":
            picture[:] = picture * 0.65
        elif spoil == "half covered":
            picture[:, :150] = 0
        elif at < (22 if spoil == "flash" else 32):
            picture[:] = 255 * (spoil == "flash")
    assert sum(one.cut for one in sifted(pictures)) == 1


def look_times(pictures, zones=None, rate=1):
    pace, segments = Pace(rate), []
    for moment in sifted(pictures, zones):
        segments += pace.add(moment)
    segments += pace.flush()
    assert max(len(one.moments) for one in segments) <= MAX_MOMENTS
    stamps = [index for one in segments for moment in one.moments for index, _ in moment.stamps]
    assert stamps == list(range(len(stamps)))
    return [round(one.moments[-1].time, 2) for one in segments if one.look]


def test_looks_follow_what_happens():
    noise = np.random.default_rng(0).integers(-6, 7, (7, 180, 320, 3))
    still = [(panning(0, 1)[0] + noise[at % 7]).clip(0, 255).astype(np.uint8) for at in range(270)]
    times = look_times(still + panning(0, 120) + panning(1, 5))
    assert times[0] == 0 and 9 < times[1] < 9.6
    assert 3 <= sum(9 < time < 13 for time in times) <= 5
    assert times[-1] == 13
    assert len(look_times(panning(0, 300), rate=0.1)) == 2


def test_motion_outside_the_zones_earns_no_look():
    pictures = [panning(0, 1)[0].copy() for _ in range(150)]
    for at, picture in enumerate(pictures):
        picture[at % 100 : at % 100 + 60, 200:260] = 255
    assert look_times(pictures, {"left": [(0, 0), (190, 0), (190, 180), (0, 180)]}) == [0]
    assert len(look_times(pictures, {"right": [(190, 0), (320, 0), (320, 180), (190, 180)]})) > 3


def test_the_turning_point_is_where_the_picture_changes():
    times = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    assert turning_point(times, [np.full(4, 100.0 * (time > 0.05)) for time in times]) == 0.1
    assert turning_point(times, [np.zeros(4)] * 7) in (0.3, 0.4)


def test_colours_tell_clothes_apart_in_any_light():
    pixels = np.zeros((60, 90, 3), np.uint8)
    pixels[:, :30], pixels[:, 30:60], pixels[:, 60:] = (180, 40, 40), (150, 35, 35), (40, 40, 180)
    red, dim, blue = colours(pixels, np.array([[at, 0, at + 30, 60] for at in (0, 30, 60)], float))
    assert red @ red == pytest.approx(1) and red @ dim > 0.9 and red @ blue < 0.3


def test_best_pairs_take_each_row_and_column_once():
    assert list(best_pairs(np.array([[0.9, 0.8], [0.95, 0.1], [0, 0]]), 0.2)) == [(1, 0), (0, 1)]


def trail(number, label):
    point = Point(0, np.array(BOX, float), 1)
    return Trail(number, label, 0, [point], Follower(None, point), np.ones(1), (0, 1))


def events_from(looks, step):
    """Each look maps verbs to scores. The picture is taken to change midway between two."""
    person, ball, episodes = (
        trail(0, "person"),
        trail(1, "sports ball"),
        Episodes(0.4, 0, Conflicts()),
    )
    someone = Detection(0, "person", BOX)
    for at, scores in enumerate(looks):
        links = {
            (person, verb, ball if verb in ("kick", "hold") else None): Interaction(
                someone, verb, None, score
            )
            for verb, score in scores.items()
        }
        time = at * step
        turn = max(0, time - step / 2)
        episodes.observe(
            links, {person}, time, time + min(step, 1 / 30), step, lambda _, at=turn: at
        )
    episodes.end_shot(len(looks) * step)
    return episodes.take_finished()


def spans(verb, scores, step):
    found = events_from([{verb: score} for score in scores], step)
    return [(round(one.start, 1), round(one.end, 1)) for one in found]


def test_one_missed_look_splits_nothing_and_a_pause_does():
    assert spans("hold", [0, 0.7, 0.7, 0, 0.7, 0, 0], 1) == [(0, 4.5)]
    assert spans("hold", [0, 0, 0.7, 0.7, 0, 0, 0, 0.7, 0.7], 1) == [(1.5, 3.5), (6.5, 9)]


def test_flicker_is_dropped_and_a_kick_is_kept():
    quiet = [0] * 30
    assert spans("hold", [*quiet, 0.9, 0.9, *quiet], 1 / 30) == []
    assert spans("kick", [*quiet, 0.9, *quiet], 1 / 30) == []
    assert spans("kick", [*quiet, *[0.7] * 6, *quiet], 1 / 30) == [(1, 1.2)]
    assert spans("kick", [0, 0, 0.6, 0, 0], 1) == [(1.5, 2.5)]
    assert spans("hold", [0, 0, 0.7, 0, 0.7, 0, 0], 1) == []


def test_scores_around_the_threshold_make_one_event():
    assert spans("hold", [0.45, 0.35] * 60, 1 / 30) == [(0, 4)]


def test_a_rival_verb_takes_over_only_when_it_lasts():
    stand, sit = {"stand": 0.7, "sit": 0.3}, {"stand": 0.3, "sit": 0.7}
    found = events_from([stand, stand, sit, stand, stand, sit, sit, sit], 1)
    assert [(one.verb, one.start, one.end) for one in found] == [("stand", 0, 4.5), ("sit", 4.5, 8)]


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["stand", "walk", "jump", "kick", "hold"]), st.floats(0.1, 1)
        ),
        min_size=1,
        max_size=40,
    ),
    st.sampled_from([1 / 30, 0.2, 1.3]),
)
def test_events_are_sound_whatever_the_scores(looks, step):
    found = events_from(looks, step)
    for one in found:
        assert 0 <= one.start <= one.peak + 1e-6 <= one.end + 1e-6 <= len(looks) * step + 2e-6
        assert one.start < one.end and one.score >= 0.4 and math.isfinite(one.score)
    for first, second in combinations(found, 2):
        if first.verb == second.verb or Conflicts().between(first.verb, False, second.verb, False):
            assert min(first.end, second.end) <= max(first.start, second.start) + 1e-6
    for verb in ("kick", "hold"):
        own = sorted((one for one in found if one.verb == verb), key=lambda one: one.start)
        assert all(after.start > before.end for before, after in pairwise(own))


@pytest.mark.parametrize(
    ("speed", "pan", "verb"), [(5, 0, "stand"), (80, 0, "walk"), (250, 0, "run"), (80, 30, "stand")]
)
def test_a_track_tells_the_gait_before_a_still_camera(speed, pan, verb):
    person = trail(0, "person")
    person.points[0].box[:], person.follower.velocity = (0, 0, 40, 100), np.array([speed, 0.0])
    link = Interaction(Detection(0, "person", BOX), "stand", None, 0.8)
    thumbnails = map(Gaze(320, 180).thumbnail, panning(0, 2, pan))
    assert list(with_gaits({(person, "stand", None): link}, *thumbnails)) == [(person, verb, None)]
