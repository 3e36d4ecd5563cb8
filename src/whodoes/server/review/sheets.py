"""A photo as it is edited, with suggestions, and the line that holds only what is confirmed."""

import json
from collections.abc import Collection
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, model_validator

from whodoes.datasets.scenes import Box, Chance, Name, Side
from whodoes.outputs.results import Record
from whodoes.vocabulary import is_person

Status: TypeAlias = Literal["new", "started", "done"]


class _Extra(BaseModel):
    score: Chance | None = None
    unlabelled: bool = False


def _readable(text: str) -> str:
    """Nothing may be saved that could not be read back."""
    _Extra.model_validate_json(text)
    return text


class _Entry(BaseModel):
    suggested: bool = Field(False, description="Whether it still waits for a person's word.")
    # Text, because a browser would round the large numbers in it.
    extra: Annotated[str, AfterValidator(_readable)] = Field(
        "{}", description="Its other keys in the labels file, as JSON."
    )


class SheetBox(_Entry):
    label: Name
    box: Box
    score: Chance | None = None
    unlabelled: bool = False
    person: bool = Field(False, description="Set by the server, from the label and the links.")


class SheetLink(_Entry):
    person: NonNegativeInt
    verb: Name
    object: NonNegativeInt | None = None
    score: float | None = Field(None, allow_inf_nan=False)


class Sheet(BaseModel):
    """`verbs` were checked for everyone who is not `unlabelled`, in the saved labels."""

    status: Status
    width: Side
    height: Side
    boxes: list[SheetBox]
    interactions: list[SheetLink]
    verbs: list[Name] = []
    covered: list[Name] = Field([], description="The model's verbs that were suggested here.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        for box in self.boxes:
            box.person = is_person(box.label)
        for link in self.interactions:
            if max(link.person, link.object or 0) >= len(self.boxes):
                raise ValueError(f"{link.verb!r} names a box that is not there")
            self.boxes[link.person].person = True
        return self


class Versioned(BaseModel):
    version: str = Field(description="Of the saved labels that the sheet was made from.")
    sheet: Sheet


def _scored(entry: Record) -> bool:
    return entry.get("score") is not None


def is_result(record: Record) -> bool:
    """Whether a line holds guesses. Labels may be made on a detector's scored boxes."""
    if record.get("interactions"):
        return any(map(_scored, record["interactions"]))
    return not record.get("verbs") and any(map(_scored, record.get("boxes") or ()))


def checked_verbs(record: Record, file_verbs: Collection[str]) -> list[str]:
    """Labels that list none checked all that their file names. Results checked none."""
    if record.get("verbs") is not None:
        return list(record["verbs"])
    return [] if is_result(record) else sorted(file_verbs)


def status_of(record: Record, file_verbs: Collection[str]) -> Status:
    # With no `verbs`, an empty line is what `whodoes detect` writes when it finds nobody.
    if record.get("boxes") is None or (not record["boxes"] and record.get("verbs") is None):
        return "new"
    return "done" if checked_verbs(record, file_verbs) and not is_result(record) else "started"


def sheet_of(record: Record, file_verbs: Collection[str]) -> Sheet:
    """From a line of labels or of results, in which each entry with a score is a suggestion."""
    result = is_result(record)

    def entry(given: Record, *own: str) -> Record:
        guessed = result and _scored(given)
        own = (*own, "score") if guessed else own
        extra = {key: value for key, value in given.items() if key not in own}
        known = {key: given[key] for key in own if key in given}
        return known | {"suggested": guessed, "extra": json.dumps(extra)}

    parts = {
        "status": status_of(record, file_verbs),
        "boxes": [
            entry(one, "label", "box", *["unlabelled"] * bool(one.get("unlabelled")))
            for one in record["boxes"]
        ],
        "interactions": [
            entry(one, "person", "verb", "object") for one in record.get("interactions", ())
        ],
        "verbs": checked_verbs(record, file_verbs),
        "covered": [],
    }
    return Sheet.model_validate(record | parts)


def confirmed(sheet: Sheet) -> Record:
    """The keys of a line of labels. Until verbs are checked, no absence in it means anything."""
    checked = sheet.status == "done" or bool(sheet.verbs)
    # Left out of a line that has checked verbs, an open suggestion would become a negative.
    keeps_open = checked and sheet.status != "done"
    links = [link for link in sheet.interactions if keeps_open or not link.suggested]
    linked = {at for link in links for at in (link.person, link.object)}
    kept = [
        at for at, box in enumerate(sheet.boxes) if keeps_open or at in linked or not box.suggested
    ]
    places: dict[int | None, int] = {at: place for place, at in enumerate(kept)}
    undecided = {link.person for link in sheet.interactions if link.suggested and not keeps_open}

    def entry_record(own: Record, entry: SheetBox | SheetLink) -> Record:
        score = {"score": entry.score} if keeps_open and entry.suggested else {}
        return _with_extra(own | score, entry)

    def box_record(at: int, box: SheetBox) -> Record:
        unknown = box.unlabelled or (box.person and (not checked or at in undecided))
        own = {"label": box.label, "box": [_plain(corner) for corner in box.box]}
        return entry_record(own | ({"unlabelled": True} if unknown else {}), box)

    def link_record(link: SheetLink) -> Record:
        own = {"person": places[link.person], "verb": link.verb, "object": places.get(link.object)}
        return entry_record(own, link)

    return {
        "width": sheet.width,
        "height": sheet.height,
        "boxes": [box_record(at, sheet.boxes[at]) for at in kept],
        "interactions": [link_record(link) for link in links],
        "verbs": list(dict.fromkeys(sheet.verbs)),
    }


def _with_extra(own: Record, entry: _Entry) -> Record:
    extra: Record = json.loads(entry.extra)
    return own | {key: value for key, value in extra.items() if key not in own}


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number
