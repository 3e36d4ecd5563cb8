"""Measuring and calibrating a network on held-out photos."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from whodoes.boxes import Floats
from whodoes.detect.model import Calibration, logit_of_log
from whodoes.metrics.pairs import average_precision
from whodoes.training.interactions.samples import best_matches
from whodoes.training.interactions.trainer import Seen, Trainer

# Scores that nobody will see must not decide the line that the visible ones follow.
LOWEST_CALIBRATED_LOGIT = -3.5
# Holds the line near the identity when few photos are held out.
PRIOR_WEIGHT = 5.0


@dataclass(frozen=True)
class Verdicts:
    """One entry for each (pair, verb) that the labels can judge."""

    logits: Floats
    right: np.ndarray
    verbs: np.ndarray
    objectless: np.ndarray


def judge_photos(trainer: Trainer, seen: Iterable[Seen]) -> Verdicts:
    columns = []
    for one in seen:
        sample = trainer.sampler.sample(one.labelled, one.look.proposals, one.mirror)
        with torch.no_grad():
            log_scores, batch = trainer.score([trainer.with_pixels(sample, one.look)])
        right = best_matches(log_scores, batch["links"])[0].cpu().numpy()
        pairs, verbs = known = np.nonzero(sample["known"])
        logits = logit_of_log(log_scores[0].cpu().numpy())
        columns.append((logits[known], right[known], verbs, sample["pairs"][pairs, 1] == 0))
    return Verdicts(*map(np.concatenate, zip(*columns, strict=True)))


def candidate_map(verdicts: Verdicts) -> float:
    """Mean AP over the true pairs that the detector proposed: GTNet's own share of pair mAP."""
    precisions = []
    for verb in np.unique(verdicts.verbs):
        chosen = (verdicts.verbs == verb) & ~verdicts.objectless
        if positives := int(verdicts.right[chosen].sum()):
            logits, right = verdicts.logits[chosen], verdicts.right[chosen]
            precisions.append(average_precision(logits, right, positives))
    return sum(precisions) / max(len(precisions), 1)


def platt(logits: Floats, right: np.ndarray) -> tuple[float, float]:
    shown = logits > LOWEST_CALIBRATED_LOGIT
    inputs, labels = (torch.tensor(values[shown]).double() for values in (logits, right))
    change = torch.zeros(2, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimiser.zero_grad()
        fitted = inputs * change[0].exp() + change[1]
        value = functional.binary_cross_entropy_with_logits(fitted, labels, reduction="sum")
        value = value + PRIOR_WEIGHT * change.square().sum()
        torch.autograd.backward(value)
        return value.item()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return round(change[0].exp().item(), 4), round(change[1].item(), 4)


def calibrate(verdicts: Verdicts) -> Calibration:
    with_object, without_object = (
        platt(verdicts.logits[chosen], verdicts.right[chosen])
        for chosen in (~verdicts.objectless, verdicts.objectless)
    )
    return Calibration(with_object=with_object, without_object=without_object)
