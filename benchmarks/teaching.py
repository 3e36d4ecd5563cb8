"""Teaching against asking, through the command line, on a model that is then thrown away.

    python benchmarks/teaching.py LABELS [--each 8] [--seed 0] [--pairs VCOCO_LABELS] [--warm]

LABELS names one actor for each phrase of a photo. That many photos of each phrase are taught, and
the rest are scored. --pairs also scores the taught model's built-in verbs. --warm keeps the photos
that earlier runs saw, which spoils the time.
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from asking import actor_scores
from photos import whodoes

from whodoes.batch.evaluate_photos import evaluate_photos
from whodoes.datasets.scenes import read_scenes
from whodoes.runtime.store import cache_folder


def split(labels, each, seed, folder):
    by_phrase, random = defaultdict(list), np.random.default_rng(seed)
    for scene in read_scenes(labels.absolute()):
        by_phrase[scene.interactions[0].verb].append(f"{json.dumps(scene.to_record())}\n")
    groups = [random.permutation(lines) for lines in by_phrase.values()]
    for name, part in (("taught", slice(each)), ("others", slice(each, None))):
        (folder / f"{name}.jsonl").write_text("".join(line for own in groups for line in own[part]))
    (folder / "phrases.txt").write_text("\n".join(by_phrase))
    return list(by_phrase)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--each", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pairs", type=Path)
    parser.add_argument("--warm", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out.jsonl")
        phrases, model = split(options.labels, options.each, options.seed, folder), folder / "model"
        if not options.warm:
            (folder / "graphs").symlink_to(cache_folder() / "graphs")
            os.environ["WHODOES_CACHE"] = name
        seconds, memory = whodoes("train", "interactions", folder / "taught.jsonl", "--out", model)
        print(f"training: {seconds:.0f} s, {memory:.0f} MB", flush=True)
        scoring = "--min-score", 0, "--out", out, "--overwrite"
        for title, *words in (
            ("asked", "--ask-file", folder / "phrases.txt"),
            ("taught", "--model", model),
        ):
            seconds, _ = whodoes("detect", folder / "others.jsonl", *words, *scoring)
            scores = actor_scores(folder / "others.jsonl", out, phrases)
            print(f"{title}: {scores}, in {seconds:.0f} s", flush=True)
        if options.pairs:
            whodoes("detect", options.pairs, "--model", model, *scoring)
            print(
                f"built-in verbs: pair mAP {evaluate_photos(options.pairs, out).report['map']:.1f}"
            )


if __name__ == "__main__":
    main()
