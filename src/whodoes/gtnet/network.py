"""GTNet, whole (the paper's figure 2)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from whodoes.gtnet.baseline import Baseline
from whodoes.gtnet.guidance import Guide, SemanticGuidance, SpatialGuidance
from whodoes.gtnet.inference import IMPOSSIBLE, Competition, Inference, Probe, TextMatch, log_scores
from whodoes.gtnet.layout import Layout
from whodoes.gtnet.pairs import PairLinear, both
from whodoes.gtnet.settings import GTNetSettings
from whodoes.gtnet.tx import TXStack


class Outputs(NamedTuple):
    log_scores: Tensor
    evidence: Tensor
    attention: Tensor
    traits: Tensor


class Projection(nn.Module):
    """A backbone's channels to their principal components. Fitted once, never trained."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.reduces = settings.components < settings.channels
        self.mean: Tensor
        self.axes: Tensor
        self.register_buffer("mean", torch.zeros(settings.channels))
        self.register_buffer("axes", torch.eye(settings.channels, settings.components))

    def forward(self, cells: Tensor) -> Tensor:
        return (cells - self.mean) @ self.axes if self.reduces else cells


class Vision(nn.Module):
    """Everything that reads pixels: logits to add to the pixel-free ones, and the attention."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.projection = Projection(settings)
        self.dropout = nn.Dropout(0 if settings.published else settings.dropout)
        self.baseline = Baseline(settings)
        self.fc_t = PairLinear(settings.components, settings.width)
        self.tx = TXStack(settings)
        self.inference = Inference(settings)
        self.guide = Guide(settings)
        self.probe = None if settings.published else Probe(settings)
        self.text = TextMatch(settings) if settings.embedding_width else None
        if self.text is not None:
            self.embed = nn.Linear(settings.embedding_width, settings.components, bias=False)

    def forward(
        self,
        guidance: tuple[Tensor, Tensor],
        cells: Tensor,
        inside: Tensor,
        bins: Tensor,
        embeddings: Tensor,
        verbs: Tensor,
        pairs: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        f_h, f_o, f_g = self.baseline.regions(cells, bins, inside)
        if self.text is not None:
            meaning = self.embed(self.dropout(embeddings - self.text.usual) * 30)
            f_h, f_o = f_h + meaning, f_o + meaning
        f_h, f_o, f_g = self.dropout(f_h), self.dropout(f_o), self.dropout(f_g)
        f_b = self.baseline(f_h, f_o, f_g, pairs)
        f_q = self.fc_t(f_h, f_o, pairs)  # Equation 2.
        coverage = bins.sum(2)
        coverage = coverage / coverage.amax(2, keepdim=True).clamp_min(1e-6)
        covered = torch.stack(both(coverage, pairs), 1)
        f_c, attention = self.tx(f_q, *guidance, cells, covered, inside)
        logits, proposal = self.inference(f_b, self.guide(f_b, *guidance), f_c, verbs)
        if self.probe is not None:
            logits = logits + self.probe(f_h, f_o, verbs, pairs)
        if self.text is not None:
            logits = logits + self.text(embeddings, verbs, pairs)
        # The pixels say nothing about a person who is outside the feature map.
        seen = covered[:, 0].amax(2, keepdim=True)
        return logits * seen, proposal * seen, attention


class GTNet(nn.Module):
    """Scores every pair of a batch of pictures for every verb.

    boxes       (batch, boxes, 4), in units of the picture's longer side; box 0 is the null object
    scores      (batch, boxes), the detector's
    words       (batch, boxes, text_width), each label's vector
    frame       (batch, 2), the picture's width and height in the same units
    pairs       (batch, pairs, 2), see `whodoes.gtnet.pairs`
    verbs       (verbs, text_width), or one-hot rows in the published design
    possible    (batch, pairs, verbs), whether the object admits the verb
    cells       (batch, cells, channels), the feature map F, flattened
    inside      (batch, cells), 0 for a cell that is padding
    bins        (batch, boxes, roi_size ** 2, cells), each ROI bin's share of each cell
    embeddings  (batch, boxes, embedding_width), each box as a unit vector beside the verbs

    Returns the logarithm of each score and the pixels' share of its logit, both (batch, pairs,
    verbs); the attention as (batch, pairs, cells); and the traits as (batch, pairs, width), which
    describe each pair for a `Lesson`.
    """

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.settings = settings
        self.spatial = SpatialGuidance(settings) if settings.spatial_guidance else None
        self.semantic = SemanticGuidance(settings) if settings.semantic_guidance else None
        self.layout = None if settings.published else Layout(settings)
        self.competition = None if settings.published else Competition(settings)
        self.vision = Vision(settings) if settings.pixels else None

    def forward(self, inputs: dict[str, Tensor]) -> Outputs:
        if self.vision is not None:
            inputs = inputs | {"cells": self.vision.projection(inputs["cells"])}
        return self.score(inputs)

    def score(self, inputs: dict[str, Tensor]) -> Outputs:
        """`forward` on cells that are already projected. Without cells, the pixel-free answer."""
        scores, pairs, verbs = inputs["scores"], inputs["pairs"], inputs["verbs"]
        f_s = f_w = scores.new_ones((*pairs.shape[:2], self.settings.width))
        if self.spatial is not None:
            f_s = self.spatial(inputs["boxes"], scores, inputs["frame"], pairs)
        if self.semantic is not None:
            f_w = self.semantic(inputs["words"], pairs)
        evidence = torch.zeros_like(inputs["possible"], dtype=scores.dtype)
        attention = torch.zeros_like(evidence[..., :1])
        logits, proposal, traits = 0 * evidence, 0 * attention, f_s * f_w
        if self.layout is not None:
            logits, proposal, traits = self.layout(f_s, f_w, verbs, pairs, scores.shape[1])
        if self.vision is not None and "cells" in inputs:
            visual = (inputs[name] for name in ("cells", "inside", "bins", "embeddings"))
            evidence, seen_proposal, attention = self.vision((f_s, f_w), *visual, verbs, pairs)
            proposal = proposal + seen_proposal
        if not self.settings.proposal:
            proposal = torch.full_like(proposal, -IMPOSSIBLE)
        logits = torch.where(inputs["possible"], (logits + evidence).float(), IMPOSSIBLE)
        if self.competition is not None:
            logits = self.competition(logits, verbs, pairs, scores.shape[1])
        final = log_scores(logits, proposal.float(), scores, pairs, self.settings.lis_power)
        return Outputs(final, evidence, attention, traits)
