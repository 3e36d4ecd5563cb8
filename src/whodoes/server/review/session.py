"""One folder under review: its photos, its labels and the model's suggestions."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from pydantic import BaseModel, Field

from whodoes.datasets.scenes import composed
from whodoes.errors import InputError, UsageError
from whodoes.server.engine import Engine
from whodoes.server.review.folder import PhotoFolder
from whodoes.server.review.labels import Labels
from whodoes.server.review.proposing import lacking, proposed
from whodoes.server.review.sheets import Sheet, Status, Versioned
from whodoes.server.review.suggestions import Suggestions

log = logging.getLogger(__name__)

LABELS_FILE = "labels.jsonl"


class Overview(BaseModel):
    id: str = Field(description="The same for as long as folder, labels, verbs and model are.")
    labels: str = Field(description="The labels file, as the server's command named it.")
    verbs: list[str] = Field(description="Those that a person is asked to check.")
    suggestible: list[str] = Field(description="The verbs that the model knows.")
    photos: list[str]
    statuses: list[Status] = Field(description="One for each photo.")


class Review:
    def __init__(
        self, folder: Path, labels: Path | None, verbs: Sequence[str], engine: Engine
    ) -> None:
        self.folder = PhotoFolder(folder)
        if labels is None and (folder / LABELS_FILE).is_symlink():
            raise UsageError(f"{folder / LABELS_FILE}: it is a link. Name the file with --labels.")
        self._labels = Labels(labels or folder / LABELS_FILE)
        if not all(chosen := [composed(verb.strip()) for verb in verbs]):
            raise UsageError("--verb is empty. Give a verb, such as hold.")
        with self._labels.lines() as lines:
            self._passed_over = set(lines.uses) if chosen else set()
        self._verbs = chosen or list(engine.detector.terms.trained)
        self._suggestible = sorted(engine.detector.verbs)
        self.suggestions = Suggestions(self.folder, engine, set(self.verbs))
        facts = self.folder.root, self._labels.path.resolve(), sorted({*chosen}), engine.identity
        self.id = hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
        self._report_strays()

    @property
    def verbs(self) -> list[str]:
        with self._labels.lines() as lines:
            return sorted({*self._verbs, *(lines.uses.keys() - self._passed_over)})

    def overview(self) -> Overview:
        return Overview(
            id=self.id,
            labels=str(self._labels.path).encode(errors="replace").decode(),
            verbs=self.verbs,
            suggestible=self._suggestible,
            photos=list(self.folder.paths),
            statuses=self._statuses(),
        )

    def read(self, name: str, look: bool) -> Versioned | None:
        """None if the networks would have to run, and may not `look`."""
        version, saved = self._labels.read(self.folder.path(name), lambda: self.folder.size(name))
        if saved:
            remedy = f"Correct its line in {self._labels.path}, or delete that to label it anew."
            self._check_size(name, saved, remedy)
            if saved.status == "done":
                return Versioned(version=version, sheet=saved)
        verbs, result = self.verbs, None
        known = set(verbs).intersection(self._suggestible)
        if saved is None or lacking(saved, known):
            opinion = self.suggestions.known(name)
            if opinion is None and not look:
                return None
            result = (opinion or self.suggestions.look(name)).record
        return Versioned(version=version, sheet=proposed(saved, result, verbs, known))

    def save(self, name: str, edit: Versioned) -> str:
        self._check_size(name, edit.sheet, "Put the earlier photo back, or label it anew.")
        return self._labels.save(self.folder.path(name), edit)

    def doubts(self) -> list[float | None]:
        def unfinished() -> list[str]:
            statuses = zip(self.folder.paths, self._statuses(), strict=True)
            return [name for name, status in statuses if status != "done"]

        self.suggestions.keep_ranking(unfinished)
        return [self.suggestions.doubts.get(name) for name in self.folder.paths]

    def _check_size(self, name: str, sheet: Sheet, remedy: str) -> None:
        width, height = self.folder.size(name).values()
        if (sheet.width, sheet.height) != (width, height):
            raise InputError(
                name,
                f"its labels are for {sheet.width} x {sheet.height} pixels, but the upright photo "
                f"has {width} x {height}, so their boxes do not fit. {remedy}",
            )

    def _report_strays(self) -> None:
        keys = set(self._keys())
        with self._labels.lines() as lines:
            strays = [line for key, line in lines.by_photo.items() if key not in keys]
        if strays:
            log.warning(
                "%s: lines that match no photo of the folder are kept but not shown: %d, "
                "first %s. Paths count from the labels file's folder.",
                *(self._labels.path, len(strays), strays[0].record["image"]),
            )

    def _keys(self) -> list[str]:
        # The folder's paths are resolved already, and doing that again takes far longer.
        return [normalize("NFC", str(path)) for path in self.folder.paths.values()]

    def _statuses(self) -> list[Status]:
        keys = self._keys()
        with self._labels.lines() as lines:
            return [line.status if (line := lines.by_photo.get(key)) else "new" for key in keys]
