"""`whodoes detect` and `whodoes demo`."""

import logging
from pathlib import Path
from typing import Literal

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
    from itertools import chain, islice

    from whodoes.batch.photos import detect_photos, list_jobs
    from whodoes.detector import Detector
    from whodoes.outputs.drawings import DrawingFolder
    from whodoes.outputs.results import check_results_file, open_results
    from whodoes.outputs.scenes import SCENES
    from whodoes.privacy.masks import PeopleFinder
    from whodoes.runtime.network import Hardware
    from whodoes.scene import Failure

    if not photos:
        raise UsageError("name a photo or a folder: whodoes detect photos/")
    if (explain or blur) and draw is None:
        raise UsageError(
            f"--{'blur' if blur else 'explain'} needs --draw FOLDER, for its pictures."
        )
    check_results_file(out, overwrite, [*photos, *filter(None, [boxes])])
    settings = (questions or Questions()).settings()
    if explain and (settings["ask"] or settings["vocabulary"] != "default"):
        raise UsageError("--explain draws GTNet's own verbs. Leave out --ask and --vocabulary.")
    detector = Detector(model, min_score=min_score, threads=threads, device=device, **settings)
    jobs = list_jobs(photos, boxes, draw, split)
    folder = DrawingFolder(draw, (job.path for job in jobs)) if draw else None
    finder = PeopleFinder(Hardware(threads, device), min(detector.workers, len(jobs)))
    results = detect_photos(detector, jobs, folder, explain, (blur, finder) if blur else None)
    # A model that cannot be fetched fails here, before an older file is replaced.
    first = list(islice(results, 1))
    failed = 0
    with open_results(out, SCENES) as write:
        for result in progress(chain(first, results), len(jobs), "photos", out is not None):
            if isinstance(result, Failure):
                failed += 1
                log.error("%s: %s", result.image, result.error)
            write(result.to_record())
    if out or draw:
        places = " and ".join(str(place) for place in (out, draw) if place)
        log.info("%d of %d photos done: see %s", len(jobs) - failed, len(jobs), places)
    return 1 if failed else 0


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
