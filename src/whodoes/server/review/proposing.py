"""An unfinished photo's sheet, with suggestions for just the verbs under review."""

from collections.abc import Collection

import numpy as np

from whodoes import boxes as geometry
from whodoes.detect.answer import SAME_ROLE_IOU
from whodoes.outputs.results import Record
from whodoes.server.review.sheets import Sheet, SheetBox, sheet_of

POSTURES = {"stand", "sit"}


def lacking(saved: Sheet | None, verbs: Collection[str]) -> set[str]:
    """Those of the `verbs` that nobody has suggested or checked in a photo."""
    if saved is None:
        return set(verbs)
    suggested = (link.verb for link in saved.interactions if link.suggested)
    return set(verbs).difference(saved.covered, saved.verbs, suggested)


def proposed(
    saved: Sheet | None, result: Record | None, verbs: Collection[str], known: Collection[str]
) -> Sheet:
    """The model knows the `known` of the `verbs`. Its `result` is needed if any are `lacking`."""
    guesses = _without_doubles(sheet_of(result, ())) if result else None
    if saved is None or (guesses and not saved.boxes and not saved.covered):
        assert guesses is not None
        sheet = guesses.model_copy(update={"status": "started" if saved else "new"})
    else:
        sheet = saved.model_copy(deep=True)
        if guesses:
            _add_links(sheet, guesses, lacking(saved, known))
        if not sheet.covered:
            sheet = _without_doubles(sheet)
    shown = {*verbs, *sheet.verbs}
    sheet.interactions = [
        link for link in sheet.interactions if link.verb in shown or not link.suggested
    ]
    # Everyone has a posture. Where the model sees none, it cannot tell what that person does.
    if POSTURES.issubset(known) and not POSTURES.issubset(sheet.covered):
        actors = {link.person for link in sheet.interactions}
        for at, box in enumerate(sheet.boxes):
            box.unlabelled |= box.person and at not in actors and (box.suggested or not sheet.verbs)
    sheet.covered = sorted(known)
    return sheet


def _overlap(one: SheetBox, other: SheetBox) -> float:
    alike = (one.person and other.person) or one.label == other.label
    return float(geometry.iou(np.array(one.box), np.array(other.box))) if alike else 0


def _add_links(sheet: Sheet, guesses: Sheet, verbs: Collection[str]) -> None:
    """Onto the sheet's own people: someone without a box is unknown, and may stay so."""

    def place(at: int) -> int | None:
        overlaps = [_overlap(guesses.boxes[at], box) for box in sheet.boxes]
        return int(np.argmax(overlaps)) if max(overlaps, default=0) > SAME_ROLE_IOU else None

    there = {(link.person, link.verb, link.object) for link in sheet.interactions}
    for link in guesses.interactions:
        if link.verb not in verbs or (person := place(link.person)) is None:
            continue
        thing = None
        if link.object is not None and (thing := place(link.object)) is None:
            thing, box = len(sheet.boxes), guesses.boxes[link.object]
            sheet.boxes.append(box.model_copy(update={"unlabelled": box.person}))
        if thing != person and (person, link.verb, thing) not in there:
            there.add((person, link.verb, thing))
            sheet.interactions.append(link.model_copy(update={"person": person, "object": thing}))


def _without_doubles(sheet: Sheet) -> Sheet:
    """A second box of someone who acts would be confirmed as a person who does not."""
    actors = [sheet.boxes[at] for at in {link.person for link in sheet.interactions}]
    used = {at for link in sheet.interactions for at in (link.person, link.object)}
    kept = [
        at
        for at, box in enumerate(sheet.boxes)
        if at in used
        or not box.suggested
        or not any(_overlap(box, actor) > SAME_ROLE_IOU for actor in actors)
    ]
    places: dict[int | None, int] = {at: place for place, at in enumerate(kept)}
    links = [
        link.model_copy(update={"person": places[link.person], "object": places.get(link.object)})
        for link in sheet.interactions
    ]
    return sheet.model_copy(
        update={"boxes": [sheet.boxes[at] for at in kept], "interactions": links}
    )
