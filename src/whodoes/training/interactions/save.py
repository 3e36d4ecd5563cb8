"""A trained GTNet as a model folder."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from whodoes.detect.model import BACKBONE_FILE, LESSON_FILE, LEXICON, InteractionDescription
from whodoes.detect.pairing import Lexicon
from whodoes.gtnet.network import GTNet, Outputs
from whodoes.gtnet.settings import GTNetSettings
from whodoes.runtime.folder import GRAPH_FILE, write_model
from whodoes.training import curves
from whodoes.training.export import blank_weights, weightless_graph

OCCASIONAL_FILES = BACKBONE_FILE, LESSON_FILE, *curves.FILES


def example_inputs(
    settings: GTNetSettings, batch: int, boxes: int, pairs: int, verbs: int, cells: int
) -> dict[str, Tensor]:
    """Random inputs of `GTNet.forward`, in its order."""
    corners = torch.rand(batch, boxes, 2) / 2
    people, things = torch.randint(1, boxes, (batch, pairs)), torch.randint(boxes, (batch, pairs))
    inputs = {
        "boxes": torch.cat([corners, corners + 0.02 + torch.rand(batch, boxes, 2) / 3], 2),
        "scores": torch.rand(batch, boxes),
        "words": torch.randn(batch, boxes, settings.text_width) / 5,
        "frame": torch.ones(batch, 2),
        "pairs": torch.stack([people, things], 2),
        "verbs": torch.randn(verbs, settings.verb_count or settings.text_width) / 5,
        "possible": torch.rand(batch, pairs, verbs) > 0.2,
    }
    if not settings.pixels:
        return inputs
    return inputs | {
        "cells": torch.randn(batch, cells, settings.channels),
        "inside": torch.ones(batch, cells),
        "bins": torch.rand(batch, boxes, settings.roi_size**2, cells),
        "embeddings": torch.randn(batch, boxes, settings.embedding_width) / 30,
    }


def export_graph(network: GTNet) -> onnx.ModelProto:
    inputs = example_inputs(network.settings, batch=3, boxes=7, pairs=11, verbs=13, cells=17)
    free_axes = dict.fromkeys(inputs, (0, 1)) | {
        "frame": (0,),
        "verbs": (0,),
        "possible": (0, 1, 2),
        "bins": (0, 1, 3),
    }
    return weightless_graph(network, inputs, Outputs._fields, free_axes, as_dict=True)


def stored_lexicon(lexicon: Lexicon) -> dict[str, np.ndarray]:
    return {
        f"{LEXICON}words": lexicon.words.astype(np.float16),
        f"{LEXICON}verbs": lexicon.verbs.astype(np.float16),
        f"{LEXICON}possible": lexicon.possible,
    }


def save_model(
    folder: Path, network: GTNet, lexicon: Lexicon, about: InteractionDescription, backbone: Path
) -> None:
    graph = export_graph(network.cpu())
    graphs = {GRAPH_FILE: graph.SerializeToString()}
    if backbone.is_file():
        graphs[BACKBONE_FILE] = backbone.read_bytes()
    write_model(
        folder,
        about,
        blank_weights(graph, network) | stored_lexicon(lexicon),
        graphs,
        OCCASIONAL_FILES,
    )
