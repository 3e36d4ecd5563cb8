"""What every reader of labelled photos gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from whodoes.datasets.documents import checked
from whodoes.datasets.scenes import PhotoRecord
from whodoes.scene import Failure, Scene

Placed: TypeAlias = tuple[str, Scene | Failure]


@dataclass(frozen=True)
class Labels:
    """`places` says where each scene is written, and `protocol` how its data set is scored."""

    scenes: list[Scene]
    places: list[str]
    verbs: tuple[str, ...]
    # By their positions among all the records.
    failures: dict[int, Failure] = field(default_factory=dict)
    protocol: Literal["pairs", "vcoco", "hico-det"] = "pairs"
    # Each photo's image id, in a data set that is built on COCO's format.
    ids: Sequence[int] | None = None
    # The object classes that each HICO-DET photo is known to show. Others were not looked for.
    known_objects: Sequence[frozenset[str]] | None = None

    @classmethod
    def of(cls, records: Iterable[Placed]) -> Self:
        scenes, places, failures, verbs = list[Scene](), [], {}, set[str]()
        for at, (place, record) in enumerate(records):
            if isinstance(record, Failure):
                failures[at] = record
            else:
                scenes.append(record)
                places.append(place)
                verbs.update(record.verbs or (), (link.verb for link in record.interactions))
        return cls(scenes, places, tuple(sorted(verbs)), failures)

    @property
    def photos(self) -> list[Path]:
        return [scene.image for scene in self.scenes if scene.image]

    def records(self) -> Iterator[Scene | Failure]:
        """Scenes and failures, in the file's order."""
        scenes = iter(self.scenes)
        for at in range(len(self.scenes) + len(self.failures)):
            yield self.failures.get(at) or next(scenes)


def placed_scene(place: str, image: Path, record: Mapping[str, Any]) -> Placed:
    """From the keys of a line of our own format, checked as such a line is."""
    return place, checked(PhotoRecord, {**record, "image": str(image)}, place).scene(image)


def tidy(corners: Iterable[float]) -> list[float]:
    """Without the noise of converting from another convention."""
    return [round(corner, 6) for corner in corners]


def from_one_based(box: Sequence[float]) -> list[float]:
    """From the first and last pixel, counted from 1."""
    return tidy((box[0] - 1, box[1] - 1, box[2], box[3]))
