"""What one photo holds. Labels and results are the same types; labels have no scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whodoes.boxes import Corners
from whodoes.vocabulary import is_person


@dataclass(frozen=True, slots=True)
class Detection:
    """A person or an object. `index` is its place in the scene's `boxes`."""

    index: int
    label: str
    box: Corners
    score: float | None = None
    unlabelled: bool = False

    @property
    def is_person(self) -> bool:
        return is_person(self.label)


@dataclass(frozen=True, slots=True)
class Interaction:
    """`object` is None for a body action, or when the object is not seen."""

    person: Detection
    verb: str
    object: Detection | None
    score: float | None = None


@dataclass(frozen=True)
class Scene:
    """`verbs`, in labels, lists the verbs that were checked."""

    width: int
    height: int
    boxes: tuple[Detection, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    image: Path | None = None
    verbs: tuple[str, ...] | None = None

    def to_record(self) -> dict[str, Any]:
        """The scene as its line of a JSON Lines file."""

        def scored(score: float | None) -> dict[str, float]:
            return {} if score is None else {"score": score}

        boxes = [
            {"label": found.label, "box": list(found.box)}
            | scored(found.score)
            | ({"unlabelled": True} if found.unlabelled else {})
            for found in self.boxes
        ]
        interactions = [
            {"person": link.person.index, "verb": link.verb}
            | {"object": link.object and link.object.index}
            | scored(link.score)
            for link in self.interactions
        ]
        size = {"width": self.width, "height": self.height}
        return {
            "image": self.image and self.image.as_posix(),
            **{side: length for side, length in size.items() if length},
            "boxes": boxes,
            "interactions": interactions,
        } | ({} if self.verbs is None else {"verbs": list(self.verbs)})


@dataclass(frozen=True)
class Failure:
    """A photo that could not be used, and why."""

    image: Path | None
    error: str

    def to_record(self) -> dict[str, Any]:
        return {"image": self.image and self.image.as_posix(), "error": self.error}
