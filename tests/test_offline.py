"""Work without a network: cached models, a hub that is out of reach, and missing extras."""

import hashlib
import importlib.metadata
import json
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from whodoes.errors import ModelError, missing_extra
from whodoes.runtime import hub

# Runs each command, and prints every use that Python makes of the network.
WATCHED = """
import json, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") or "socket.get" in event:
        if event != "socket.gethostname":
            print("network:", event, arguments, flush=True)
            raise PermissionError(event)

sys.addaudithook(watch)
from whodoes.cli.main import main
sys.exit(max(main(words) for words in json.loads(sys.argv[1])))
"""


def watched(commands, folder, **settings):
    # Without the switches of the test run: the product must set its own.
    kept = {key: one for key, one in os.environ.items() if not re.search("TELEMETRY|OFFLINE", key)}
    words = [sys.executable, "-c", WATCHED, json.dumps(commands)]
    return subprocess.run(words, cwd=folder, env=kept | settings, capture_output=True, text=True)


def test_a_run_with_cached_models_opens_no_connection(tmp_path, write_video, actor, portrait):
    for file in hub.PINNED:
        file.fetch()
    portrait.save(tmp_path / "a.jpg")
    write_video("a.mp4", [actor(20)] * 3)
    commands = [
        # A phrase that no cache holds, so that the tokenizer and the text tower load.
        ["detect", "a.jpg", "--ask", f"waving {os.urandom(4).hex()}", "--draw", "drawn"],
        ["events", "a.mp4", "--model", "fast", "--report", "report.html"],
        ["track", "a.mp4", "--box", "20,80,225,320"],
    ]
    done = watched(commands, tmp_path)
    assert done.returncode == 0, done.stderr
    assert "network:" not in done.stdout and '"frame": 2' in done.stdout


def test_the_watch_sees_a_download(tmp_path, closed_port):
    done = watched([["download", "models"]], tmp_path, HF_ENDPOINT=closed_port)
    assert done.returncode == 3 and "network:" in done.stdout


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class _Hub(BaseHTTPRequestHandler):
    """Each file holds its own address."""

    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", "".join(re.findall("[0-9a-f]{40}", self.path)))
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(len(self.path)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as running:
        running.status = 200
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def broken_port(server):
    server.status = 503
    return f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def use_hub(monkeypatch, tmp_path):
    """Points an empty machine at that hub."""

    def use(address):
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(hub, "_failures", {})
        monkeypatch.setenv("WHODOES_CACHE", str(tmp_path / "cache"))

    return use


@pytest.mark.parametrize(
    ("port", "reason"),
    [("closed_port", "refused"), ("silent_port", "no answer"), ("broken_port", "503")],
)
def test_a_hub_out_of_reach_says_how_to_bring_the_models(
    whodoes_command, use_hub, request, monkeypatch, tmp_path, port, reason
):
    use_hub(request.getfixturevalue(port))
    if port == "silent_port":
        monkeypatch.setattr(hub, "PATIENCE", 0.2)
    outcome = whodoes_command("demo")
    announced, failed = outcome.err.splitlines()
    assert outcome.status == 3 and hub.DETR.repository in announced and "167 MB" in announced
    assert reason in failed and "whodoes download FOLDER" in failed
    assert str(tmp_path / "hub") in failed


def test_workers_do_not_each_try_a_failed_download(use_hub, closed_port, caplog):
    use_hub(closed_port)
    caplog.set_level("INFO", "whodoes")
    for _ in range(3):
        with pytest.raises(ModelError, match="refused"):
            hub.DETR.fetch()
    assert caplog.text.count("Downloading") == 1


def test_downloaded_models_can_be_carried(whodoes_command, use_hub, server, closed_port, tmp_path):
    use_hub(f"http://127.0.0.1:{server.server_port}")
    assert whodoes_command("download", "carried").status == 0
    (tmp_path / "carried").rename(tmp_path / "hub")
    use_hub(closed_port)
    for file in hub.PINNED:
        assert file.fetch().read_text() == f"/{file.repository}/resolve/{file.revision}/{file.name}"


def test_a_mirror_may_be_given_years_to_answer(use_hub, server, monkeypatch):
    use_hub(f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    assert hub.DETR.fetch().read_text().endswith(hub.DETR.name)


def test_a_detector_that_needs_timm_names_that_extra():
    with pytest.raises(ModelError, match=r"whodoes\[timm\]"), hub.hub_errors("a/b", "the detector"):
        raise ImportError("TimmBackbone requires the timm library")


def test_a_missing_extra_names_its_own_packages(tmp_path, monkeypatch):
    lines = ["Name: whodoes", "Requires-Dist: numpy", "Requires-Dist: other; extra == 'ab'"]
    lines += [f"Requires-Dist: {name}>=1; extra == 'a'" for name in ("one", "two[x]")]
    (tmp_path / "METADATA").write_text("\n".join(lines))
    installed = [importlib.metadata.PathDistribution(tmp_path)]
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: installed)
    said = missing_extra("This", "a")
    assert sys.executable in said and said.endswith(' "one>=1" "two[x]>=1"')
