"""`whodoes serve` as a process: its token, its folder, and how it ends."""

import signal
import socket
import threading
from contextlib import suppress
from itertools import count

import httpx2
import pytest
from served import lines_of, serving

from whodoes.cli import serve
from whodoes.server.guard import is_loopback


@pytest.fixture
def folder(tmp_path, portrait):
    (photos := tmp_path / "photos").mkdir()
    for name in ("a.jpg", "b.jpg"):
        portrait.save(photos / name)
    return photos


def test_another_address_needs_the_token(tmp_path):
    with serving(tmp_path, "--host", "0.0.0.0", "--model", "fast") as served:
        client, token = served.client, served.query.removeprefix("?token=")
        for path in (
            "/",
            "/api/health",
            "/openapi.json",
            "/?token=wrong",
            f"/api/health{served.query}",
        ):
            assert client.get(path).status_code == 401
        bearer = {"Authorization": f"Bearer {token}", "Host": "workstation.example"}
        assert client.get("/api/health", headers=bearer).json()["status"] == "ok"
        assert "HttpOnly; SameSite=Strict" in client.get(f"/{served.query}").headers["Set-Cookie"]
        assert client.get("/api/health").status_code == 200
        assert client.get("/api/health", headers={"Origin": "http://a.example"}).status_code == 403
    assert not list(tmp_path.glob("whodoes-serve-*"))
    assert is_loopback("::1") and not is_loopback("localhost.example")


def test_a_kill_loses_no_acknowledged_edit_and_links_lead_nowhere(tmp_path, folder, portrait):
    (outside := tmp_path / "private").mkdir()
    portrait.save(outside / "secret.jpg")
    (folder / "link.jpg").symlink_to(outside / "secret.jpg")
    (folder / "linked").symlink_to(outside)
    scratch, address, acknowledged = tmp_path / "scratch", "/api/review/sheet?photo=a.jpg", 0
    with serving(scratch, folder, "--model", "fast", "--verb", "salute") as served:
        client = served.client
        overview = client.get("/api/review").json()
        assert (overview["photos"], overview["verbs"]) == (["a.jpg", "b.jpg"], ["salute"])
        (folder / "b.jpg").unlink()
        (folder / "b.jpg").symlink_to(outside / "secret.jpg")
        names = (
            "link.jpg",
            "linked/secret.jpg",
            "../private/secret.jpg",
            "b.jpg",
            outside / "secret.jpg",
        )
        for name in names:
            for part in ("picture", "sheet"):
                assert client.get(f"/api/review/{part}", params={"photo": name}).status_code == 404
        assert client.put(address, content=bytes(9_000_000)).status_code == 413
        client.post("/api/photos", content=b"left behind")
        edit = client.get(address).json()
        assert edit["sheet"]["boxes"] and not edit["sheet"]["interactions"]
        with suppress(httpx2.TransportError):
            for right in count(1):
                boxes = [{"label": "person", "box": [0, 0, right, 9]}]
                edit["sheet"] |= {"status": "started", "boxes": boxes}
                edit["version"], acknowledged = (
                    client.put(address, json=edit).json()["version"],
                    right,
                )
                if right == 20:
                    threading.Timer(0.05, served.process.kill).start()
    (line,) = lines_of(folder / "labels.jsonl")
    assert line["boxes"][0]["box"][2] in (acknowledged, acknowledged + 1)
    assert list(scratch.rglob("upload*"))

    with serving(scratch, folder, "--model", "fast") as served:
        assert not list(scratch.rglob("upload*"))
        sheet = served.client.get(address).json()["sheet"]
        assert sheet["boxes"][0]["box"] == line["boxes"][0]["box"]
        served.process.send_signal(signal.SIGHUP)
        assert "Traceback" not in served.process.stderr.read()
    assert not list(scratch.glob("whodoes-serve-*"))


def test_wrong_usage_gets_one_line(whodoes_command, folder, tmp_path):
    def says(words, *given):
        outcome = whodoes_command("serve", "--model", "fast", *given)
        return outcome.status == 2 and words in outcome.err and outcome.err.count("\n") == 1

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert says("already in use. Choose another --port", "--port", taken.getsockname()[1])
    assert says("Choose another --port", "--port", "70000")
    assert says("16 or more", "--token", "short")
    assert says("takes no other detector", "--detector", "mine", "--port", "0")
    assert says("need photos", "--verb", "hold")
    (tmp_path / "empty").mkdir()
    assert says("no photos", "empty", "--port", "0")
    assert says("not a folder", "missing", "--port", "0")
    (tmp_path / "elsewhere.jsonl").write_text("{")
    assert says("line 1", folder, "--labels", "elsewhere.jsonl", "--port", "0")
    (folder / "labels.jsonl").symlink_to(tmp_path / "elsewhere.jsonl")
    assert says("it is a link", folder, "--port", "0")


def test_without_the_extra(whodoes_command, monkeypatch):
    monkeypatch.setattr(serve, "find_spec", lambda _: None)
    outcome = whodoes_command("serve")
    assert outcome.status == 3 and "whodoes[serve]" in outcome.err and "pip install" in outcome.err
