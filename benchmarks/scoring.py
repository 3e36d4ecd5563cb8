"""Time and memory of scoring all of HICO-DET's test set, at 100 made-up predictions a photo."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from whodoes import hico
from whodoes.datasets.labels import read_labels


def made_up(scene, count, random):
    """Each prediction has two boxes of its own, as from QPIC: the largest kind of file."""
    boxes, links = [], []
    for at in range(count):
        verb, label = hico.ALL[random.integers(len(hico.ALL))]
        corners = np.array([[0, 0, scene.width, scene.height]] * 2, float)
        if scene.interactions:
            true = scene.interactions[at % len(scene.interactions)]
            corners = np.array([true.person.box, true.object.box])
            verb, label = (true.verb, true.object.label) if at % 3 == 0 else (verb, label)
        corners += random.normal(0, 0.12, (2, 4)) * np.tile(corners[:, 2:] - corners[:, :2], 2)
        corners = np.sort(corners.reshape(2, 2, 2), 1).reshape(2, 4).round(2).tolist()
        boxes += (
            {"label": name, "box": box, "score": 0.9}
            for name, box in zip(("person", label), corners, strict=True)
        )
        links.append(
            {"person": 2 * at, "verb": verb, "object": 2 * at + 1, "score": random.random()}
        )
    return scene.to_record() | {"image": scene.image.name, "boxes": boxes, "interactions": links}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="HICO-DET's folder")
    parser.add_argument("--each", type=int, default=100, help="predictions for each photo")
    parser.add_argument("--keep", type=Path, help="a file for the predictions, to use again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, random = options.keep or Path(folder, "predictions.jsonl"), np.random.default_rng(0)
        if not path.exists():
            with path.open("w") as file:
                for scene in read_labels(options.labels).scenes:
                    print(json.dumps(made_up(scene, options.each, random)), file=file)
        command = [sys.executable, "-m", "whodoes", "evaluate", options.labels, path, "--json"]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        report = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
        print(
            f"{report['photos']} photos, {path.stat().st_size / 1e6:.0f} MB of predictions, "
            f"mAP {report['default_full']:.2f}: {time.perf_counter() - start:.1f} s, "
            f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
        )


if __name__ == "__main__":
    main()
