"""All that one server holds, from its start to its end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from whodoes.runtime.network import Hardware
from whodoes.server.engine import Engine
from whodoes.server.jobs import Jobs
from whodoes.server.limits import Limits
from whodoes.server.review.session import Review
from whodoes.server.uploads import Uploads
from whodoes.server.workspace import Workspace

SWEEPS_PER_LIFETIME = 60


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`folder`, `labels` and `verbs` are the review's."""

    folder: Path | None = None
    labels: Path | None = None
    verbs: tuple[str, ...] = ()
    model: str = "default"
    detector: str | None = None
    tracker: str = "default"
    hardware: Hardware = field(default_factory=Hardware)
    token: str | None = None
    limits: Limits = field(default_factory=Limits)


class Services:
    def __init__(self, settings: Settings) -> None:
        self.limits = limits = settings.limits
        with ExitStack() as stack:
            self.workspace = workspace = stack.enter_context(closing(Workspace()))
            networks = settings.model, settings.detector, settings.tracker, settings.hardware
            self.engine = Engine(*networks, workspace.new_folder(), limits.photo_queue)
            stack.callback(self.engine.close)
            self.uploads = Uploads(workspace, limits)
            self.jobs = stack.enter_context(closing(Jobs(workspace, self.uploads, limits)))
            self.review = None
            if settings.folder:
                self.review = Review(settings.folder, settings.labels, settings.verbs, self.engine)
                stack.callback(self.review.suggestions.close)
            self.engine.warm_up()
            self.close = stack.pop_all().close

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(self._sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            self.close()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(self.limits.kept_seconds / SWEEPS_PER_LIFETIME)
            self.jobs.sweep()
            self.uploads.sweep()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]
