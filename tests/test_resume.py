import gc
import json
import signal
import sys
import weakref
from collections import Counter

import pyarrow.parquet
import pytest
from jobs import FAST, contents, start, wait_for_lines, write_photos, write_walks

from whodoes import EventStream, read_frames
from whodoes.batch import lanes, watcher
from whodoes.batch.journal import Journal
from whodoes.batch.stretches import Stretches
from whodoes.cli import messages
from whodoes.timeline.videos import watch

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and limits")
EAGER = (
    "from whodoes.batch import journal, watcher\n"
    "journal.COMMIT_INTERVAL = watcher.SNAPSHOT_INTERVAL = 0"
)


@pytest.fixture(scope="module")
def cached(tmp_path_factory):
    """The networks see each picture once, however often a job is run."""
    return *FAST, "--cache", tmp_path_factory.mktemp("cache")


@pytest.fixture
def photos(tmp_path, actor, cached):
    write_photos(tmp_path / "in", actor, 8)
    return "detect", "in", *cached


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_killed_job_of_photos_ends_as_an_unbroken_one(whodoes_command, photos, tmp_path, suffix):
    def words(folder):
        return *photos, "--out", f"{folder}/r.{suffix}", "--draw", f"{folder}/drawn", "--resume"

    assert whodoes_command(*words("whole")).status == 1
    # It dies with the second photo drawn and written, but not noted as done.
    dies = (
        f"{EAGER}\nimport os\ndone = journal.Journal.done\n"
        "journal.Journal.done = lambda self, photo, *more, **named: (\n"
        "    os._exit(9) if photo.suffix == '.png' else done(self, photo, *more, **named))"
    )
    assert start(words("cut"), tmp_path, dies).wait() == 9
    with next((tmp_path / "cut").glob("r.*")).open("a") as file:
        file.write('{"image": "torn')
    assert "--resume" in whodoes_command(*words("cut")[:-1]).err
    resumed = whodoes_command(*words("cut"))
    assert resumed.status == 1 and "1 of 8 photos are done" in resumed.err
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")
    assert {"drawn/0.jpg", "drawn/0-2.jpg", f"r.{suffix}"} < set(contents(tmp_path / "cut"))


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_finished_job_takes_new_photos_alone(whodoes_command, photos, tmp_path, suffix):
    (tmp_path / "in/sub/4.jpg").rename(tmp_path / "later.jpg")
    whodoes_command(*photos, "--out", f"r.{suffix}")
    (tmp_path / "later.jpg").rename(tmp_path / "in/sub/4.jpg")
    whodoes_command(*photos, "--out", f"whole.{suffix}")
    (tmp_path / "in/0.jpg").write_text("done already, so never read")
    for _ in range(2):
        assert (
            "7 of 8 photos done" in whodoes_command(*photos, "--out", f"r.{suffix}", "--resume").err
        )
        assert (tmp_path / f"r.{suffix}").read_bytes() == (
            tmp_path / f"whole.{suffix}"
        ).read_bytes()


def test_results_that_lost_their_end_are_completed(whodoes_command, photos, tmp_path):
    whodoes_command(*photos, "--out", "r.csv")
    whole = (tmp_path / "r.csv").read_bytes()
    for length in (0, 10, whole.index(b"\r", len(whole) // 2), len(whole) - 1):
        (tmp_path / "r.csv").write_bytes(whole[:length])
        whodoes_command(*photos, "--out", "r.csv", "--resume")
        assert (tmp_path / "r.csv").read_bytes() == whole


def test_photos_that_failed_at_the_end_are_tried_again(whodoes_command, photos, tmp_path):
    words = "detect", "in/0.jpg", "gone/0.jpg", *photos[2:], "--out", "r.jsonl", "--resume"
    assert whodoes_command(*words).status == 1
    (tmp_path / "in/sub").rename(tmp_path / "gone")
    assert whodoes_command(*words).status == 0
    assert (tmp_path / "r.jsonl").read_text().count('"boxes"') == 2


@pytest.mark.parametrize(
    ("change", "words", "problem"),
    [
        (None, ["--min-score", "0.3"], "begun with --min-score 0.2, not 0.3"),
        (None, ["--model", "default"], "begun with --model fast@"),
        (None, ["--draw", "drawn"], "begun with --draw none, not drawn"),
        (None, ["--overwrite"], "no --overwrite"),
        (lambda out: out.write_text(out.read_text().replace("person", "PERSON")), [], "changed"),
        (lambda out: out.write_text(out.read_text() + "{}\n"), [], "changed"),
        (lambda out: out.write_text("mine\n"), [], "changed"),
        (
            lambda out: out.with_name("in").joinpath("sub").rename(out.with_name("in") / "b"),
            [],
            "back",
        ),
        (lambda out: out.with_name(".r.jsonl.resume").unlink(), [], "nothing says how"),
        (lambda out: out.with_name(".r.jsonl.resume").write_text("x" * 200), [], "damaged"),
    ],
)
def test_refusals_change_nothing(whodoes_command, photos, tmp_path, change, words, problem):
    whodoes_command(*photos, "--out", "r.jsonl")
    if change:
        change(tmp_path / "r.jsonl")
    before = (tmp_path / "r.jsonl").read_bytes()
    options = dict(zip(photos[2::2], photos[3::2], strict=True))
    kept = [word for name, value in options.items() if name not in words for word in (name, value)]
    refused = whodoes_command("detect", "in", *kept, *words, "--out", "r.jsonl", "--resume")
    assert (refused.status, refused.err.count("\n")) == (2, 1) and problem in refused.err
    assert (tmp_path / "r.jsonl").read_bytes() == before


def test_two_runs_do_not_share_a_file(whodoes_command, photos, tmp_path):
    with Journal(tmp_path / "r.jsonl", [], {}, resume=False):
        assert "another run" in whodoes_command(*photos, "--out", "r.jsonl", "--resume").err


@posix
@pytest.mark.parametrize("name", ["r.jsonl", "r.parquet"])
def test_a_full_disk_leaves_whole_records(whodoes_command, portrait, tmp_path, cached, name):
    photos = [tmp_path / f"{at}.jpg" for at in range(40)]
    for path in photos:
        portrait.save(path)
    words = "detect", ".", "--model", "fast", "--min-score", 0, "--out", name, "--resume"
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    process = start(words, tmp_path, limit)
    error = process.communicate()[1]
    assert (process.returncode, error.count("\n")) == (3, 1)
    assert "file too large" in error and "--resume" in error
    (written,) = tmp_path.glob("r.*")
    records = [*map(json.loads, written.read_text().splitlines())]
    assert 0 < len({record["image"] for record in records}) < 40
    assert whodoes_command(*words, *cached[-2:]).status == 0
    if name == "r.parquet":
        records = pyarrow.parquet.read_table(tmp_path / name).to_pylist()
    else:
        records = [*map(json.loads, (tmp_path / name).read_text().splitlines())]
    counts = Counter(record["image"] for record in records)
    assert list(counts) == [path.name for path in photos] and len(set(counts.values())) == 1


def test_a_log_gets_the_time_left(whodoes_command, photos, monkeypatch):
    monkeypatch.setattr(messages, "LOG_INTERVAL", 0)
    assert "8 of 8 photos, 0:00:00 left" in whodoes_command(*photos).err


@pytest.mark.parametrize("zones", [None, {"left": [(0, 0), (230, 0), (230, 320), (0, 320)]}])
def test_a_video_goes_on_from_any_frame(write_video, actor, tmp_path, cached, zones):
    write_walks(write_video, tmp_path, actor)
    video = tmp_path / "in/c.mp4"
    stream = EventStream("fast", min_score=0.2, cache=cached[-1], zones=zones, background=True)

    def told(updates):
        events = [one for update in updates for one in update.finished]
        return sorted(events, key=repr), [one for update in updates for one in update.positions]

    updates, states = [], {}
    for frame, update in watch(stream, video):
        updates.append(update)
        if frame and frame.index in (0, 37, 88, 101, 129):
            states[frame.index] = stream.snapshot()
    assert len(states) == 5 and all(told(updates))
    for index, state in states.items():
        frames, rest = zip(*watch(stream, video, state=state), strict=True)
        assert [frame.index for frame in frames[:-1]] == list(range(index + 1, 130))
        assert told([*updates[: index + 1], *rest]) == told(updates)


def test_frames_are_freed_without_the_cycle_collector(write_video, actor, tmp_path, cached):
    write_walks(write_video, tmp_path, actor)
    stream, frames = EventStream("fast", cache=cached[-1], background=True), []
    gc.disable()
    try:
        for frame, _ in watch(stream, tmp_path / "in/c.mp4"):
            if frame:
                frames.append(weakref.ref(frame.convert))  # Its copies share this.
                stream.snapshot()
        kept = sum(frame() is not None for frame in frames)
    finally:
        gc.enable()
    assert len(frames) == 130 and kept <= 2


@pytest.fixture
def videos(whodoes_command, write_video, actor, tmp_path, cached):
    """Gives the words of a job that writes into a folder, once it has run unbroken in `whole`."""
    write_walks(write_video, tmp_path, actor)

    def run(*outputs):
        def words(folder):
            named = (f"{folder}/{word}" if at % 2 else word for at, word in enumerate(outputs))
            return "events", "in", *cached, "--out", f"{folder}/e.csv", *named, "--resume"

        assert whodoes_command(*words("whole")).status == 1
        return words

    return run


def comparable(folder):
    """A clip's bytes follow the encoder's threads, and a report's marker names its job."""
    return {
        name: content if name.endswith((".csv", ".jsonl", ".txt", ".html", ".js", ".jpg")) else None
        for name, content in contents(folder).items()
    }


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_stopped_video_is_picked_up(whodoes_command, videos, tmp_path, number):
    words = videos("--tracks", "t.jsonl", "--report", "r.html")
    slow = f"{EAGER}\nimport time\njoined = watcher.News.joined\n"
    slow += "watcher.News.joined = lambda parts: time.sleep(0.03) or joined(parts)"
    process = start(words("cut"), tmp_path, slow)
    wait_for_lines(process, tmp_path / "cut/t.jsonl", 40)
    process.send_signal(number)
    assert process.wait() in (130, -9)
    resumed = whodoes_command(*words("cut"))
    assert resumed.status == 1 and "videos are done, and 0:0" in resumed.err
    assert comparable(tmp_path / "cut") == comparable(tmp_path / "whole")


def test_exports_go_on_after_a_kill(whodoes_command, videos, write_video, actor, tmp_path):
    words = videos("--tracks", "mot", "--draw", "drawn", "--clips", "clips")
    dies = (
        f"{EAGER}\nimport os\ndone = journal.Journal.done\n"
        "journal.Journal.done = lambda self, video, *more: (\n"
        "    os._exit(9) if video.stem == 'c' else done(self, video, *more))"
    )
    assert start(words("cut"), tmp_path, dies).wait() == 9
    whodoes_command(*words("cut"))
    assert comparable(tmp_path / "cut") == comparable(tmp_path / "whole")
    write_video("in/a.mkv", [actor()] * 3)
    whodoes_command(*words("cut"))
    drawn = (tmp_path / "cut/drawn" / name for name in ("a.mp4", "a-2.mp4"))
    assert [len([*read_frames(path)]) for path in drawn] == [10, 3]


def test_a_standing_job_loses_nothing(whodoes_command, write_video, actor, tmp_path, cached):
    def resume(video):
        outputs = "--out", "e.csv", "--tracks", "t.csv", "--draw", "drawn"
        return whodoes_command("events", video, *cached, *outputs, "--resume")

    assert [resume("day1/a.mkv").status for _ in range(2)] == [1, 1]
    for day in ("day1", "day2"):
        (tmp_path / day).mkdir()
    video = write_video("day1/a.mkv", [actor(20 + at) for at in range(60)])
    content = video.read_bytes()
    video.write_bytes(content[: len(content) * 2 // 3])
    assert resume("day1").status == 1
    video.write_bytes(content)
    assert resume("day1").status == 0
    before = contents(tmp_path / "drawn")
    video.unlink()
    write_video("day2/a.mkv", [actor(20)] * 3)
    assert resume("day2").status == 0
    assert before.items() < contents(tmp_path / "drawn").items()
    events = (tmp_path / "e.csv").read_text()
    assert "day1/" in events and "day2/" in events
    write_video("day2/b.mkv", [actor()])
    (tmp_path / "drawn/b.mp4").write_text("mine")
    assert "b.mp4: it exists" in resume("day2").err
    (tmp_path / "t.csv").unlink()
    assert "t.csv: it is gone" in resume("day2").err
    assert (tmp_path / "e.csv").read_text() == events


def test_a_video_that_has_changed_starts_again(
    whodoes_command, videos, write_video, actor, tmp_path, monkeypatch
):
    words, video = videos("--tracks", "t.jsonl"), tmp_path / "in/c.mp4"
    content, keep = video.read_bytes(), Stretches.add
    write_video("in/c.mp4", [actor(100)] * 20)

    def keep_and_stop(stored, source, *rest):
        keep(stored, source, *rest)
        if source.name == video.name:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(watcher, "SNAPSHOT_INTERVAL", 0)
        patch.setattr(Stretches, "add", keep_and_stop)
        assert whodoes_command(*words("cut")).status == 130
    video.write_bytes(content)
    whodoes_command(*words("cut"))
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


def test_videos_side_by_side_give_the_same(whodoes_command, videos, tmp_path, monkeypatch):
    words = videos("--tracks", "t.csv", "--report", "r.html")
    monkeypatch.setattr(lanes, "CORES_PER_VIDEO", 1)
    assert whodoes_command(*words("lanes"), "--threads", 3).status == 1
    assert comparable(tmp_path / "lanes") == comparable(tmp_path / "whole")
