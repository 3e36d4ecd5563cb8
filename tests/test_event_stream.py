import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

import whodoes
from whodoes import EventStream, InputError, UsageError
from whodoes.boxes import iou
from whodoes.timeline.looks import Looker


@pytest.fixture(scope="module")
def shared_stream():
    return EventStream("fast")


@pytest.fixture
def stream(shared_stream):
    shared_stream.reset()
    return shared_stream


def run(stream, frames, boxes=None, ids=None):
    updates = [
        stream.update(frame, at / 25, boxes and boxes(at), ids and ids(at))
        for at, frame in enumerate(frames)
    ]
    updates.append(stream.close())
    people = defaultdict(dict)
    for position in (one for update in updates for one in update.positions if one.is_person):
        assert position.frame not in people[position.target]
        people[position.target][position.frame] = position
    return [one for update in updates for one in update.finished], people, updates


def test_a_walker_has_one_identity_and_a_box_in_every_frame(stream, actor):
    before = stream.looks
    events, people, updates = run(stream, [actor(10 + 3 * at) for at in range(80)])
    assert stream.looks - before < 16
    ((number, path),) = people.items()
    assert list(path) == list(range(80))
    for at, position in path.items():
        assert iou(np.array(position.box), np.add(path[0].box, (3 * at, 0, 3 * at, 0))) > 0.75
    assert events and {one.person for one in events} == {number}
    assert max(one.end - one.start for one in events) == pytest.approx(3.2)
    assert updates[-2].open and not updates[-1].open


def test_an_event_starts_and_ends_with_its_person(stream, actor):
    events, people, _ = run(stream, [actor(20 if 30 <= at < 80 else None) for at in range(180)])
    ((_, path),) = people.items()
    assert (min(path), max(path)) == pytest.approx((30, 79), abs=3)
    longest = max(events, key=lambda one: one.end - one.start)
    assert (longest.start, longest.end) == pytest.approx((1.2, 3.2), abs=0.13)


def test_an_identity_survives_being_covered(stream, actor):
    frames = [actor(40 + at).copy() for at in range(110)]
    for frame in frames[28:55]:
        frame[70:, 55:305] = 90
    events, people, _ = run(stream, frames)
    ((_, path),) = people.items()
    assert list(path) == list(range(110)) and not path[40].visible and path[100].visible
    assert max(one.end - one.start for one in events) == pytest.approx(4.4)


def test_nothing_crosses_a_cut(stream, actor):
    events, people, _ = run(stream, [actor(20)] * 31 + [actor(260, scenery=1)] * 30)
    assert [(min(path), max(path)) for path in people.values()] == [(0, 30), (31, 60)]
    assert {(one.person, one.start, one.end) for one in events} == {
        (min(people), 0, 1.24),
        (max(people), 1.24, 2.44),
    }


def test_a_still_scene_is_looked_at_once(stream, actor):
    before = stream.looks
    events, _, updates = run(stream, [actor(20)] * 200)
    assert stream.looks - before == 1
    assert {(one.start, one.end) for one in events} == {(0, 8)}
    assert updates[100].open and updates[100].settled > 3.8


def test_one_frame_no_frame_and_nobody(stream, actor):
    assert stream.close().finished == ()
    events, people, _ = run(stream, [actor(20)])
    assert len(people) == 1 and events and all(one.start == 0 < one.end for one in events)
    assert run(stream, [actor()] * 10)[:2] == ([], {})


def test_every_frame_can_be_looked_at(actor):
    stream = EventStream("fast", look_rate=math.inf)
    run(stream, [actor(20)] * 4)
    assert stream.looks == 4


def test_a_file_and_a_loop_agree(stream, actor, write_video):
    video = write_video("a.mp4", [actor(3 * at) for at in range(50)] + [actor(260, 1)] * 20)
    reused, events = np.empty((320, 480, 3), np.uint8), []
    for frame in whodoes.read_frames(video):
        reused[:] = frame.pixels
        events += stream.update(reused, frame.time).finished
    events += stream.close().finished
    assert events and list(whodoes.events(video, "fast")) == [
        replace(one, video=video) for one in events
    ]


def walker(at):
    return [("worker", (20 + 2 * at, 90, 220 + 2 * at, 320), 0.8)]


def test_own_ids_need_neither_detector_nor_tracker(actor, monkeypatch):
    monkeypatch.setattr("whodoes.detect.features.BoxFinder", None)
    monkeypatch.setattr("whodoes.timeline.stream.Tracker", None)
    frames = [actor(20 + 2 * at) for at in range(40)]
    events, people, _ = run(EventStream(), frames, walker, lambda _: np.array([41]))
    assert {one.person for one in events} == {41}
    assert [one.box for one in people[41].values()] == [walker(at)[0][1] for at in range(40)]


def test_own_boxes_on_some_frames_are_matched_and_carried(stream, actor):
    frames = [actor(20 + 2 * at) for at in range(41)]
    events, people, _ = run(stream, frames, lambda at: None if at % 10 else walker(at))
    ((_, path),) = people.items()
    assert events and path[15].label == "worker"
    assert path[15].box == pytest.approx(walker(15)[0][1], abs=8)


def test_misuse_is_named_and_harms_nothing(stream, actor):
    stream.update(actor(20), 0)
    for error, words, arguments in [
        (UsageError, "rising", (actor(20), 0)),
        (UsageError, "time in seconds", (actor(20),)),
        (UsageError, "first frame", (actor(20), 1, walker(0))),
        (UsageError, "ids need boxes", (actor(20), 1, None, [1])),
        (InputError, "one for each", (actor(20), 1, walker(0), [1, 2])),
        (InputError, "share an id", (actor(20), 1, walker(0) * 2, [1, 1])),
        (InputError, "one size", (actor(20)[:100], 1)),
    ]:
        with pytest.raises(error, match=words):
            stream.update(*arguments)
    assert stream.close().finished


def test_a_zone_finds_a_distant_person_and_no_one_else(actor):
    frame = np.full((2160, 3840, 3), 120, np.uint8)
    frame[1500:1660, 3000:3240] = actor(140)[::2, ::2]
    frame[200:1160, 100:1540] = actor(140).repeat(3, 0).repeat(3, 1)
    zones = {"far": [(2950, 1480), (3300, 1480), (3300, 1700), (2950, 1700)]}
    events, people, _ = run(EventStream(zones=zones), [frame])
    ((_, path),) = people.items()
    assert iou(np.array(path[0].box), np.array([3070, 1545, 3172, 1660])) > 0.7
    assert events and {one.zone for one in events} == {"far"}


def test_real_clips(shared):
    clips = shared / "data" / "clips"
    found = {(one.verb, one.object_label) for one in whodoes.events(clips / "biking-1.mpg")}
    assert ("ride", "bicycle") in found
    assert not any(one.object_label for one in whodoes.events(clips / "wave-1.avi"))


def test_one_missed_look_in_a_still_scene_splits_nothing(stream, actor, monkeypatch):
    look, times = Looker._scene, []

    def blinking(self, moment, pixels):
        times.append(moment.time)
        return whodoes.Scene(480, 320) if len(times) == 2 else look(self, moment, pixels)

    monkeypatch.setattr(Looker, "_scene", blinking)
    events, people, _ = run(stream, [actor(20)] * 450)
    assert len(times) == 3 and len(people) == 1
    assert {(one.start, one.end) for one in events} == {(0, 18)}
