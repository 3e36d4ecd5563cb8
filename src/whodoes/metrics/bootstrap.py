"""How much a score owes to the choice of photos or videos."""

import numpy as np

from whodoes.boxes import Floats

ROUNDS = 500
# A bound on memory: a larger set gets fewer rounds, and its interval is narrow anyway.
MAX_WEIGHTS = 30_000_000
MIN_ROUNDS = 50


def weights(units: int) -> Floats:
    """How often each unit is drawn, as (units, 1 + rounds): first once each, then at random."""
    rounds = int(np.clip(MAX_WEIGHTS // units, MIN_ROUNDS, ROUNDS))
    random, drawn = np.random.default_rng(0), np.ones((units, 1 + rounds))
    for counts in drawn.T[1:]:
        counts[:] = np.bincount(random.integers(units, size=units), minlength=units)
    return drawn


def mean_of_present(rounds: Floats) -> Floats:
    """Of (classes, rounds), where NaN marks a class of which a round drew nothing."""
    return np.asarray(np.ma.masked_invalid(rounds).mean(0).filled(np.nan))


def interval(rounds: Floats, most: float) -> list[float]:
    """95%, from a score under each column of `weights`.

    It is centred on the score, because repeated photos raise the precision envelope.
    """
    low, middle, high = np.nanpercentile(rounds, [2.5, 50, 97.5])
    return [float(np.clip(rounds[0] + end - middle, 0, most)) for end in (low, high)]
