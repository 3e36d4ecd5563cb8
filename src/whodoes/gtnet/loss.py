"""Section 3.5: symmetric cross entropy."""

import math

from torch import Tensor

# The reverse term takes the logarithm of a label, so a zero label counts as this.
ZERO_LABEL = 1e-4


def symmetric_cross_entropy(
    log_scores: Tensor, labels: Tensor, alpha: float, beta: float
) -> Tensor:
    """Equation 14 for each element. `labels` are 0 or 1."""
    scores = log_scores.exp()
    forward = -labels * log_scores - (1 - labels) * (-scores).clamp_min(1e-6 - 1).log1p()
    reverse = -math.log(ZERO_LABEL) * (labels * (1 - scores) + (1 - labels) * scores)
    return alpha * forward + beta * reverse
