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
    unlabelled: bool = False
    person: bool = Field(False, description="Set by the server, from the label and the links.")


class SheetLink(_Entry):
    person: NonNegativeInt
    verb: Name
    object: NonNegativeInt | None = None
    score: float | None = Field(None, allow_inf_nan=False)


class Sheet(BaseModel):
    """`verbs` were checked for everyone who is not `unlabelled`, once the photo is done."""

    status: Status
    width: Side
    height: Side
    boxes: list[SheetBox]
    interactions: list[SheetLink]
    verbs: list[Name] = []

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


def is_result(record: Record) -> bool:
    """Whether a line holds a model's guesses, as `whodoes detect` writes them."""
    entries = record.get("interactions") or record.get("boxes") or ()
    return any(one.get("score") is not None for one in entries)


def status_of(record: Record, file_verbs: Collection[str]) -> Status:
    if record.get("boxes") is None:
        return "new"
    checked = file_verbs if record.get("verbs") is None else record["verbs"]
    return "done" if checked and not is_result(record) else "started"


def sheet_of(record: Record, file_verbs: Collection[str]) -> Sheet:
    """From a line of labels or of results. `file_verbs` are checked unless it says otherwise."""
    guessed = is_result(record)

    def entry(given: Record, *own: str) -> Record:
        own = (*own, "score") if guessed else own
        extra = {key: value for key, value in given.items() if key not in own}
        known = {key: given[key] for key in own if key in given}
        return known | {"suggested": guessed, "extra": json.dumps(extra)}

    verbs = sorted(file_verbs) if record.get("verbs") is None else record["verbs"]
    parts = {
        "status": status_of(record, file_verbs),
        "boxes": [
            entry(one, "label", "box", *["unlabelled"] * bool(one.get("unlabelled")))
            for one in record["boxes"]
        ],
        "interactions": [
            entry(one, "person", "verb", "object") for one in record.get("interactions", ())
        ],
        "verbs": [] if guessed else verbs,
    }
    return Sheet.model_validate(record | parts)


def confirmed(sheet: Sheet) -> Record:
    """The keys of a line of labels. Until a photo is done, no absence in it means anything."""
    done = sheet.status == "done"
    links = [link for link in sheet.interactions if not link.suggested]
    linked = {at for link in links for at in (link.person, link.object)}
    kept = [at for at, box in enumerate(sheet.boxes) if at in linked or not box.suggested]
    places: dict[int | None, int] = {at: place for place, at in enumerate(kept)}
    undecided = {link.person for link in sheet.interactions if link.suggested}

    def box_record(at: int, box: SheetBox) -> Record:
        unknown = box.unlabelled or (box.person and (not done or at in undecided))
        own = {"label": box.label, "box": [_plain(corner) for corner in box.box]}
        return _with_extra(own | ({"unlabelled": True} if unknown else {}), box)

    def link_record(link: SheetLink) -> Record:
        own = {"person": places[link.person], "verb": link.verb, "object": places.get(link.object)}
        return _with_extra(own, link)

    return {
        "width": sheet.width,
        "height": sheet.height,
        "boxes": [box_record(at, sheet.boxes[at]) for at in kept],
        "interactions": [link_record(link) for link in links],
        "verbs": list(dict.fromkeys(sheet.verbs)) if done else [],
    }


def _with_extra(own: Record, entry: _Entry) -> Record:
    extra: Record = json.loads(entry.extra)
    return own | {key: value for key, value in extra.items() if key not in own}


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number
