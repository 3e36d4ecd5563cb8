import csv
import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import av
import numpy as np
import pytest

from whodoes import InputError, read_frames
from whodoes.media import live

FAST = "--model", "fast"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_folder_with_bad_videos(whodoes_command, write_video, actor, tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    write_video("in/sub/a.mp4", [actor(20)] * 10)
    write_video("in/sub/a.mkv", [actor()] * 10)
    (tmp_path / "in" / "bad.mp4").write_text("not a video")
    cut = write_video("in/cut.mkv", [actor(20 + at) for at in range(100)])
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    words = "events", "in", *FAST, "--out", "out/e.jsonl", "--tracks", "mot", "--draw", "in/drawn"
    for extra in ([], ["--overwrite"]):
        done = whodoes_command(*words, *extra)
        assert done.status == 1 and done.err.count("whodoes:") == 2
        records = lines(tmp_path / "out" / "e.jsonl")
        failed = [one["video"] for one in records if "error" in one]
        assert failed == ["../in/bad.mp4", "../in/cut.mkv"]
        assert {one["video"] for one in records if "verb" in one} == {failed[1], "../in/sub/a.mp4"}
    drawn = sorted(path.name for path in (tmp_path / "in" / "drawn").rglob("*.mp4"))
    assert drawn == ["a-2.mp4", "a.mp4", "cut.mp4"]
    assert (tmp_path / "mot" / "sub" / "a.txt").read_text() == ""
    assert whodoes_command(*words).status == 2


def test_formats_agree(whodoes_command, write_video, actor, tmp_path):
    write_video("=a.mp4", [actor(20)] * 5)
    piped = whodoes_command("events", "=a.mp4", *FAST, "--tracks", "t.jsonl").records
    whodoes_command("events", "=a.mp4", *FAST, "--out", "e.csv", "--tracks", "t.txt")
    with (tmp_path / "e.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert piped and [(one["verb"], float(one["end"])) for one in rows] == [
        (one["verb"], 0.2) for one in piped
    ]
    assert rows[0]["video"] == "./=a.mp4"
    people = [one for one in lines(tmp_path / "t.jsonl") if one["label"] == "person"]
    mot = np.loadtxt(tmp_path / "t.txt", delimiter=",")
    assert mot[:, :2].tolist() == [[one["frame"] + 1, one["target"] + 1] for one in people]
    x1, y1, x2, y2 = people[0]["box"]
    assert mot[0, 2:6] == pytest.approx([x1 + 1, y1 + 1, x2 - x1, y2 - y1])


def test_a_turned_phone_clip_of_variable_rate(whodoes_command, write_video, actor, tmp_path):
    times = [0, 30, 60, 400, 900, 930, 2000, 2040]
    sideways = [np.rot90(actor(20), -1)] * len(times)
    write_video("a.mp4", sideways, times, prepare=lambda stream: stream.set_display_rotation(90))
    done = whodoes_command("events", "a.mp4", *FAST, "--tracks", "t.jsonl", "--draw", "d.mp4")
    assert done.records and all(one["end"] > 2.04 for one in done.records)
    person = [one for one in lines(tmp_path / "t.jsonl") if one["label"] == "person"]
    assert [round(1000 * one["time"]) for one in person] == times
    assert person[0]["box"] == pytest.approx([20, 88, 225, 320], abs=15)
    drawn = list(read_frames(tmp_path / "d.mp4"))
    assert [round(1000 * one.time) for one in drawn] == times
    assert drawn[0].pixels.shape[1] > drawn[0].pixels.shape[0]


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
def test_a_drawing_of_a_span_keeps_its_sound(
    whodoes_command, write_talkie, actor, tmp_path, suffix
):
    write_talkie("a.mp4", [actor(20)] * 150, tone=4)
    words = "--from", "0:03", "--to", "5", "--draw", f"d.{suffix}", "--tracks", "t.jsonl"
    done = whodoes_command("events", "a.mp4", *FAST, *words)
    assert {(one["start"], one["end"]) for one in done.records} == {(3, 5)}
    assert {one["frame"] for one in lines(tmp_path / "t.jsonl")} == set(range(75, 125))
    assert sum(1 for _ in read_frames(tmp_path / f"d.{suffix}")) == 50
    with av.open(tmp_path / f"d.{suffix}") as container:
        pieces = list(container.decode(audio=0))
    loud = [one.time for one in pieces if np.abs(one.to_ndarray()).max() > 0.2]
    assert (loud[0], loud[-1]) == pytest.approx((1, 2), abs=0.05)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--look-rate", "0"], "above 0"),
        (["--look-rate", "often"], "frames a second"),
        (["--from", "5", "--to", "2"], "no span"),
        (["--verb", "rid"], "Did you mean ride?"),
        (["--object", "lapptop"], "Did you mean laptop?"),
        (["--zone", "door=1,1 50,50"], "2 corners"),
        (["--draw", "a.mp4", "--overwrite"], "also an input"),
        (["--out", "x.jsonl", "--tracks", "x.jsonl"], "two of the files"),
        (["--tracks", "x.xml"], "unknown format"),
        (["--blur", "all"], "none are written"),
        (["--recorded-at", "2026-05-01 14:30"], "zone"),
        (["rtsp://127.0.0.1/x"], "Give it alone"),
    ],
)
def test_wrong_usage(whodoes_command, write_video, actor, words, problem):
    write_video("a.mp4", [actor()])
    done = whodoes_command("events", "a.mp4", *words)
    assert done.status == 2 and problem in done.err and done.err.count("\n") == 1


def test_a_zone_outside_the_frame(whodoes_command, write_video, actor):
    write_video("a.mp4", [actor()])
    done = whodoes_command("events", "a.mp4", "--zone", "door=600,0 700,0 700,90")
    assert done.status == 1 and "zone door: it is outside the 480x320 frame" in done.err


@pytest.fixture
def broadcast(write_video, actor):
    """Serves a walker once on loopback, in real time, and gives the address."""
    video = write_video(
        "live.ts", [actor(20 + abs(at % 200 - 100)) for at in range(500)], pixels="yuv420p"
    )
    server = socket.create_server(("127.0.0.1", 0))

    def send():
        with (
            suppress(OSError, av.FFmpegError),
            server.accept()[0] as client,
            av.open(video) as source,
        ):
            began, content, sent = time.monotonic(), video.read_bytes(), 0
            for at, packet in enumerate(source.demux(video=0)):
                time.sleep(max(0, began + at / 25 - time.monotonic()))
                client.sendall(content[sent : (sent := packet.pos or len(content))])

    threading.Thread(target=send, daemon=True).start()
    with server:
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


def test_live_input_drops_frames_for_a_slow_reader(broadcast):
    stop, indices = threading.Event(), []
    for frame in live.read_live(broadcast, stop):
        indices.append(frame.index)
        if len(indices) == 2:
            time.sleep(2.5)
        if len(indices) == 10:
            stop.set()
    assert len(indices) == 10 and indices[2] - indices[1] > 20


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_closes_live_events_and_files(broadcast, tmp_path):
    words = "--out", "e.jsonl", "--tracks", "t.jsonl", "--draw", "d.mp4", *FAST
    command = [sys.executable, "-m", "whodoes", "events", broadcast, *words]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        tracks = tmp_path / "t.jsonl"
        while process.poll() is None and not (
            tracks.exists() and tracks.read_text().count("\n") > 60
        ):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    events, last = lines(tmp_path / "e.jsonl"), lines(tracks)[-1]
    assert events[-1]["video"] == broadcast and max(one["end"] for one in events) > last["time"] - 1
    assert list(read_frames(tmp_path / "d.mp4"))[-1].time == pytest.approx(last["time"], abs=1)


def test_a_password_stays_out_of_messages():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"rtsp://ann:s3cr@t@127.0.0.1:{closed.getsockname()[1]}/door?key=s3cr"
        with pytest.raises(InputError, match=r"^rtsp://127\.0\.0\.1:\d+/door: cannot be") as raised:
            next(live.read_live(address, threading.Event()))
    assert "s3cr" not in str(raised.value)
    for rest in ("h?id=me@home&key=s3cr", "ann:s3cr?t@h/a", "h/user=ann&password=s3cr"):
        assert "s3cr" not in live.public_name(f"srt://{rest}")


def test_camera_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").mkdir()
    assert all(map(live.is_live, ["0", "camera", "camera:1", "/dev/video2", "RTSP://host/a"]))
    assert not any(map(live.is_live, ["1", "camera.mp4", "file:///a.mp4", tmp_path / "0"]))
    assert live.camera_device("2", "linux")[:2] == ("/dev/video2", "v4l2")
    assert live.camera_device("Front", "win32")[:2] == ("video=Front", "dshow")
