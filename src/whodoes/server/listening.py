"""The socket, the token that its address needs, and uvicorn on it."""

import logging
import re
import secrets
import signal
import socket
from dataclasses import replace

import uvicorn
from fastapi import FastAPI

from whodoes.errors import UsageError
from whodoes.server.app import create_app
from whodoes.server.guard import is_loopback
from whodoes.server.services import Settings

log = logging.getLogger(__name__)

SHORTEST_TOKEN = 16
# In seconds: how long open requests may go on after Ctrl-C.
GRACE = 3


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        config = uvicorn.Config(
            app,
            log_level="critical",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=GRACE,
        )
        super().__init__(config)
        self._jobs = app.state.services.jobs

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Jobs end first, so that whoever follows one gets an answer."""
        self._jobs.cancel_all()
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int) -> None:
    token = settings.token
    if token is not None and not re.fullmatch(rf"[\w.~-]{{{SHORTEST_TOKEN},}}", token, re.ASCII):
        raise UsageError(
            f"the token must be {SHORTEST_TOKEN} or more letters, digits and dashes. "
            "Leave it out to have one made."
        )
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if token is None and not is_loopback(address):
            token = secrets.token_urlsafe(24)
        app = create_app(replace(settings, token=token))
        shown = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(address, address)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/"
        # A token that the user chose is theirs to know, and stays out of logs.
        query = f"?token={'YOUR_TOKEN' if settings.token else token}" if token else ""
        log.info("Open %s%s in a browser. The API is at %sdocs. Ctrl-C stops.", url, query, url)
        # Closing the terminal must remove the uploads too, unless nohup says to go on.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
        _Server(app).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        problem = str(getattr(error, "strerror", error)).partition(" (")[0].lower().rstrip(".")
        raise UsageError(f"{host}:{port}: {problem}. Choose another --port or --host.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
