"""Who may call: this machine's own pages and programs, or whoever has the token."""

import asyncio
import hashlib
import hmac
import ipaddress
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whodoes.server.limits import size_text
from whodoes.server.problems import refusal

PAGES = ("/", "/docs")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; media-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """By its spelling alone: anyone can make a name of their own resolve to 127.0.0.1."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _address(url: str) -> tuple[str, str]:
    """The host alone, and with its port."""
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.netloc.lower()
    except ValueError:
        return "", ""


class Guard:
    """Without a `token`, only loopback names are answered. Other sites' pages never are."""

    def __init__(self, app: ASGIApp, token: str | None, json_bytes: int) -> None:
        self._app, self._token, self._json_bytes = app, token, json_bytes
        # Cookies ignore ports, so each token has a cookie of its own name.
        self._cookie = f"whodoes-{hashlib.sha256(f'name {token}'.encode()).hexdigest()[:4]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        signs_in = scope["path"] in PAGES and self._is_token(request.query_params.get("token"))

        answered = False

        async def send_guarded(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if signs_in:
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        refused = (
            self._foreign(request)
            or (None if signs_in else self._unknown(request))
            or self._oversized(request)
        )
        try:
            return await (refused or self._app)(scope, receive, send_guarded)
        except asyncio.CancelledError:
            if not answered:
                await refusal(503, "the server is stopping.")(scope, receive, send_guarded)
            raise

    def _foreign(self, request: Request) -> Response | None:
        headers = request.headers
        host, authority = _address(f"//{headers.get('host', '')}")
        if self._token is None and not is_loopback(host):
            return refusal(403, "this server answers only as localhost or 127.0.0.1. Use that.")
        follows_link = (
            request.method == "GET"
            and request.scope["path"] in PAGES
            and headers.get("sec-fetch-dest") == "document"
        )
        other_origin = "origin" in headers and _address(headers["origin"])[1] != authority
        other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if other_origin or (other_site and not follows_link):
            return refusal(403, "pages of other sites may not call this server.")
        return None

    def _unknown(self, request: Request) -> Response | None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = bearer if scheme.lower() == "bearer" else request.cookies.get(self._cookie)
        if self._token is None or self._is_token(offered):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if request.scope["path"] in PAGES:
            remedy = "Open the whole address that it printed, with ?token= at its end."
            return PlainTextResponse(
                f"This whodoes server needs its token. {remedy}", 401, challenge
            )
        remedy = "Send the header Authorization: Bearer TOKEN, or open the address that it printed."
        return refusal(401, f"this server needs its token. {remedy}", challenge)

    def _oversized(self, request: Request) -> Response | None:
        """Only PUT bodies are read into memory. Uploads are counted as they reach the disk."""
        length = request.headers.get("content-length", "")
        if request.method != "PUT":
            return None
        if not length.isdigit() or "transfer-encoding" in request.headers:
            return refusal(411, "the body's length is not stated. Send Content-Length.")
        if int(length) > self._json_bytes:
            return refusal(413, f"the body is over the limit of {size_text(self._json_bytes)}.")
        return None

    def _is_token(self, offered: str | None) -> bool:
        return bool(
            self._token and offered and hmac.compare_digest(ascii(offered), ascii(self._token))
        )
