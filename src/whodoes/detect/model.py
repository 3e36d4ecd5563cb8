"""A trained GTNet, as it is stored and run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from whodoes.boxes import Floats, Indices
from whodoes.detect.pairing import Inputs, Lexicon, Pairing
from whodoes.gtnet.settings import GTNetSettings
from whodoes.runtime.folder import Description, ModelFolder
from whodoes.runtime.network import sigmoid
from whodoes.vocabulary import OTHER, SEVERAL_OBJECT_VERBS, Objects

KIND = "interactions"
LEXICON, LESSON = "lexicon.", "lesson."
BACKBONE_FILE, LESSON_FILE = "backbone.onnx", "lesson.onnx"


def logit_of_log(log_scores: Floats) -> Floats:
    return np.asarray(log_scores - np.log(-np.expm1(np.minimum(log_scores, -1e-6))))


class Calibration(BaseModel):
    """Platt scaling: the slope and offset that turn a score's logit into that of being right."""

    with_object: tuple[float, float] = (1, 0)
    without_object: tuple[float, float] = (1, 0)

    def __call__(self, log_scores: Floats, objectless: np.ndarray) -> Floats:
        """(pairs, verbs) and (pairs,) to probabilities."""
        lines = np.where(objectless[:, None], self.without_object, self.with_object)
        return sigmoid(lines[:, :1] * logit_of_log(log_scores.astype(float)) + lines[:, 1:])


class InteractionDescription(Description):
    kind: str = KIND
    backbone: str
    detector_pixels: int = Field(gt=0, le=10**7)
    network: GTNetSettings
    pairing: Pairing = Pairing()
    objects: tuple[str, ...]
    verbs: tuple[str, ...]
    # Verbs that are worth reporting when no object is found.
    objectless_verbs: tuple[str, ...]
    several_object_verbs: tuple[str, ...] = SEVERAL_OBJECT_VERBS
    calibration: Calibration = Calibration()
    # The verbs of a lesson, each with the phrase that its score starts from.
    taught: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Taught:
    """A lesson's verbs with their phrases, those as vectors, and the (label, verb) it judges."""

    phrases: dict[str, str]
    vectors: Floats
    possible: np.ndarray

    @property
    def verbs(self) -> tuple[str, ...]:
        return tuple(self.phrases)

    def known_labels(self, labels: Indices) -> Indices:
        """Another detector may name things that the lesson has no row for."""
        return np.where(labels < len(self.possible), labels, OTHER)


class InteractionModel:
    def __init__(self, name: str | Path) -> None:
        folder = ModelFolder(name, KIND)
        self.description = folder.description(InteractionDescription)
        weights, self.name = folder.weights(), folder.name()
        words, verbs, possible = (
            weights.pop(LEXICON + part) for part in ("words", "verbs", "possible")
        )
        objects = Objects(self.description.objects)
        sees = any(name.startswith("vision.") for name in weights)
        described = len(objects), len(self.description.verbs), self.description.network.pixels
        if described != (*possible.shape, sees):
            raise folder.damaged("its objects, verbs or network are not those of the weights")
        self.lexicon = Lexicon(
            words.astype(np.float32), verbs.astype(np.float32), possible, objects
        )
        self.backbone_graph, self.taught = folder.path / BACKBONE_FILE, None
        if taught := self.description.taught:
            names = [name for name in weights if name.startswith(LESSON)]
            lesson = {name.removeprefix(LESSON): weights.pop(name) for name in names}
            vectors, judged = lesson.pop("vectors").astype(np.float32), lesson.pop("possible")
            self.taught = Taught(taught, vectors, judged)
            self.lesson = folder.graph(lesson, 1, LESSON_FILE)
        # A lesson reads each person's own view, and the traits of their pairs.
        self.for_lessons = bool(taught)
        # So small that a second thread, or a GPU, would cost more than it saves.
        self._graph = folder.graph(weights, threads=1)

    @property
    def reads_words(self) -> bool:
        """Whether its features are SigLIP's, which share a space with phrases."""
        return self.description.backbone == "siglip" and self.description.network.pixels

    def run(self, batch: Inputs) -> list[Floats]:
        """`GTNet.forward`."""
        return self._graph(verbs=self.lexicon.verbs, **batch)

    def scores(self, inputs: Inputs) -> tuple[Floats, Floats | None]:
        """For one picture, the probability of each (pair, verb), and the traits for a lesson.

        The impossible get 0.
        """
        outputs = self.run({name: array[None] for name, array in inputs.items()})
        scores = self.description.calibration(outputs[0][0], inputs["pairs"][:, 1] == 0)
        return scores * inputs["possible"], outputs[3][0] if self.for_lessons else None
