"""Fitting a lesson. It has so few weights that L-BFGS solves it whole, in seconds."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from whodoes.detect.pairing import Inputs
from whodoes.gtnet.lesson import Lesson
from whodoes.metrics.pairs import average_precision
from whodoes.training.lessons.syllabus import Syllabus
from whodoes.vocabulary import NULL, VERBS

STEPS = 80
# How much harder the layout's weights are held: for a verb with an object, and for one without.
LAYOUT_FACTORS = 1, 10
# The penalty on offsets and gains, whatever that on the other weights.
OFFSET_PENALTY = 0.3


def tensors(rows: Inputs) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array) for name, array in rows.items()}


@dataclass(frozen=True)
class Examples:
    """A lesson's inputs, with `right` and `known` as (pairs, verbs)."""

    rows: dict[str, Tensor]

    def loss(self, lesson: Lesson) -> Tensor:
        right, known = self.rows["right"], self.rows["known"]
        return cross_entropy(lesson(self.rows), right.float(), known.float(), reduction="sum")

    def precisions(self, lesson: Lesson) -> dict[int, float]:
        """The AP of each column that has a true pair and a false one."""
        with torch.no_grad():
            logits = lesson(self.rows).numpy()
        right, known = self.rows["right"].numpy(), self.rows["known"].numpy()
        return {
            at: average_precision(logits[known[:, at], at], right[known[:, at], at], positives)
            for at, positives in enumerate(right.sum(0).tolist())
            if 0 < positives < known[:, at].sum()
        }


def blank_lesson(syllabus: Syllabus, examples: Examples, background: Inputs) -> Lesson:
    """It answers from the verbs' words alone."""
    traits, embeddings = (
        torch.cat([examples.rows[name], torch.as_tensor(background[name])])
        for name in ("traits", "embeddings")
    )
    labels, verbs = syllabus.possible.shape
    lesson = Lesson(verbs, labels, traits.shape[1], embeddings.shape[1])
    lesson.pair.fit(traits)
    lesson.person.fit(embeddings)
    lesson.rivals.copy_(torch.tensor(syllabus.rivals))
    lesson.is_new.copy_(torch.tensor(~np.isin(syllabus.verbs, VERBS)))
    return lesson


def fit(
    lesson: Lesson, examples: Examples, background: Inputs, penalty: float, weight: float
) -> Lesson:
    """In place. `weight` is that of the background, which is held to the blank lesson's answers."""
    everyday = tensors(background)
    with torch.no_grad():
        earlier = Examples(
            everyday | {"right": lesson(everyday).sigmoid(), "known": everyday["possible"]}
        )
    with_object = examples.rows["known"][examples.rows["labels"] != NULL].any(0)
    factors = torch.where(with_object, *LAYOUT_FACTORS).float()
    optimiser = torch.optim.LBFGS(
        lesson.parameters(), max_iter=STEPS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        weights = lesson.looks.square().sum() + factors @ lesson.layout.square().sum(0)
        offsets = lesson.kinds.square().sum() + lesson.changes.square().sum()
        total = examples.loss(lesson) + weight * earlier.loss(lesson)
        total = total + (penalty * weights + OFFSET_PENALTY * offsets) / 2
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return lesson
