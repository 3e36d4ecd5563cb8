"""`whodoes detect` and `whodoes demo`."""

import logging
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from whodoes.cli.big_jobs import BigJob, say_resumed, shaping
from whodoes.cli.messages import progress
from whodoes.cli.options import Device, Out, Overwrite, Questions, Threads
from whodoes.errors import UsageError
from whodoes.vocabulary import DEFAULT_MIN_SCORE

log = logging.getLogger(__name__)


def detect(
    *photos: Path,
    out: Out = None,
    draw: Path | None = None,
    model: str = "default",
    min_score: float = DEFAULT_MIN_SCORE,
    boxes: Path | None = None,
    split: str | None = None,
    explain: bool = False,
    blur: Literal["bystanders", "all"] | None = None,
    questions: Questions | None = None,
    overwrite: Overwrite = False,
    big: BigJob | None = None,
    threads: Threads = None,
    device: Device = "cpu",
) -> int:
    """Find who does what with which object in photos.

    Parameters
    ----------
    photos
        Photos, folders of them, labels files that name them, or a data set's folder.
    draw
        A folder for a drawing of each photo.
    model
        default, fast, or a model's folder.
    min_score
        Leave out interactions under this score. 0 keeps every candidate, for scoring.
    boxes
        Each photo's boxes: a .jsonl or COCO file from your own detector, or labels.
    split
        The part of a data set. By default, its test split.
    explain
        With --draw, also draw each pair's attention and class activation maps.
    blur
        With --draw, mask these people. A bystander does nothing with any object.
    """
    from whodoes.batch.photo_list import PhotoList
    from whodoes.batch.photos import PhotoPlan, on_cluster
    from whodoes.media.about import sha256
    from whodoes.outputs.drawings import DrawingFolder
    from whodoes.outputs.results import check_results_file, open_results
    from whodoes.outputs.scenes import SCENES
    from whodoes.runtime.network import Hardware

    if not photos:
        raise UsageError("name a photo or a folder: whodoes detect photos/")
    if (explain or blur) and draw is None:
        raise UsageError(
            f"--{'blur' if blur else 'explain'} needs --draw FOLDER, for its pictures."
        )
    big = big or BigJob()
    resuming = big.resuming(out, overwrite)
    check_results_file(out, overwrite or resuming, [*photos, *filter(None, [boxes])])
    settings = (questions or Questions()).settings() | {"model": model, "min_score": min_score}
    if explain and (settings["ask"] or settings["vocabulary"] != "default"):
        raise UsageError("--explain draws GTNet's own verbs. Leave out --ask and --vocabulary.")
    plan = PhotoPlan(settings, bool(draw), explain, blur)
    place, hardware = big.place(threads, device, photos, settings)
    worker = plan(hardware)
    stated = shaping(settings, worker.detector, device) | {
        "--boxes": sha256(boxes)[:12] if out and boxes and boxes.is_file() else boxes,
        "--split": split,
        "--draw": draw,
        "--explain": explain,
        "--blur": blur,
    }
    with ExitStack() as stack:
        journal = stack.enter_context(big.journal("detect", out, [], stated, resuming))
        jobs = stack.enter_context(closing(PhotoList(photos, boxes, draw, split)))
        folder = DrawingFolder(draw, (job.path for job in jobs), journal.claim) if draw else None
        done = journal.count_done(job.path for job in jobs)
        if resuming:
            say_resumed(done, len(jobs), "photos")
        waiting = (job for job in jobs if not journal.is_done(job.path))
        outcomes = stack.enter_context(
            closing(
                worker(waiting)
                if isinstance(place, Hardware)
                else on_cluster(place, plan, waiting, len(jobs) - done)
            )
        )
        # A model that cannot be fetched fails here, before an older file is replaced.
        first = list(islice(outcomes, 1))
        write = stack.enter_context(open_results(out, SCENES, journal.open))
        for job, record, drawings in progress(
            chain(first, outcomes), len(jobs), "photos", out is not None, done
        ):
            for ending, content in drawings.items():
                assert folder is not None
                folder.write(job.name, content, ending)
            if failed := "error" in record:
                log.error("%s: %s", job.path, record["error"])
            write(record)
            journal.done(job.path, failed, records=int(not failed))
        count, failures, _ = journal.totals()
    if out or draw:
        places = " and ".join(str(place) for place in (out, draw) if place)
        log.info("%d of %d photos done: see %s", count - failures, count, places)
    return 1 if failures else 0


def demo(*, model: str = "default", threads: Threads = None, device: Device = "cpu") -> None:
    """Detect on a sample photo, and draw it as whodoes-demo.jpg.

    Parameters
    ----------
    model
        default, fast, or a model's folder.
    """
    from whodoes.detector import Detector
    from whodoes.drawing.pictures import jpeg, matplotlib_file
    from whodoes.outputs.drawings import DrawingFolder
    from whodoes.outputs.results import open_results
    from whodoes.outputs.scenes import SCENES

    photo = matplotlib_file("sample_data/grace_hopper.jpg")
    scene = Detector(model, threads=threads, device=device)(photo)
    with open_results(None, SCENES) as write:
        write(scene.to_record())
    drawing = DrawingFolder(Path(), []).write(Path("whodoes-demo"), jpeg(scene.draw()))
    log.info("Drew %s. Now try your own: whodoes detect photos/ --draw out/", drawing)
