"""A user's own verbs, as a few weights over a frozen GTNet and SigLIP. It is not in the paper."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.inference import IMPOSSIBLE
from whodoes.gtnet.pairs import group_max

# How far a verb falls behind a better one that the labels never give to the same person.
RIVALRY = 1.5
# Labels leave most bystanders out, so nothing else offsets what a lesson adds to their scores.
SIZE_WEIGHT = 1.7


class Centred(nn.Module):
    """Features less their mean, at a length of about 1. Fitted once, never trained."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean: Tensor
        self.scale: Tensor
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(1))

    def fit(self, features: Tensor) -> None:
        self.mean.copy_(features.mean(0))
        self.scale.fill_(1 / (features - self.mean).norm(dim=1).mean().clamp_min(1e-3))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale


class Lesson(nn.Module):
    """Corrects what the model believed before. All its parameters start at zero.

    priors      (pairs, verbs), logits from the verb's words, or from GTNet if it has the verb
    possible    (pairs, verbs), whether the object admits the verb
    traits      (pairs, width), GTNet's own description of the pair
    labels      (pairs,), the object's label index
    sizes       (pairs,), the log of the person's area over the largest person's
    people      (pairs,), the person's row in `embeddings`
    embeddings  (people, embedding_width)
    """

    def __init__(self, verbs: int, labels: int, width: int, embedding_width: int) -> None:
        super().__init__()
        self.person, self.pair = Centred(embedding_width), Centred(width)
        self.looks = nn.Parameter(torch.zeros(embedding_width, verbs))
        self.layout = nn.Parameter(torch.zeros(width, verbs))
        self.kinds = nn.Parameter(torch.zeros(labels, verbs))
        # For each verb: the change of the prior's weight, of the size's weight, and of the offset.
        self.changes = nn.Parameter(torch.zeros(3, verbs))
        self.rivals: Tensor
        self.is_new: Tensor
        self.register_buffer("rivals", torch.zeros(verbs, verbs))
        self.register_buffer("is_new", torch.zeros(verbs))

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        """Logits as (pairs, verbs)."""
        people, embeddings = inputs["people"], inputs["embeddings"]
        gain, size_gain, offset = self.changes
        logits: Tensor = (
            (1 + gain / 10) * inputs["priors"]
            + (self.person(embeddings) @ self.looks)[people]
            + self.pair(inputs["traits"]) @ self.layout
            + self.kinds[inputs["labels"]]
            + (SIZE_WEIGHT * self.is_new + size_gain) * inputs["sizes"][:, None]
            + offset
        )
        logits = torch.where(inputs["possible"], logits, IMPOSSIBLE)
        best = group_max(logits[None], people[None], embeddings.shape[0])[0]
        odds = best.clamp(IMPOSSIBLE, -IMPOSSIBLE).exp()
        return logits - RIVALRY * (odds @ self.rivals / odds).log1p()
