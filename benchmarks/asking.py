"""Accuracy and speed of `whodoes detect --ask`, through the command line.

    python benchmarks/asking.py LABELS... [--cache FOLDER]

Each labels file names one actor for each phrase of a photo, and is asked all its phrases.
--cache keeps what the networks saw for another run.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from photos import paired_scenes, whodoes

from whodoes.boxes import iou
from whodoes.datasets.scenes import read_scenes
from whodoes.hico import ALL
from whodoes.metrics.pairs import average_precision
from whodoes.vocabulary import DEFAULT_MIN_SCORE

TIMED_PHOTOS = 100


def verdicts(labels, results):
    """For each phrase: each photo's best score, if that is the actor, and if there is one."""
    found = defaultdict(list)
    for truth, scene in paired_scenes(labels, results):
        actors = {link.verb: np.array(link.person.box) for link in truth.interactions}
        best = {link.verb: link for link in sorted(scene.interactions, key=lambda one: one.score)}
        for phrase in {*best, *actors}:
            link, actor = best.get(phrase), actors.get(phrase)
            right = (
                bool(link) and actor is not None and iou(np.array(link.person.box), actor) >= 0.5
            )
            found[phrase].append((link.score if link else 0, right, actor is not None))
    return {phrase: np.array(rows).T for phrase, rows in found.items()}


def actor_scores(labels, results, phrases):
    found = verdicts(labels, results)
    scores = [found[phrase] for phrase in phrases]
    precisions = [
        average_precision(score, right > 0, actors.sum()) for score, right, actors in scores
    ]
    score, right, actors = np.concatenate(scores, 1)
    said = score >= DEFAULT_MIN_SCORE
    shares = f"precision {right[said].mean():.0%}, recall {right[said].sum() / actors.sum():.0%}"
    return f"actor mAP {np.mean(precisions):.1f}, {shares}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        out, asked, cache = (
            Path(folder, "out.jsonl"),
            Path(folder, "ask.txt"),
            options.cache or folder,
        )

        def seconds(*words, phrases=()):
            asked.write_text("\n".join(phrases))
            ask = ("--ask-file", asked) if phrases else ()
            return whodoes("detect", *words, *ask, "--out", out, "--overwrite")[0]

        for labels in options.labels:
            scenes = list(read_scenes(labels))
            phrases = sorted({link.verb for scene in scenes for link in scene.interactions})
            hundred = [one.phrase for one in ALL[:100]]
            seconds(scenes[0].image, phrases=phrases + hundred)
            seconds(labels, "--cache", cache, "--min-score", 0, phrases=phrases)
            print(f"{labels}: {actor_scores(labels, out, phrases)}")
            some = [scene.image for scene in scenes[:: len(scenes) // TIMED_PHOTOS]]
            asking, usual = seconds(*some, phrases=phrases), seconds(*some)
            print(f"  {len(some) / asking:.2f} photos/s, {asking / usual:.2f}x the default's time")
            for again in (hundred[:1], hundred):
                speed = len(scenes) / seconds(labels, "--cache", cache, phrases=again)
                print(f"  {len(again)} more from the cache: {speed:.0f} photos/s", flush=True)


if __name__ == "__main__":
    main()
