"""One folder under review: its photos, its labels and the model's suggestions."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from pydantic import BaseModel, Field

from whodoes.datasets.scenes import composed
from whodoes.errors import UsageError
from whodoes.media.photo import read_photo
from whodoes.outputs.results import Record
from whodoes.server.engine import Engine
from whodoes.server.problems import named
from whodoes.server.review.folder import PhotoFolder
from whodoes.server.review.labels import Labels
from whodoes.server.review.sheets import Sheet, Status, Versioned, sheet_of
from whodoes.server.review.suggestions import Suggestions

LABELS_FILE = "labels.jsonl"
POSTURES = {"stand", "sit"}


class Overview(BaseModel):
    labels: str = Field(description="The labels file, as the server's command named it.")
    verbs: list[str] = Field(description="Those that a person is asked to check.")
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
        self.suggestions = Suggestions(self.folder, engine, set(self.verbs))

    @property
    def verbs(self) -> list[str]:
        with self._labels.lines() as lines:
            return sorted({*self._verbs, *(lines.uses.keys() - self._passed_over)})

    def overview(self) -> Overview:
        photos, statuses = list(self.folder.paths), self._statuses()
        labels = str(self._labels.path).encode(errors="replace").decode()
        return Overview(labels=labels, verbs=self.verbs, photos=photos, statuses=statuses)

    def saved(self, name: str) -> tuple[str, Sheet | None]:
        path = self.folder.path(name)

        def size() -> Record:
            with named(path, name):
                photo = read_photo(path)
            return {"width": photo.width, "height": photo.height}

        return self._labels.read(path, size)

    def suggested(self, name: str, look: bool) -> Sheet | None:
        """None if the networks would have to run, and may not `look`."""
        opinion = self.suggestions.known(name) or (self.suggestions.look(name) if look else None)
        if opinion is None:
            return None
        verbs = self.verbs
        links = [link for link in opinion.record["interactions"] if link["verb"] in verbs]
        sheet = sheet_of(opinion.record | {"interactions": links}, ())
        sheet.status = "new"
        # Everyone has a posture. Where the model sees none, it cannot tell what that person does.
        if set(verbs) >= POSTURES:
            actors = {link.person for link in sheet.interactions}
            for at, box in enumerate(sheet.boxes):
                box.unlabelled = box.person and at not in actors
        return sheet

    def save(self, name: str, edit: Versioned) -> str:
        return self._labels.save(self.folder.path(name), edit)

    def doubts(self) -> list[float | None]:
        def unfinished() -> list[str]:
            statuses = zip(self.folder.paths, self._statuses(), strict=True)
            return [name for name, status in statuses if status != "done"]

        self.suggestions.keep_ranking(unfinished)
        return [self.suggestions.doubts.get(name) for name in self.folder.paths]

    def _statuses(self) -> list[Status]:
        # The folder's paths are resolved already, and doing that again takes far longer.
        keys = [normalize("NFC", str(path)) for path in self.folder.paths.values()]
        with self._labels.lines() as lines:
            return [line.status if (line := lines.by_photo.get(key)) else "new" for key in keys]
