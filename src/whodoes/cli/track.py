"""`whodoes track`."""

import logging
import re
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whodoes.cli.messages import progress
from whodoes.cli.options import Device, Out, Overwrite, Threads
from whodoes.errors import UsageError

log = logging.getLogger(__name__)


def track(
    video: Path,
    /,
    *,
    box: Annotated[
        list[str] | None,
        Parameter(consume_multiple=True, json_list=False),
    ] = None,
    start: Annotated[float, Parameter(name="--from")] = 0,
    split: str | None = None,
    out: Out = None,
    draw: Path | None = None,
    inset: bool = False,
    model: str = "default",
    fps: float | None = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> int:
    """Follow boxed things through a video.

    Parameters
    ----------
    video
        A video, a GIF, a folder of frames, a .jsonl file of labelled tracks, or a data set.
    box
        X1,Y1,X2,Y2: a target's corners in the first frame, in pixels. Repeat it for more targets.
    start
        The time, in seconds, of the frame that the boxes are in.
    split
        The part of a data set. By default, its test split.
    draw
        An .mp4 or .webm file for the annotated video.
    inset
        With --draw, also show each target's glimpse and foreground mask.
    model
        default, or a model's folder.
    fps
        The frame rate of a folder of frames. By default, 30.
    """
    from whodoes.batch.tracks import track_data_set, track_video
    from whodoes.datasets.splits import refuse_split
    from whodoes.datasets.tracks import is_data_set, read_tracks
    from whodoes.outputs.results import check_new_file, check_results_file, open_results
    from whodoes.outputs.sightings import SIGHTINGS
    from whodoes.outputs.video import check_video_name
    from whodoes.track.tracker import Tracker

    labels = video.suffix.lower() == ".jsonl" or (not box and is_data_set(video))
    if labels and (box or start or draw):
        raise UsageError(
            f"{video}: labels bring their own boxes. Leave out --box, --from and --draw."
        )
    if not (labels or box):
        raise UsageError("say what to follow: --box X1,Y1,X2,Y2, in pixels of the first frame.")
    if not labels:
        refuse_split(video, split)
    if inset and not draw:
        raise UsageError("--inset needs --draw FILE, for its pictures.")
    boxes = parse_boxes(box or [])
    check_results_file(out, overwrite, [video])
    if draw:
        check_video_name(draw)
        check_new_file(draw, overwrite, [video])
    tracks = read_tracks(video, split) if labels else []
    tracker = Tracker(model, threads=threads, device=device)
    if labels:
        records = track_data_set(tracker, tracks, fps)
    else:
        records = track_video(
            video, tracker.follow(video, boxes, start=start, fps=fps), draw, inset, threads
        )
    # A bad box fails here, before an older file is replaced.
    first, failed = list(islice(records, 1)), False
    total = sum(len(one.boxes) for one in tracks) or None
    with closing(records), open_results(out, SIGHTINGS) as write:
        for record in progress(chain(first, records), total, "sightings", out is not None):
            if "error" in record:
                failed = True
                log.error("%s: %s", record["video"], record["error"])
            write(record)
    if (out or draw) and not failed:
        log.info("Done: see %s", " and ".join(str(place) for place in (out, draw) if place))
    return int(failed)


def parse_boxes(words: list[str]) -> list[list[float]]:
    """Spaces after the commas, and brackets, are how people paste a box."""
    parts = [re.findall(r"[^\s,\[\]()]+", word) for word in words]
    numbers = list(chain(*parts))
    if len(numbers) % 4 == 0 and {len(part) for part in parts} in (set(), {1}, {4}):
        with suppress(ValueError):
            return [list(map(float, numbers[at : at + 4])) for at in range(0, len(numbers), 4)]
    raise UsageError(f"--box {' '.join(words)}: give four numbers for each box, as X1,Y1,X2,Y2.")
