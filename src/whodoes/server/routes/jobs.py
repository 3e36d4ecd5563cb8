"""Jobs: following, cancelling, and fetching what they found."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse, JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from whodoes.errors import UsageError
from whodoes.outputs.events import EVENTS
from whodoes.outputs.results import Layout
from whodoes.outputs.sightings import POSITIONS, SIGHTINGS
from whodoes.server import videos
from whodoes.server.downloads import download, saved_records
from whodoes.server.jobs import Job
from whodoes.server.schemas import Format, JobStatus
from whodoes.server.services import Served, Services

router = APIRouter(prefix="/api/jobs", tags=["Jobs"])
Wait = Annotated[
    float, Query(ge=0, le=600, description="Answer when the job ends, or after this many seconds.")
]


@router.get("/{id}")
async def follow_job(id: str, served: Served, wait: Wait = 0) -> JobStatus:
    """Its state and progress."""
    job = served.jobs[id]
    with suppress(TimeoutError):
        await asyncio.wait_for(job.ended.wait(), wait)
    return served.jobs.status(job)


@router.post("/{id}/cancel")
async def cancel_job(id: str, served: Served) -> JobStatus:
    """End it at the next frame. What it has found so far can still be fetched."""
    job = served.jobs[id]
    job.cancel()
    await job.ended.wait()
    return served.jobs.status(job)


@router.get("/{id}/results", response_class=FileResponse)
async def download_results(id: str, served: Served, format: Format = "jsonl") -> Response:
    """The file that whodoes events or whodoes track writes with --out."""
    job = _ended(served.jobs[id])
    layout = EVENTS if job.kind == "events" else SIGHTINGS
    return await _download(served, job, job.results, layout, job.kind, format)


@router.get("/{id}/tracks", response_class=FileResponse)
async def download_tracks(id: str, served: Served, format: Format = "jsonl") -> Response:
    """The file that whodoes events writes with --tracks."""
    if (job := _ended(served.jobs[id])).kind != "events":
        raise UsageError("only a job that finds events has tracks. Fetch its results.")
    return await _download(served, job, job.tracks, POSITIONS, "tracks", format)


@router.get("/{id}/overlay", include_in_schema=False)
async def overlay(id: str, served: Served) -> Response:
    with served.jobs.using(_ended(served.jobs[id])) as job:
        return await run_in_threadpool(lambda: JSONResponse(videos.overlay(job)))


@router.delete("/{id}", status_code=204)
async def delete_job(id: str, served: Served) -> None:
    """Cancel it and remove its results. They otherwise go an hour after their last use."""
    job = served.jobs[id]
    job.cancel()
    served.jobs.remove(job)


def _ended(job: Job) -> Job:
    if not job.ended.is_set():
        raise HTTPException(409, f"the job is {job.state}. Wait for its end, or cancel it.")
    return job


async def _download(
    served: Services, job: Job, path: Path, layout: Layout, what: str, format: Format
) -> Response:
    name = job.upload.name
    records = (one | {"video": name} if "video" in one else one for one in saved_records(path))
    stem = f"{Path(name).stem[:100]}-{what}"
    with served.jobs.using(job):
        return await run_in_threadpool(download, served.workspace, records, layout, stem, format)
