"""`whodoes evaluate` for photos: from labels and results to a protocol's report."""

import gc
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from whodoes.datasets.labels import Labels, read_labels
from whodoes.datasets.matching import match_photos
from whodoes.errors import InputError
from whodoes.metrics.hico_det import score_hico_det
from whodoes.metrics.pairs import score_pairs
from whodoes.metrics.protocol import Photo
from whodoes.metrics.report import Scored
from whodoes.metrics.results import Result, read_results
from whodoes.metrics.tables import LinkTable
from whodoes.metrics.vcoco import score_vcoco
from whodoes.text import listed

log = logging.getLogger(__name__)

# In one photo, every prediction is compared with every label.
MAX_COMPARISONS = 50 * 10**6

SCORERS: dict[str, Callable[[Sequence[Photo]], Scored]] = {
    "pairs": score_pairs,
    "vcoco": score_vcoco,
    "hico-det": score_hico_det,
}
_REMEDIES = {
    "pairs": "Check the verbs' names.",
    "vcoco": "Use V-COCO's verbs, as in docs/scoring.md.",
    "hico-det": "Use HICO-DET's classes, as detect --vocabulary hico-det does.",
}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nothing here makes cycles, and looking for them among millions of boxes takes seconds."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def evaluate_photos(
    labels: Path, predictions: Path, protocol: str | None = None, split: str | None = None
) -> Scored:
    """With no `protocol`, a data set is scored by its own, and other labels by `pairs`."""
    truth = read_labels(labels, split)
    protocol = protocol or truth.protocol
    results = list(read_results(predictions))
    matches = match_results(truth, labels, [result.image for result in results], predictions)
    turned = _check_sizes(truth, {at: results[own] for at, own in matches.items()}, predictions)
    nothing = LinkTable.of([], [])
    photos = [
        Photo(
            LinkTable.of_scene(scene),
            results[matches[at]].links if at in matches else nothing,
            scene.verbs,
            truth.known_objects[at] if truth.known_objects else (),
        )
        for at, scene in enumerate(truth.scenes)
    ]
    _check_crowds(photos, truth.places)
    scored = SCORERS[protocol](photos)
    _refuse_nonsense(scored, protocol, labels, predictions)
    matched = set(matches.values())
    missing = [photo.name for at, photo in enumerate(truth.photos) if at not in matches]
    extra = [result.image.name for at, result in enumerate(results) if at not in matched]
    unknown = dict(Counter(scored.unknown).most_common())
    silent = [name for name, score in scored.classes.items() if not len(score.guesses.hit)]
    for problem, names in (
        (f"labelled photos without a result, counted as missed: {len(missing)}", missing),
        (f"photos without labels, left out: {len(extra)}", extra),
        (f"photos that are turned, unlike their labels: {len(turned)}", turned),
        (f"predictions of unknown classes, left out: {sum(unknown.values())}", unknown),
        (f"classes that score 0 for want of any prediction: {len(silent)}", silent),
    ):
        if names:
            log.warning("%s: %s (%s).", predictions, problem, listed(names))
    if protocol == "hico-det" and truth.known_objects is None:
        log.warning(
            "%s: the known-object scores take each photo's objects from its pairs. "
            "For the official ones, put HICO-DET's anno.mat beside the labels.",
            labels,
        )
    about = {
        "protocol": protocol,
        "photos": len(photos),
        "photos_without_result": len(missing),
        "photos_without_labels": len(extra),
        "unknown_verbs": unknown,
    }
    return replace(scored, report=about | scored.report)


def match_results(
    truth: Labels, labels: Path, offered: Sequence[Path], predictions: Path
) -> dict[int, int]:
    """From places among the labelled photos to places in `offered`."""
    if not truth.scenes:
        raise InputError(labels, "it labels no photo. Give the labels first.")
    match_photos([], truth.photos, labels)
    if not (matches := match_photos(truth.photos, offered, predictions)):
        raise InputError(
            predictions,
            f"none of its photos is in {labels}, which starts with {truth.photos[0].name}. "
            "Check both files, and --split.",
        )
    return matches


def _check_crowds(photos: Sequence[Photo], places: Sequence[str]) -> None:
    for photo, place in zip(photos, places, strict=True):
        true, guessed = (max(len(one.boxes), len(one.verbs)) for one in (photo.truth, photo.guess))
        if true * guessed > MAX_COMPARISONS:
            raise InputError(
                place,
                f"its {true} labels by {guessed} predictions are over the limit of "
                f"{MAX_COMPARISONS // 10**6} million. Keep that photo's best predictions.",
            )


def _check_sizes(truth: Labels, results: Mapping[int, Result], predictions: Path) -> list[str]:
    """Gives the photos whose sides are swapped, as EXIF does to a few in public data sets."""
    turned = []
    for at, result in results.items():
        size = truth.scenes[at].width, truth.scenes[at].height
        if all(size) and all(result.size) and size != result.size:
            if size != result.size[::-1] or truth.protocol == "pairs":
                raise InputError(
                    predictions,
                    f"{result.image} is {result.size[0]}x{result.size[1]} here and "
                    f"{size[0]}x{size[1]} in the labels. "
                    "Give boxes in pixels of the same upright photo.",
                )
            turned.append(result.image.name)
    return turned


def _refuse_nonsense(scored: Scored, protocol: str, labels: Path, predictions: Path) -> None:
    if not scored.classes:
        what = "person with an object" if protocol == "pairs" else f"class of {protocol}"
        raise InputError(labels, f"it labels no {what}. Give the labels first; check --protocol.")
    if scored.unknown and not any(len(one.guesses.hit) for one in scored.classes.values()):
        raise InputError(
            predictions,
            f"it predicts no class of the labels, but {listed(scored.unknown)}. "
            f"{_REMEDIES[protocol]}",
        )
