"""`whodoes serve` as a process of its own, for the tests that need a real socket."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2


class Served:
    def __init__(self, process):
        self.process, said = process, ""
        while not (found := re.search(r"Open http://\S+:(\d+)/(\S*)", said)):
            line = process.stderr.readline()
            assert line, f"the server did not start: {said}"
            said += line
        self.port, self.query = found.groups()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)


@contextmanager
def serving(scratch, *words, port=0):
    """The server's temporary files go under `scratch`."""
    scratch.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "whodoes", "serve", *map(str, words), "--port", str(port)]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Served(process)
        finally:
            process.terminate()


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
