"""The rows of GTNet's table 3, three seeds each, on a small published design and cached features.

    python benchmarks/gtnet_ablations.py DATA_FOLDER RESULTS.json [--glove FILE]

It trains on vcoco/train.jsonl and scores pair mAP on vcoco/dev.jsonl. Runs that RESULTS.json holds
are not repeated. Without --glove, SigLIP's text vectors stand in for GloVe's.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from whodoes.datasets.labels import read_labels
from whodoes.detect.answer import Terms, answer
from whodoes.detect.pairing import choose_pairs, layout_inputs, pixel_inputs
from whodoes.detect.pipeline import Candidates
from whodoes.metrics.pairs import score_pairs
from whodoes.metrics.protocol import Photo
from whodoes.metrics.tables import LinkTable
from whodoes.pretrained.text import TextEncoder
from whodoes.runtime.network import Hardware
from whodoes.scene import Scene
from whodoes.training.interactions.looks import Looker, read_look
from whodoes.training.interactions.reading import read_corpus
from whodoes.training.interactions.recipes import RECIPES
from whodoes.training.interactions.samples import collate
from whodoes.training.interactions.train import fit_gtnet
from whodoes.training.loop import Run
from whodoes.training.settings import changed, read_toml
from whodoes.vocabulary import OBJECTS

SEEDS = range(3)
NO_GUIDANCE = {"network.spatial_guidance": False, "network.semantic_guidance": False}
ROWS = {
    "GTNet": {},
    "Without spatial guidance": {"network.spatial_guidance": False},
    "Without semantic guidance": {"network.semantic_guidance": False},
    "Without the guidance module": NO_GUIDANCE,
    "Without the TX module": NO_GUIDANCE | {"network.tx_layers": 0},
    "Without reverse cross entropy": {"reverse_weight": 0},
    "Without the interaction proposal score": {"network.proposal": False},
    "Without augmentation": {"augment": False},
    "Guided by concatenation": {"network.guidance": "concatenation"},
}


def write_stand_in(path, hardware):
    words = sorted({"persons", "thing", *" ".join(OBJECTS).split()})
    vectors = TextEncoder(hardware)([f"a photo of a {word}." for word in words])
    vectors -= vectors.mean(0)
    vectors *= 6 / np.linalg.norm(vectors, axis=1, keepdims=True)  # About GloVe's length.
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True))
    path.write_text("\n".join(lines))


@torch.no_grad()
def predict(network, lexicon, about, truth, look):
    if look is None or not len(pairs := choose_pairs(look.proposals, about.pairing)):
        return Scene(0, 0)
    found, frame = look.proposals, np.array([0, 0, truth.width, truth.height], np.float32)
    inputs = layout_inputs(found, pairs, frame, lexicon)
    inputs |= pixel_inputs(found.boxes, look.features, look.embeddings, about.network.roi_size)
    outputs = network(collate([inputs], "cpu") | {"verbs": torch.tensor(lexicon.verbs)})
    seen = Candidates(0, 0, found, pairs, outputs.log_scores[0].double().exp().numpy(), None)
    terms = Terms(about.verbs, lexicon.possible, (), (), lexicon.objects)
    return Scene(0, 0, *answer(seen, terms, 0, None))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--glove", type=Path)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    hardware, paper = Hardware(options.threads), RECIPES["paper"]
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    corpus = read_corpus(options.data / "vcoco/train.jsonl")
    tests = read_labels(options.data / "vcoco/dev.jsonl").scenes
    looker = Looker(paper.backbone, paper.detector_pixels, hardware, None)
    files = looker.fill([(scene.image, None, None) for scene in tests])
    with tempfile.TemporaryDirectory() as folder:
        if (glove := options.glove) is None:
            write_stand_in(glove := Path(folder, "words.txt"), hardware)
        small = read_toml(Path(__file__).with_name("small_paper.toml")) | {"glove": glove}
        for seed in SEEDS:
            for row, changes in ROWS.items():
                if len(results.setdefault(row, [])) > seed:
                    continue
                recipe = changed(paper, [(row, small | changes | {"seed": seed})])
                model = fit_gtnet(corpus, recipe, Run(Path(folder), recipe, hardware, "full"))
                found = map(partial(predict, *model), tests, map(read_look, files))
                photos = [
                    Photo(*map(LinkTable.of_scene, both)) for both in zip(tests, found, strict=True)
                ]
                results[row].append(score_pairs(photos).report["map"])
                options.results.write_text(json.dumps(results))
                print(row, seed, round(results[row][-1], 1), flush=True)
    for row, scores in results.items():
        print(f"{row:40}{np.mean(scores):5.1f} ± {np.std(scores, ddof=1):.1f}")


if __name__ == "__main__":
    main()
