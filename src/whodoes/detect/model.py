"""A trained GTNet, as it is stored and run."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from whodoes.boxes import Floats
from whodoes.detect.features import Backbone
from whodoes.detect.pairing import Inputs, Lexicon
from whodoes.gtnet.settings import GTNetSettings
from whodoes.runtime.folder import Description, ModelFolder
from whodoes.runtime.network import sigmoid
from whodoes.vocabulary import SEVERAL_OBJECT_VERBS, Objects

KIND = "interactions"
LEXICON = "lexicon."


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
    backbone: Backbone
    detector_pixels: int
    network: GTNetSettings
    objects: tuple[str, ...]
    verbs: tuple[str, ...]
    # Verbs that are worth reporting when no object is found.
    objectless_verbs: tuple[str, ...]
    several_object_verbs: tuple[str, ...] = SEVERAL_OBJECT_VERBS
    calibration: Calibration = Calibration()


class InteractionModel:
    def __init__(self, name: str | Path) -> None:
        folder = ModelFolder(name, KIND)
        self.description = folder.description(InteractionDescription)
        weights, self.name = folder.weights(), folder.name()
        words, verbs, possible = (
            weights.pop(LEXICON + part) for part in ("words", "verbs", "possible")
        )
        objects = Objects(self.description.objects)
        self.lexicon = Lexicon(
            words.astype(np.float32), verbs.astype(np.float32), possible, objects
        )
        # So small that a second thread, or a GPU, would cost more than it saves.
        self._graph = folder.graph(weights, threads=1)

    @property
    def reads_words(self) -> bool:
        """Whether its features are SigLIP's, which share a space with phrases."""
        return self.description.backbone == "siglip" and self.description.network.pixels

    def run(self, batch: Inputs) -> list[Floats]:
        """`GTNet.forward`."""
        return self._graph(verbs=self.lexicon.verbs, **batch)

    def scores(self, inputs: Inputs) -> Floats:
        """For one picture, the probability of each (pair, verb). The impossible get 0."""
        log_scores = self.run({name: array[None] for name, array in inputs.items()})[0][0]
        objectless = inputs["pairs"][:, 1] == 0
        return np.asarray(self.description.calibration(log_scores, objectless) * inputs["possible"])
