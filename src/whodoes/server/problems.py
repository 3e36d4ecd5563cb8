"""Every failure as {"error": one line}, with the status that says whose fault it is."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from whodoes.errors import InputError, UsageError, WhodoesError
from whodoes.text import printable

log = logging.getLogger(__name__)


def busy(status: int, message: str) -> HTTPException:
    return HTTPException(status, message, {"Retry-After": "2"})


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": printable(message)}, status, headers)


@contextmanager
def named(path: Path, name: str) -> Iterator[None]:
    """Errors about a file use the name that its owner knows, and not the server's."""
    try:
        yield
    except InputError as error:
        if str(error.source) != str(path):
            raise
        raise InputError(name, error.problem) from None


def describe(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][1:] or first["loc"]))
            return 422, f"{place}: {first['msg'].removeprefix('Value error, ')}. See /docs."
        case InputError() | UsageError():
            return 422, str(error)
        case ClientDisconnect():
            return 400, "the client left before the answer."
        case WhodoesError():
            message = str(error)
        case OSError():
            problem = str(error.strerror or error).lower()
            message = f"the server cannot use its disk: {problem}. Check permissions and space."
        case _:
            for line in "".join(traceback.format_exception(error)).splitlines():
                log.error("%s", line)
            return 500, "the server failed, which is a bug. Its terminal has the details."
    log.error("%s", message)
    return 500, message


def explain_failures(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> JSONResponse:
        return refusal(*describe(error), getattr(error, "headers", None))

    expected = HTTPException, RequestValidationError, ClientDisconnect, WhodoesError, OSError
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, answer)
