"""The routes, behind the guard."""

import mimetypes

from fastapi import Depends, FastAPI, Request
from fastapi.staticfiles import StaticFiles

from whodoes import __version__
from whodoes.errors import UsageError
from whodoes.runtime.store import DATA
from whodoes.server.guard import Guard
from whodoes.server.problems import explain_failures
from whodoes.server.routes import jobs, pages, photos, review, videos
from whodoes.server.schemas import Problem
from whodoes.server.services import Services, Settings

DESCRIPTION = (
    "Who does what with which object, in photos and video. A file is sent as the request's body, "
    "and the records are those of the whodoes command. A server with a token needs the header "
    "Authorization: Bearer TOKEN."
)
FAILURES = {
    "4XX": "401: no token. 403: another site. 404: an unknown id. 409: too early, or out of date. "
    "412: another review. 413: too large. 422: bad input. 429: the queue is full.",
    "5XX": "503: no room for uploads, or the server is stopping. 500: the server cannot go on.",
}


async def _known_parameters(request: Request) -> None:
    """A misspelt parameter is refused, so that it cannot pass for a default."""
    operations = request.app.openapi()["paths"].get(request.scope["route"].path, {})
    if operation := operations.get(request.method.lower()):
        known = {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
        if unknown := request.query_params.keys() - known:
            raise UsageError(f"{min(unknown)}: no such parameter. See /docs.")


def create_app(settings: Settings) -> FastAPI:
    """Loads the model. Whatever is wrong with the settings is raised here."""
    services = Services(settings)
    app = FastAPI(
        title="whodoes",
        version=__version__,
        description=DESCRIPTION,
        # FastAPI's own pages load scripts from the network.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={code: {"model": Problem, "description": why} for code, why in FAILURES.items()},
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(_known_parameters)],
        lifespan=services.lifespan,
    )
    app.state.services = services
    explain_failures(app)
    app.add_middleware(Guard, settings.token, settings.limits.json_bytes)
    for routes in (photos, videos, jobs, review, pages):
        app.include_router(routes.router)
    # Windows may call scripts plain text, and browsers would then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    for name in ("app", "report"):
        app.mount(f"/static/{name}", StaticFiles(directory=DATA / name))
    # Worked out now, so that the first request does not wait for it.
    app.openapi()
    return app
