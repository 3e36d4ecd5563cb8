"""How much a score owes to the choice of photos or videos."""

import numpy as np

from whodoes.boxes import Floats

ROUNDS = 500
# A bound on memory: a larger set gets fewer rounds, and its interval is narrow anyway.
MAX_WEIGHTS = 30_000_000
MIN_ROUNDS = 50


def weights(units: int) -> Floats:
    """Each unit's weight, as (units, 1 + rounds): first all ones, then random, always the same.

    This is the Bayesian bootstrap. Drawing with replacement would lose a class of one photo from
    a third of the rounds. The weights are whole numbers, so that full recall is exactly 1.
    """
    rounds = int(np.clip(MAX_WEIGHTS // units, MIN_ROUNDS, ROUNDS))
    drawn = np.random.default_rng(0).exponential(1000, (units, 1 + rounds))
    drawn[:, 0] = 1
    return np.asarray(np.ceil(drawn, out=drawn))


def interval(rounds: Floats, most: float) -> list[float]:
    """95%, from a score under each column of `weights`.

    It is centred on the score, because uneven weights raise the precision envelope.
    """
    spread = np.percentile(rounds[1:], [2.5, 97.5]) - np.median(rounds[1:])
    return [float(end) for end in (rounds[0] + spread).clip(0, most)]
