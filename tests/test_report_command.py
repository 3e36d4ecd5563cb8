import csv
import hashlib
import json
from datetime import UTC, datetime, timedelta
from urllib.request import urlopen

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from PIL import Image

from whodoes import UsageError, read_frames
from whodoes.cli.times import parse_recorded_at, parse_seconds
from whodoes.detect.zoom import OVERLAP, contained, lenses
from whodoes.media.about import recording_time
from whodoes.zones import Zone, make_zones, parse_polygons

FAST = "--model", "fast"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def numbered(count):
    """Frames whose brightness tells their index."""
    return [np.full((64, 96, 3), 20 + at, np.uint8) for at in range(count)]


@pytest.fixture
def kept(whodoes_command, tmp_path):
    def run(*words, files=("events.jsonl", "tracks.jsonl")):
        done = whodoes_command("report", *files, "--out", "kept.jsonl", "--overwrite", *words)
        assert done.status == 0, done.err
        return lines(tmp_path / "kept.jsonl")

    return run


def test_filters(kept, saved):
    saved(
        [
            ("a.mp4", 0, "talk_on_phone", "cell phone", 1, 5),
            ("a.mp4", 1, "walk", None, 0, 2),
            ("a.mp4", 1, "hold", "cup", 6, 6.4),
        ]
    )

    def verbs(*words):
        return [one["verb"] for one in kept(*words)]

    assert verbs("--verb", "Talk on phone,hold") == ["talk_on_phone", "hold"]
    assert verbs("--object", "phone") == ["talk_on_phone"]
    assert verbs("--min-duration", "0,5") == ["talk_on_phone", "walk"]
    assert [(one["start"], one["end"]) for one in kept("--from", "2", "--to", "0:04")] == [(2, 4)]


def test_an_event_is_cut_to_its_time_in_each_zone(kept, saved, write_video, actor):
    write_video("a.mp4", [actor()])
    saved(
        [("a.mp4", 0, "walk", None, 0, 4)], lambda _, time: [100 * time, 100, 100 * time + 40, 200]
    )
    zones = (
        "desk=120,120 220,120 220,170 120,170",
        "floor=(0,180),(170,180),(170,230),(0,230)",
        "sky=0,0,400,0,400,50",
    )
    found = kept(*(word for zone in zones for word in ("--zone", zone)))
    assert [one["zone"] for one in found] == ["desk", "floor"]
    assert np.ravel([(one["start"], one["end"]) for one in found]) == pytest.approx(
        [1, 2, 0, 1.5], abs=0.041
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1,1 9,1 9,9", "a name"),
        ("a=1,1 9,1 9", "an X or a Y"),
        ("a=1,1 9,x 9,9", "not numbers"),
        ("a=", "0 corners"),
        ("a=0,0 1,0 0.5,1", "between 0 and 1"),
        ("a=0,0 5,5 9,9", "one line"),
        ("a=0,0 9,0 0,9 9,9", "sides cross"),
        ("a=0,0 9,0 nan,9", "far outside"),
    ],
)
def test_bad_zones(text, problem):
    with pytest.raises(UsageError, match=problem):
        make_zones(parse_polygons([text]))


@given(st.integers(0, 10**6), st.integers(3, 9))
def test_zones_agree_with_matplotlib(seed, count):
    random = np.random.default_rng(seed)
    corners, points = random.uniform(0, 100, (count, 2)), random.uniform(0, 100, (200, 2))
    assert (Zone("a", corners).contains(points) == Outline(corners).contains_points(points)).all()


@given(st.integers(0, 10**6))
def test_a_small_person_in_a_region_is_seen_whole_at_full_resolution(seed):
    random, frame = np.random.default_rng(seed), np.array([0, 0, 3840, 2160], np.float32)
    region = np.sort(random.uniform(0, 1, (2, 2)), 0).ravel() * np.tile(frame[2:], 2)
    if (region[2:] - region[:2] > OVERLAP).all():
        corner = random.uniform(region[:2] + 5, region[2:] - OVERLAP + 5)
        person = np.concatenate([corner, corner + OVERLAP - 10])[None]
        chosen = lenses(frame, [region], 300_000)
        assert any(one.scale > 0.99 and contained(person, one, frame)[0] for one in chosen)


def test_clips_are_exact_and_listed(whodoes_command, saved, write_talkie, tmp_path):
    video = write_talkie("a.mp4", numbered(200), metadata={"location": "+48.85+002.29/"})
    saved(
        [("a.mp4", 0, "walk", None, 5.52, 6.2), ("a.mp4", 1, "hold", "cup", 0.08, 0.4)], model="m@1"
    )
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "mine.mp4").write_text("mine")
    assert whodoes_command("report", "events.jsonl", "--clips", "clips", "--pad", "0.2").status == 0
    with (tmp_path / "clips" / "clips.csv").open() as file:
        rows = list(csv.DictReader(file))
    levels = [one.pixels.mean() for one in read_frames(video)]
    for row, wanted in zip(rows, (range(15), range(133, 160)), strict=True):
        clip = tmp_path / "clips" / row["clip"]
        assert [one.pixels.mean() for one in read_frames(clip)] == pytest.approx(
            [levels[at] for at in wanted], abs=2
        )
        assert (float(row["clip_start"]), float(row["clip_end"])) == (
            wanted[0] / 25,
            wanted.stop / 25,
        )
        assert (row["video"], row["model"]) == ("../a.mp4", "m@1")
        assert row["sha256"] == hashlib.sha256(video.read_bytes()).hexdigest()
        assert b"loci" in video.read_bytes() and b"loci" not in clip.read_bytes()
        with av.open(clip) as container:
            assert container.streams.audio
    words = "report", "events.jsonl", "--clips", "clips", "--verb", "walk"
    assert whodoes_command(*words).status == 2
    assert whodoes_command(*words, "--overwrite").status == 0
    left = sorted(path.name for path in (tmp_path / "clips").iterdir())
    assert left == ["0001-a-person0-walk.mp4", "clips.csv", "mine.mp4"]


def test_a_moved_or_changed_source_is_never_shown(whodoes_command, write_video, actor, tmp_path):
    for name in "abc":
        write_video(f"{name}.mp4", [actor(20)] * 3)
    whodoes_command("events", ".", *FAST, "--out", "e.csv", "--tracks", "t.csv")
    (tmp_path / "a.mp4").unlink()
    write_video("b.mp4", [actor(250)] * 3)
    done = whodoes_command(
        "report", "e.csv", "--tracks", "t.csv", "--clips", "c", "--out", "r.html"
    )
    assert done.status == 1
    assert "a.mp4: the video has moved" in done.err and "b.mp4: the video has changed" in done.err
    assert {path.name.split("-")[1] for path in (tmp_path / "c").glob("*.mp4")} == {"c"}
    assert {path.name.split("-")[1] for path in (tmp_path / "r_files").glob("*.jpg")} == {"2"}


def test_tracks_of_other_events_are_refused(whodoes_command, saved, tmp_path):
    tracks = saved([("a.mp4", 0, "walk", None, 0, 1)])[1].rename(tmp_path / "other.jsonl")
    saved([("a.mp4", 5, "walk", None, 0, 1)])
    done = whodoes_command("report", "events.jsonl", tracks)
    assert done.status == 2 and "no such track" in done.err


def test_a_spreadsheet_reads_as_the_clean_file(kept, tmp_path):
    (tmp_path / "e.csv").write_text(
        "\ufeffMy events\r\n\r\nVideo;Person;Verb;Object;Start;End;Score;Zone\r\n"
        ";;;;;;;\r\na.mp4;0;walk;;0,5;2,25;0,8;'=1,5\r\n"
    )
    (one,) = kept(files=["e.csv"])
    assert (one["start"], one["end"], one["score"], one["zone"]) == (0.5, 2.25, 0.8, "=1,5")


def test_clock_time_comes_from_the_file_or_the_user(whodoes_command, write_talkie, actor):
    frames = [actor(20)] * 50
    write_talkie("plain.mp4", frames)
    write_talkie("dated.mp4", frames, metadata={"creation_time": "2026-05-01T23:59:59Z"})
    assert "start_clock" not in whodoes_command("events", "plain.mp4", *FAST).records[0]
    dated = whodoes_command("events", "dated.mp4", *FAST).records[0]
    assert dated["end_clock"] == "2026-05-02T00:00:01.000+00:00"
    told = whodoes_command(
        "events", "dated.mp4", *FAST, "--recorded-at", "2026-03-29 01:59:59 Europe/Berlin"
    ).records[0]
    assert (told["start_clock"], told["end_clock"]) == (
        "2026-03-29T01:59:59.000+01:00",
        "2026-03-29T03:00:01.000+02:00",
    )


def test_clock_time_is_never_guessed():
    apple = {"com.apple.quicktime.creationdate": "2026-05-01T14:30:00+0200"}
    assert recording_time(
        apple | {"creation_time": "2026-06-01T00:00:00Z"}
    ).utcoffset() == timedelta(hours=2)
    for text in ("2026-05-01 14:30:00", "1970-01-01T00:00:00.000000Z", "yesterday"):
        assert recording_time({"creation_time": text}) is None
    for text in ("2026-05-01T12:30Z", "2026-05-01 14:30 +02:00", "2026-05-01 12:30 UTC"):
        assert parse_recorded_at(text) == datetime(2026, 5, 1, 12, 30, tzinfo=UTC)
    for text in (
        "2026-05-01 14:30",
        "2026-05-01 UTC",
        "2026-10-25 02:30 Europe/Berlin",
        "2026-05-01 14:30 Mars/Base",
        "",
    ):
        with pytest.raises(UsageError):
            parse_recorded_at(text)


def test_seconds_as_people_type_them():
    assert {
        parse_seconds("--to", text) for text in ("90.5", "90,5", "1:30.5", "0:01:30,500", "90.5s")
    } == {90.5}
    for text in ("-1", "nan", "1,000", "1:2:3:4", ""):
        with pytest.raises(UsageError):
            parse_seconds("--to", text)


def likeness(picture, original, left):
    """How much of the detail of the face at `left` is in a picture."""
    scaled = Image.fromarray(picture).resize(original.shape[1::-1])
    faces = (
        np.asarray(one, float)[125:205, left + 70 : left + 140, 1] for one in (scaled, original)
    )
    edges = [(face[2:, 2:] - face[:-2, :-2]).ravel() for face in faces]
    return np.corrcoef(*edges)[0, 1] if edges[0].std() else 0


@pytest.mark.parametrize("blur", ["all", "bystanders"])
def test_masks_cover_untracked_people_in_everything_written(
    whodoes_command, saved, write_talkie, actor, tmp_path, blur
):
    both = np.concatenate([actor(20)[:, :240], actor(260)[:, 240:]], 1)
    write_talkie("a.mp4", [both] * 3)
    saved([("a.mp4", 0, "hold", "cup", 0, 0.12)])
    files = "report", "events.jsonl", "tracks.jsonl"
    outputs = "--draw", "d.mp4", "--clips", "c", "--report", "r.html"
    assert whodoes_command(*files, *outputs).status == 0
    assert whodoes_command(*files, *outputs, "--overwrite", "--blur", blur).status == 0
    data = json.loads(
        (tmp_path / "r.html").read_text().split('application/json">')[1].split("</script>")[0]
    )
    with urlopen(data["videos"][0]["src"]) as embedded:
        (tmp_path / "r.webm").write_bytes(embedded.read())
    for video in (tmp_path / "d.mp4", tmp_path / "r.webm", *(tmp_path / "c").glob("*.mp4")):
        with av.open(video) as container:
            assert not container.streams.audio
        for frame in read_frames(video):
            assert likeness(frame.pixels, both, 260) < 0.2
            assert (likeness(frame.pixels, both, 20) > 0.4) == (blur == "bystanders")
    thumbnail = np.asarray(Image.open(urlopen(data["events"][0][-1])), float)
    assert ((np.abs(np.diff(thumbnail[40:100, 60:120, 1])) > 12).mean() < 0.06) == (blur == "all")


def test_masked_photos(whodoes_command, actor, tmp_path):
    Image.fromarray(actor(20)).save(tmp_path / "a.png")
    assert whodoes_command("detect", "a.png", "--blur", "all").status == 2
    for folder, words in (("plain", []), ("masked", ["--blur", "all"])):
        assert (
            whodoes_command("detect", "a.png", *FAST, "--draw", folder, "--explain", *words).status
            == 0
        )
        drawing = np.asarray(Image.open(tmp_path / folder / "a.jpg"))
        assert (likeness(drawing, actor(20), 20) > 0.4) == (not words)
    plain, masked = (next((tmp_path / one).glob("*person*")) for one in ("plain", "masked"))
    assert masked.stat().st_size < 0.85 * plain.stat().st_size


def test_outputs_do_not_harm_each_other_or_the_inputs(
    whodoes_command, saved, write_video, tmp_path
):
    write_video("a.mp4", numbered(10))
    saved([("a.mp4", 0, "walk", None, 0, 0.2)])
    assert whodoes_command("report", "events.jsonl", "--clips", "c").status == 0
    for words in (
        ["events.jsonl", "--report", "r.html", "--clips", "r_files/clips"],
        ["events.jsonl", "--clips", "d", "--out", "d/clips.csv"],
        ["c/clips.csv", "--clips", "c", "--overwrite"],
    ):
        assert whodoes_command("report", *words).status == 2
    (tmp_path / "none.jsonl").touch()
    assert whodoes_command("report", "none.jsonl", "--clips", "c", "--overwrite").status == 0
    assert not list((tmp_path / "c").glob("*.mp4"))


def test_tracks_of_an_older_video_are_refused(whodoes_command, write_video, actor):
    write_video("a.mp4", [actor(20)] * 2)
    whodoes_command("events", "a.mp4", *FAST, "--tracks", "t.jsonl")
    write_video("a.mp4", [actor(250)] * 2)
    whodoes_command("events", "a.mp4", *FAST, "--out", "e.jsonl")
    done = whodoes_command("report", "e.jsonl", "t.jsonl")
    assert done.status == 2 and "another version" in done.err


def test_a_recording_that_states_no_length(whodoes_command, saved, write_video, tmp_path):
    write_video("a.webm", numbered(10), codec="libvpx-vp9", pixels="yuv420p", live="1")
    saved([("a.webm", 0, "walk", None, 0, 0.2)])
    assert whodoes_command("report", "events.jsonl").status == 0
    assert '"end":0.4' in (tmp_path / "events.html").read_text()


def test_only_written_videos_in_an_output_folder_are_passed_over(
    whodoes_command, write_video, actor, tmp_path
):
    (tmp_path / "in").mkdir()
    write_video("in/a.mp4", [actor(20)] * 2)
    for _ in range(2):
        done = whodoes_command("events", "in", *FAST, "--clips", "in", "--overwrite")
        assert done.status == 0 and {one["video"] for one in done.records} == {"in/a.mp4"}
