"""The default model and a lesson as one model folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from whodoes.detect.model import KIND, LESSON, LESSON_FILE, InteractionModel, Taught
from whodoes.gtnet.lesson import Lesson
from whodoes.runtime.folder import FORMAT, GRAPH_FILE, ModelFolder, write_model
from whodoes.training.export import blank_weights, weightless_graph
from whodoes.training.interactions.corpus import Corpus
from whodoes.training.interactions.save import OCCASIONAL_FILES, stored_lexicon
from whodoes.training.lessons.rows import BASE
from whodoes.vocabulary import OBJECTS


def example_inputs(lesson: Lesson, pairs: int, people: int) -> dict[str, Tensor]:
    labels, verbs = lesson.kinds.shape
    return {
        "priors": torch.randn(pairs, verbs),
        "possible": torch.rand(pairs, verbs) > 0.2,
        "traits": torch.randn(pairs, len(lesson.layout)),
        "labels": torch.randint(labels, (pairs,)),
        "sizes": -torch.rand(pairs),
        "people": torch.randint(people, (pairs,)),
        "embeddings": torch.randn(people, len(lesson.looks)) / 30,
    }


def save_taught(
    folder: Path,
    base: InteractionModel,
    corpus: Corpus,
    alone: tuple[str, ...],
    taught: Taught,
    lesson: Lesson,
    about: dict[str, Any],
) -> None:
    inputs = example_inputs(lesson, pairs=7, people=3)
    graph = weightless_graph(lesson, inputs, ["logits"], dict.fromkeys(inputs, (0,)), as_dict=True)
    own = blank_weights(graph, lesson)
    own |= {"vectors": taught.vectors.astype(np.float16), "possible": taught.possible}
    before, stored = base.description, ModelFolder(BASE, KIND)
    changes = about | {
        "format": FORMAT,
        "data": [*before.data, *corpus.sources],
        "objects": (*OBJECTS, *base.lexicon.objects.added),
        "objectless_verbs": tuple(dict.fromkeys(before.objectless_verbs + alone)),
        "several_object_verbs": corpus.several_object_verbs(),
        "taught": taught.phrases,
    }
    weights = stored.weights() | stored_lexicon(base.lexicon)
    weights |= {LESSON + name: weight for name, weight in own.items()}
    graphs = {
        GRAPH_FILE: (stored.path / GRAPH_FILE).read_bytes(),
        LESSON_FILE: graph.SerializeToString(),
    }
    write_model(folder, before.model_copy(update=changes), weights, graphs, OCCASIONAL_FILES)
