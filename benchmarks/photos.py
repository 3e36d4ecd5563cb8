"""Accuracy, calibration, speed and memory of `whodoes detect`, beside stock DETR in the same run.

    python benchmarks/photos.py LABELS [--model NAME]... [--detail MP] [--stock-python PATH]

Each model runs once through the command line, start-up included, over every photo of LABELS.
--stock-python is an interpreter that can run stock_detr.py.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from whodoes.batch.evaluate_photos import evaluate_photos, match_results
from whodoes.datasets.labels import read_labels
from whodoes.datasets.scenes import read_scenes
from whodoes.metrics.pairs import judge

STOCK_PHOTOS = 20
BANDS = ((0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01))


def whodoes(*words):
    """The command's seconds and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "whodoes", *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def paired_scenes(labels, results):
    """Each labelled photo with its result."""
    truth, found = read_labels(labels), read_labels(results)
    matches = match_results(truth, labels, found.photos, results)
    return [(truth.scenes[at], found.scenes[own]) for at, own in sorted(matches.items())]


def stock_seconds(python, photos):
    chosen = photos[:: max(1, len(photos) // STOCK_PHOTOS)]
    command = [python, Path(__file__).with_name("stock_detr.py"), *chosen]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def calibration(labels, predictions):
    pairs = paired_scenes(labels, predictions)
    verbs = {link.verb for truth, _ in pairs for link in truth.interactions}
    verdicts = (verdict for pair in pairs for verdict in judge(*pair))
    scores, right = np.array([(link.score, hit) for link, hit in verdicts if link.verb in verbs]).T
    for low, high in BANDS:
        if (band := (low <= scores) & (scores < high)).any():
            yield f"near {scores[band].mean():.2f}: {right[band].mean():.0%} of {band.sum()} right"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--detail")
    parser.add_argument("--stock-python")
    options = parser.parse_args()
    photos = [scene.image for scene in read_scenes(options.labels)]
    stock = options.stock_python and stock_seconds(options.stock_python, photos)
    if stock:
        print(f"stock DETR: {1 / stock:.2f} photos/s")
    runs = [["--model", model] for model in options.model or ["default", "fast"]]
    for model in runs + [["--detail", options.detail]] * bool(options.detail):
        # The first of these fills the caches.
        alone = [whodoes("detect", photo, *model)[0] for photo in photos[:6]][1:]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "results.jsonl")
            words = *model, "--min-score", 0, "--out", out
            seconds, megabytes = whodoes("detect", options.labels, *words)
            speed = len(photos) / seconds
            print(*model, f"pair mAP {evaluate_photos(options.labels, out).report['map']:.1f}")
            print(f"  {speed:.2f} photos/s" + (f", {speed * stock:.1f}x stock" if stock else ""))
            print(f"  one photo {np.median(alone):.1f} s, peak memory {megabytes:.0f} MB")
            print(*(f"  {line}" for line in calibration(options.labels, out)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
