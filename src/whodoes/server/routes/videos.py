"""Videos: uploading them, and starting jobs on them."""

import math
from functools import partial
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from whodoes.errors import UsageError
from whodoes.server import schemas, videos
from whodoes.server.services import Served, Services
from whodoes.server.uploads import Upload
from whodoes.track.target import checked_box
from whodoes.zones import Polygons, make_zones, parse_polygons

router = APIRouter(prefix="/api", tags=["Videos"])
VIDEO = schemas.file_body("video")


@router.post("/events", status_code=202, openapi_extra=VIDEO)
async def submit_video(
    request: Request, asked: Annotated[schemas.VideoRequest, Query()], served: Served
) -> schemas.JobStatus:
    """Start finding the events of one video. The file is removed when the job ends."""
    most = served.limits.video_bytes
    with served.jobs.place_in_queue():
        zones = await run_in_threadpool(_checked, served, asked)
        async with served.uploads.receive(request, asked.name, most, keep=False) as upload:
            upload.video = await served.engine.decode(partial(videos.examine, upload))
            return _start_events(served, upload, asked, zones)


@router.post("/videos", status_code=201, openapi_extra=VIDEO)
async def upload_video(
    request: Request, naming: Annotated[schemas.Naming, Query()], served: Served
) -> schemas.Video:
    """Keep a video, to start several jobs on it."""
    most = served.limits.video_bytes
    async with served.uploads.receive(request, naming.name, most, keep=True) as upload:
        upload.video = await served.engine.decode(partial(videos.examine, upload))
        return upload.video


@router.get("/videos/{id}")
async def describe_video(id: str, served: Served) -> schemas.Video:
    """Its size and length."""
    return _video(served.uploads[id])


@router.post("/videos/{id}/events", status_code=202)
async def start_events(
    id: str, asked: Annotated[schemas.EventsRequest, Query()], served: Served
) -> schemas.JobStatus:
    """Start finding its events, as whodoes events does."""
    with served.jobs.place_in_queue():
        zones = await run_in_threadpool(_checked, served, asked)
        return _start_events(served, served.uploads[id], asked, zones)


@router.post("/videos/{id}/track", status_code=202)
async def start_tracking(
    id: str, asked: Annotated[schemas.TrackRequest, Query()], served: Served
) -> schemas.JobStatus:
    """Start following boxes through it, as whodoes track does."""
    video = _video(upload := served.uploads[id])
    boxes = [list(map(float, box.split(","))) for box in asked.box]
    for box in boxes:
        checked_box(box, np.array([video.width, video.height], float))
    work = partial(videos.track, served.engine, boxes, asked.start)
    seconds = _seconds(video, asked.start)
    with served.jobs.place_in_queue():
        return served.jobs.status(served.jobs.start("track", upload, seconds, work))


@router.post("/videos/{id}/playback", status_code=202)
async def start_playback(id: str, served: Served) -> schemas.JobStatus:
    """Start converting a video that browsers cannot play."""
    video = _video(upload := served.uploads[id])
    work = partial(videos.convert, served.engine)
    with served.jobs.place_in_queue():
        return served.jobs.status(served.jobs.start("playback", upload, video.duration, work))


@router.get("/videos/{id}/playback", response_class=FileResponse)
async def play_video(id: str, served: Served) -> Response:
    """The video, as MP4 or WebM."""
    if not _video(upload := served.uploads[id]).playable:
        raise HTTPException(
            409, f"{upload.name}: browsers cannot play it. POST here to convert it."
        )
    path = upload.playback if upload.playback.exists() else upload.path
    return FileResponse(path, media_type="video/webm" if path.suffix == ".webm" else "video/mp4")


@router.delete("/videos/{id}", status_code=204)
async def delete_video(id: str, served: Served) -> None:
    """Remove it now, with its jobs. It otherwise goes an hour after its last use."""
    upload = served.uploads[id]
    for job in [one for one in served.jobs.items.values() if one.upload is upload]:
        job.cancel()
        served.jobs.remove(job)
    served.uploads.remove(upload)


def _video(upload: Upload) -> schemas.Video:
    if upload.video is None:
        raise UsageError(f"{upload.name}: it was uploaded as a photo. POST it to /api/videos.")
    return upload.video


def _seconds(video: schemas.Video, start: float, end: float = math.inf) -> float:
    """How much of it a job gets through, or 0 if that is not known."""
    if 0 < video.duration < start:
        raise UsageError(
            f"{video.name}: it is {video.duration:.2f} s long. Start earlier than {start:g} s."
        )
    return max(0, min(video.duration, end) - start)


def _checked(served: Services, asked: schemas.EventsRequest) -> Polygons:
    """A wrong request is refused now, and not after its wait in the queue."""
    videos.span_of(asked)
    make_zones(zones := parse_polygons(asked.zone))
    served.engine.asked(asked)
    return zones


def _start_events(
    served: Services, upload: Upload, asked: schemas.EventsRequest, zones: Polygons
) -> schemas.JobStatus:
    video, span = _video(upload), videos.span_of(asked)
    for zone in make_zones(zones):
        zone.check_within(video.width, video.height)
    seconds = _seconds(video, span.start, span.end)
    work = partial(videos.find_events, served.engine, asked, zones)
    return served.jobs.status(served.jobs.start("events", upload, seconds, work))
