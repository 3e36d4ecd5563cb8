"""What each kind of job does, through the code of `whodoes events` and `whodoes track`."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from whodoes.batch.events import Progress, Recorder
from whodoes.batch.exports import Exports, Wanted
from whodoes.batch.report import PROXY_SIDE
from whodoes.batch.selection import Selection
from whodoes.batch.tracks import track_video
from whodoes.batch.videos import VideoJob
from whodoes.batch.watcher import Task, VideoPlan, Watcher
from whodoes.datasets.events import read_positions
from whodoes.event import Position
from whodoes.media.about import browser_offset, read_about
from whodoes.media.video import frame_size, read_frames
from whodoes.outputs import page
from whodoes.outputs.events import EVENTS
from whodoes.outputs.results import Record, open_results
from whodoes.outputs.tracks import TrackFiles
from whodoes.outputs.video import VideoWriter
from whodoes.server.downloads import saved_records
from whodoes.server.engine import Engine
from whodoes.server.jobs import Job
from whodoes.server.problems import named
from whodoes.server.schemas import EventsRequest, Video
from whodoes.server.uploads import Upload
from whodoes.timeline.stream import EventStream
from whodoes.zones import Polygons


def examine(upload: Upload) -> Video:
    """Refuses anything but one video whose first frame can be decoded."""
    with named(upload.path, upload.name):
        about = read_about(upload.path)
        width, height = frame_size(upload.path)
        offset = browser_offset(upload.path, about)
    return Video(
        id=upload.id,
        name=upload.name,
        width=width,
        height=height,
        duration=about.duration,
        playable=offset is not None,
        offset=offset or 0,
    )


def span_of(request: EventsRequest) -> Selection:
    return Selection(start=request.start, end=math.inf if request.end is None else request.end)


def find_events(engine: Engine, request: EventsRequest, zones: Polygons, job: Job) -> None:
    stream = EventStream(
        engine.asked(request),
        look_rate=request.look_rate,
        zones=zones,
        tracker=engine.tracker_name,
        background=True,
    )
    video, plan = VideoJob(job.upload.path, Path("upload")), VideoPlan({}, span_of(request))
    nothing = Exports(Wanted(), [video], [], stream.zones, False, False, engine.hardware)
    news = Watcher(stream, plan, job.stop.is_set)(Task(video.source))
    with TrackFiles([job.tracks]) as tracks, closing(news):
        recorder = Recorder(plan, stream.model_name, tracks, nothing, job.stop)
        with closing(recorder(0, video, news)) as results:
            _keep(engine, job, results)


def track(engine: Engine, boxes: list[list[float]], start: float, job: Job) -> None:
    def with_progress(sightings: Iterable[Record]) -> Iterator[Record | Progress]:
        for sighting in sightings:
            if sighting.get("target") == 0:
                if job.stop.is_set():
                    return
                yield Progress(watched=sighting["time"] - start - job.seconds_done)
            yield sighting

    followed = engine.tracker().follow(job.upload.path, boxes, start=start)
    with closing(track_video(job.upload.path, followed, None, False, None)) as sightings:
        _keep(engine, job, with_progress(sightings))


def _keep(engine: Engine, job: Job, results: Iterable[Record | Progress]) -> None:
    with open_results(job.results, EVENTS) as write:
        for result in results:
            if isinstance(result, Progress):
                job.seconds_done += result.watched
                engine.give_way()
                continue
            write(result)
            if "error" in result:
                job.error = f"{job.upload.name}: {result['error']}"
            else:
                job.records += 1


def convert(engine: Engine, job: Job) -> None:
    """A copy that browsers play. A video that breaks is kept up to the break."""
    upload, aside = job.upload, job.folder / "playback.webm"
    assert upload.video is not None
    if upload.video.playable:
        return
    writer = VideoWriter(aside, engine.hardware.threads, upload.path, PROXY_SIDE)
    try:
        with closing(writer), closing(read_frames(upload.path)) as frames:
            for frame in frames:
                if job.stop.is_set():
                    return
                writer.write(frame.overview(PROXY_SIDE), frame.time, frame.duration)
                job.seconds_done = frame.time + frame.duration
                engine.give_way()
    finally:
        if job.seconds_done and not job.stop.is_set():
            aside.replace(upload.playback)
            upload.video.playable, upload.video.duration = True, job.seconds_done


def overlay(job: Job) -> Record:
    """A job's events and paths, as the report's player and timeline take them."""
    assert job.upload.video is not None
    side = max(job.upload.video.width, job.upload.video.height)
    records = (one for one in saved_records(job.results) if "error" not in one)
    if job.kind == "track":
        sightings = (Position(label="", **one) for one in records)
        return {"events": [], "paths": page.paths(sightings, range(job.records), side)}
    events = list(records)
    positions = (position for _, _, position in read_positions(job.tracks))
    return {
        "events": [one | {"video": job.upload.name} for one in events],
        "paths": page.paths(positions, {one["object"] for one in events}, side),
    }
