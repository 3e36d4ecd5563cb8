"""Section 3.4: from a pair's features to a score for each verb."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from whodoes.gtnet.pairs import both, rival_maxima, take
from whodoes.gtnet.settings import GTNetSettings

IMPOSSIBLE = -30.0
# Verb vectors are scaled by these in the parts that read pixels. A verb's row sums hundreds of
# weights that Adam moves alike, and at full size the rows of rare verbs would only wander.
PROBE_PACE = 0.025
FC_P_PACE = 0.1


def log_sigmoid(logits: Tensor) -> Tensor:
    """PyTorch's own exports as log(sigmoid), which ONNX Runtime rounds to minus infinity."""
    return -functional.softplus(-logits)


def lis(scores: Tensor) -> Tensor:
    """Li et al.'s low-grade instance suppression of detection scores."""
    return 8.3 * log_sigmoid(10 * scores - 12).exp()


class VerbClassifier(nn.Module):
    """A linear classifier whose row for each verb is computed from that verb's vector."""

    def __init__(self, inputs: int, settings: GTNetSettings, rank: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, rank)
        self.rows = nn.Linear(settings.text_width, rank + 1)

    def forward(self, features: Tensor, verbs: Tensor) -> Tensor:
        rows = self.rows(verbs)
        logits: Tensor = self.project(features) @ rows[:, 1:].T * 0.2 + rows[:, 0]
        return logits


class VerbRows(nn.Module):
    """The paper's classifier, with a row for each verb. A verb's one-hot vector picks its row."""

    def __init__(self, inputs: int, settings: GTNetSettings) -> None:
        super().__init__()
        self.rows = nn.Linear(inputs, settings.verb_count)

    def forward(self, features: Tensor, verbs: Tensor) -> Tensor:
        logits: Tensor = self.rows(features) @ verbs.T
        return logits


class Inference(nn.Module):
    """The logits of equations 11 and 12."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0 if settings.published else settings.dropout)
        self.pace = 1 if settings.published else FC_P_PACE
        self.fc_p: VerbRows | VerbClassifier = (
            VerbRows(3 * settings.width, settings)
            if settings.published
            else VerbClassifier(3 * settings.width, settings, settings.width // 2)
        )
        self.fc_pb = nn.Linear(2 * settings.width, 1)
        # Training starts from the pixel-free answer, if there is one.
        for layer in (self.fc_p.rows, self.fc_pb):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(
        self, f_b: Tensor, f_br: Tensor, f_c: Tensor, verbs: Tensor
    ) -> tuple[Tensor, Tensor]:
        fused = self.dropout(torch.cat([f_b, f_br, f_c], 2))
        return self.fc_p(fused, verbs * self.pace), self.fc_pb(fused[..., : self.fc_pb.in_features])


class Probe(nn.Module):
    """A linear path from each box's features straight to the verbs, which few photos can fit."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.rows = nn.Linear(settings.text_width, 2 * settings.components, bias=False)
        nn.init.zeros_(self.rows.weight)

    def forward(self, f_h: Tensor, f_o: Tensor, verbs: Tensor, pairs: Tensor) -> Tensor:
        person, thing = self.rows(verbs * PROBE_PACE).chunk(2, 1)
        of_object = take(f_o @ thing.T, pairs[..., 1]) * (pairs[..., 1:] > 0)
        return take(f_h @ person.T, pairs[..., 0]) + of_object


class TextMatch(nn.Module):
    """Evidence that needs almost no training: how well the person's embedding matches the verb."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.usual: Tensor
        self.register_buffer("usual", torch.zeros(settings.embedding_width))
        self.gain = nn.Parameter(torch.tensor([0.15]))

    def forward(self, embeddings: Tensor, verbs: Tensor, pairs: Tensor) -> Tensor:
        return take((embeddings - self.usual) @ verbs.T, pairs[..., 0]) * (6 * self.gain)


class Competition(nn.Module):
    """Lowers a pair that trails another of the same person, or of the same object, on a verb."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.strengths = nn.Linear(settings.text_width, 2)

    def forward(self, logits: Tensor, verbs: Tensor, pairs: Tensor, boxes: int) -> Tensor:
        of_person, of_object = rival_maxima(logits, pairs, boxes)
        strengths = self.strengths(verbs * 0.2).sigmoid()
        lowered: Tensor = (logits - of_person) * strengths[:, 0]
        lowered = lowered + (logits - of_object) * strengths[:, 1] * 0.5
        evidence: Tensor = logits + lowered
        return evidence


def log_scores(
    logits: Tensor, proposal: Tensor, scores: Tensor, pairs: Tensor, power: float
) -> Tensor:
    """The logarithm of equation 13, times the LIS of both boxes to a power."""
    person, thing = both(lis(scores)[..., None].log(), pairs)
    final: Tensor = log_sigmoid(logits) + log_sigmoid(proposal) + power * (person + thing)
    return final
