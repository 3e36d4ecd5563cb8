"""The HTTP API, in this process, with small limits."""

import io
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from whodoes.server.app import create_app
from whodoes.server.limits import MB, Limits
from whodoes.server.services import Settings

LIMITS = Limits(photo_bytes=MB, video_bytes=4 * MB, kept_bytes=6 * MB, photo_queue=3, video_queue=2)


@pytest.fixture(scope="module")
def api():
    with TestClient(create_app(Settings(limits=LIMITS)), "http://127.0.0.1:8765") as client:
        yield client


@pytest.fixture
def services(api):
    """Also holds that a test leaves no file on the server."""
    held = api.app.state.services
    yield held
    for id in list(held.jobs.items):
        api.post(f"/api/jobs/{id}/cancel")
        api.delete(f"/api/jobs/{id}")
    for id in list(held.uploads.items):
        api.delete(f"/api/photos/{id}")
    assert len([one for one in held.workspace.path.iterdir() if one.is_dir()]) == 1  # The cache.


@pytest.fixture
def clip(write_video, actor):
    return write_video("=clip.mp4", [actor(20 + 4 * at) for at in range(30)], pixels="yuv420p")


def send(api, path, file, **query):
    return api.post(f"/api/{path}", params={"name": file.name} | query, content=file.read_bytes())


def ended(api, started):
    assert started.status_code == 202, started.text
    return api.get(f"/api/jobs/{started.json()['id']}", params={"wait": 300}).json()


def refused(answer, status, words):
    return answer.status_code == status and words in answer.json()["error"]


def test_photo_records_are_the_commands(api, services, whodoes_command, portrait, tmp_path):
    portrait.save(photo := tmp_path / "=1+1 é\u202f<b>.png", "JPEG")
    (record,) = whodoes_command("detect", photo.name, "--min-score", "0.1").records
    assert record["interactions"]
    assert send(api, "detect", photo, min_score=0.1).json() == record
    assert not services.uploads.items

    asked = {"ask": ["wearing a hat", "@smiling"], "min_score": 0}
    options = "--ask", "wearing a hat", "--ask", "@smiling", "--min-score", "0"
    whodoes_command("detect", photo.name, *options, "--out", "asked.csv")
    id = send(api, "photos", photo).json()["id"]
    table = api.get("/api/photos/results", params=asked | {"photo": id, "format": "csv"})
    assert table.content == (tmp_path / "asked.csv").read_bytes()
    assert "./=1+1" in table.text and "'@smiling" in table.text

    for part, query in (("picture", {}), ("drawing", {}), ("explanation", {"interaction": 0})):
        picture = api.get(f"/api/photos/{id}/{part}", params=query)
        assert Image.open(io.BytesIO(picture.content)).width >= portrait.width
    assert refused(api.get(f"/api/photos/{id}/explanation?interaction=99"), 422, "counted from 0")
    assert api.delete(f"/api/photos/{id}").status_code == 204
    assert refused(api.get(f"/api/photos/{id}"), 404, "Send it again")


def test_video_records_are_the_commands(api, services, whodoes_command, clip, tmp_path):
    zone = "left=0,0 400,0 400,320 0,320"
    options = "--min-score", "0.2", "--zone", zone
    whodoes_command("events", clip.name, *options, "--out", "e.jsonl", "--tracks", "t.csv")
    job = ended(api, send(api, "events", clip, min_score=0.2, zone=zone))
    assert job["state"] == "done" and job["records"] and job["seconds_done"] == job["seconds"]
    assert not services.uploads.items
    for part, file in (("results", "e.jsonl"), ("tracks?format=csv", "t.csv")):
        assert api.get(f"/api/jobs/{job['id']}/{part}").content == (tmp_path / file).read_bytes()

    whodoes_command("track", clip.name, "--box", "60,90,240,310", "--from", "0.4", "--out", "s.csv")
    video = send(api, "videos", clip).json()
    assert (video["width"], video["playable"]) == (480, True)
    job = ended(api, api.post(f"/api/videos/{video['id']}/track?box=60,90,240,310&start=0.4"))
    sightings = api.get(f"/api/jobs/{job['id']}/results?format=csv")
    assert sightings.content == (tmp_path / "s.csv").read_bytes()
    part = api.get(f"/api/videos/{video['id']}/playback", headers={"Range": "bytes=10-19"})
    assert part.content == clip.read_bytes()[10:20]
    assert refused(api.post(f"/api/videos/{video['id']}/track?box=900,0,999,9"), 422, "outside")
    late = api.post(f"/api/videos/{video['id']}/track?box=60,90,240,310&start=99")
    assert refused(late, 422, "Start earlier than 99 s")
    assert refused(api.get(f"/api/jobs/{job['id']}/results?fromat=csv"), 422, "fromat")


def test_a_copy_for_browsers_takes_room(api, services, write_video, actor):
    clip = write_video("a.avi", [actor(20)] * 3, codec="mpeg4", pixels="yuv420p")
    address = f"/api/videos/{send(api, 'videos', clip).json()['id']}"
    ended(api, api.post(f"{address}/playback"))
    copy = api.get(f"{address}/playback").content
    assert services.uploads._size == clip.stat().st_size + len(copy)
    api.delete(address)
    assert services.uploads._size == 0


def test_a_broken_video_keeps_its_events_and_says_why(api, services, write_video, actor):
    whole = write_video(
        "cut.mkv", [actor(20 + at) for at in range(60)], codec="mjpeg", pixels="yuvj420p"
    )
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    job = ended(api, send(api, "events", whole, min_score=0.2))
    assert job["state"] == "failed" and job["error"].startswith("cut.mkv: the video breaks")
    *events, last = map(json.loads, api.get(f"/api/jobs/{job['id']}/results").text.splitlines())
    assert events and last.keys() == {"video", "error"} and last["video"] == "cut.mkv"


def test_long_video_is_queued_cancelled_and_lets_photos_by(
    api, services, write_video, actor, portrait_path
):
    long = write_video("long.mp4", [actor(at % 250) for at in range(500)], pixels="yuv420p")
    video = send(api, "videos", long).json()["id"]
    first, second, third = (api.post(f"/api/videos/{video}/events?look_rate=3") for _ in range(3))
    assert refused(third, 429, "waiting") and third.headers["Retry-After"]
    assert second.json()["ahead"] == 1
    running = f"/api/jobs/{first.json()['id']}"
    assert send(api, "detect", portrait_path).status_code == 200
    assert api.get(running).json()["state"] == "running"
    assert refused(api.get(f"{running}/results"), 409, "running")
    for job in (second, first):
        status = api.post(f"/api/jobs/{job.json()['id']}/cancel").json()
        assert status["state"] == "cancelled" and status["seconds_done"] < status["seconds"]
    assert api.get(f"{running}/results").status_code == 200
    assert api.get("/api/health").json()["videos"] == {"length": 0, "limit": 2}


def test_a_full_photo_queue_refuses_and_recovers(api, services, portrait_path, monkeypatch):
    scene, go_on, engine = services.engine.scene, threading.Event(), services.engine
    monkeypatch.setattr(engine, "scene", lambda *given: go_on.wait(60) and scene(*given))
    with ThreadPoolExecutor(3) as pool:
        held = [pool.submit(send, api, "detect", portrait_path) for _ in range(3)]
        while api.get("/api/health").json()["photos"]["length"] < 3:
            assert not any(one.done() for one in held)
        assert refused(send(api, "detect", portrait_path), 429, "Try again")
        go_on.set()
    assert len({one.result().text for one in held}) == 1
    assert send(api, "detect", portrait_path).status_code == 200


def test_uploads_are_limited_and_expire(api, services, portrait_path, monkeypatch):
    def pieces():
        yield from [bytes(MB // 2)] * 3

    for body in (bytes(MB + 1), pieces()):
        assert refused(api.post("/api/detect?name=big.jpg", content=body), 413, "big.jpg: over")
    answers = [api.post("/api/photos", content=bytes(MB)) for _ in range(7)]
    assert [one.status_code for one in answers] == [201] * 6 + [503]
    monkeypatch.setattr(services.uploads, "_seconds", 0)
    api.portal.call(services.uploads.sweep)
    assert not services.uploads.items
    assert send(api, "photos", portrait_path).status_code == 201


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("detect?name=../../a.jpg", b"", "a.jpg: the file is empty"),
        ("detect?name=a.jpg", b"%!PS-Adobe-3.0", "a.jpg: not a photo"),
        ("detect?min_score=2", b"x", "min_score"),
        ("detect?url=photo.jpg", b"x", "url: no such parameter"),
        ("jobs/0/cancel?wiat=5", b"", "wiat: no such parameter"),
        ("review/doubts?foto=a", b"", "foto: no such parameter"),
        ("events?start=1e300", b"x", "start: Input should be less"),
        ("detect?ask=%3F%3F", b"x", "has no words"),
        ("events?name=a.mp4", b"text", "a.mp4: not a video"),
        ("events?zone=desk", b"x", "zone desk"),
        ("events?start=5&end=2", b"x", "no span"),
    ],
)
def test_bad_input_gets_one_line(api, services, path, body, words):
    answer = api.post(f"/api/{path}", content=body)
    assert refused(answer, 422, words) and str(services.workspace.path) not in answer.text


def test_a_form_is_told_how_to_send(api, services):
    assert refused(api.post("/api/detect", files={"file": b"x"}), 415, "--data-binary")


def test_an_upload_is_never_a_playlist(api, services, clip):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        playlists = [f"ffconcat version 1.0\nfile '{clip}'\n"] + [
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1.2,\n{part}\n#EXT-X-ENDLIST\n"
            for part in (clip, address)
        ]
        for text in playlists:
            for name in ("a.mp4", "a.m3u8", "a.ffconcat", str(clip), address):
                answer = api.post("/api/videos", params={"name": name}, content=text)
                assert refused(answer, 422, "not a video")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:8765", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example:8765"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_only_its_own_pages_may_call(api, headers, status):
    answer = api.get("/api/health", headers=headers)
    assert answer.status_code == status
    assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert "Access-Control-Allow-Origin" not in answer.headers


def test_a_link_may_open_the_page_but_a_frame_may_not(api):
    for use, status in (("document", 200), ("iframe", 403)):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
        assert api.get("/", headers=headers).status_code == status
    assert api.get("/static/app/..%2F..%2Fcoco-model-labels.jsonl").status_code == 404


def test_every_operation_is_described(api):
    paths = api.get("/openapi.json").json()["paths"]
    assert {"/api/detect", "/api/events", "/api/jobs/{id}/cancel", "/api/health"} <= paths.keys()
    assert all(one["description"] for methods in paths.values() for one in methods.values())
    assert refused(api.get("/api/review"), 404, "whodoes serve FOLDER")
