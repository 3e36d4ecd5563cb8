"""The list of detections that V-COCO's own script takes."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from whodoes.boxes import Corners
from whodoes.datasets.photos.collection import Labels
from whodoes.datasets.photos.finding import photo_number
from whodoes.errors import InputError
from whodoes.scene import Interaction
from whodoes.text import listed
from whodoes.vcoco import ACTION_OF, ACTIONS, ROLE_OF

log = logging.getLogger(__name__)

_ROLE_KEYS = {verb: f"{ACTION_OF[verb]}_{role}" for verb, role in ROLE_OF.items()}
# The script reads every key of every detection, and passes over a score of NaN.
_BLANK = {f"{action}_agent": math.nan for action in ACTIONS} | {
    key: [math.nan] * 5 for key in _ROLE_KEYS.values()
}


def detections(labels: Labels) -> list[dict[str, Any]]:
    found, unknown = list[dict[str, Any]](), Counter[str]()
    ids: Sequence[int | None] = labels.ids or [photo_number(photo) for photo in labels.photos]
    for place, scene, image in zip(labels.places, labels.scenes, ids, strict=True):
        if image is None:
            raise InputError(place, "the photo's name ends in no image id. Use COCO's file names.")
        people = defaultdict[Corners, list[Interaction]](list)
        for link in sorted(scene.interactions, key=_score, reverse=True):
            if link.verb in ACTION_OF:
                people[link.person.box].append(link)
            else:
                unknown[link.verb] += 1
        for box, links in people.items():
            person = {"image_id": image, "person_box": list(box)}
            found += (person | _BLANK | keys for keys in _person_keys(links))
    if unknown and not found:
        raise InputError(labels.places[0], f"V-COCO has none of {listed(unknown)}. Use its verbs.")
    if unknown:
        log.warning("Verbs that V-COCO lacks, left out: %d (%s).", len(unknown), listed(unknown))
    return found + _stand_ins(labels, ids)


def _score(link: Interaction) -> float:
    return 1.0 if link.score is None else link.score


def _person_keys(links: Sequence[Interaction]) -> Iterator[dict[str, Any]]:
    """A detection holds one object for each role, so further objects take further detections."""
    agents = {f"{ACTION_OF[link.verb]}_agent": _score(link) for link in reversed(links)}
    roles = defaultdict[str, list[tuple[str, list[float]]]](list)
    for link in links:
        if key := _ROLE_KEYS.get(link.verb):
            box = list(link.object.box) if link.object else [0.0] * 4
            roles[key].append((key, [*box, _score(link)]))
    first, *rest = [dict(filter(None, row)) for row in zip_longest(*roles.values())] or [{}]
    yield agents | first
    yield from rest


def _stand_ins(labels: Labels, ids: Sequence[int | None]) -> list[dict[str, Any]]:
    """The script crashes on a class without predictions, such as `point` with our models.

    Such a class gets wrong ones, and so its AP of 0. Every photo has one, because the script drops
    those that fall to a person who is not annotated.
    """
    used = {link.verb for scene in labels.scenes for link in scene.interactions}
    idle = set(ACTIONS) - {ACTION_OF.get(verb) for verb in used}
    keys: dict[str, Any] = {f"{action}_agent": 0.0 for action in ACTIONS if action in idle}
    keys |= {key: [0.0] * 5 for verb, key in _ROLE_KEYS.items() if verb not in used}
    nobody = {"person_box": [-9.0, -9.0, -8.0, -8.0]} | _BLANK | keys
    return [{"image_id": image} | nobody for image in ids if keys]
