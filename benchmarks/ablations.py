"""The shipped tracker's success AUC on the held-out training tracks, with one part switched off.

    python benchmarks/ablations.py DATA_FOLDER [--model FOLDER]...

Nothing is retrained. Further models, such as the paper's, are scored on the same tracks.
"""

import argparse
import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tracking import follow, track_frames

import whodoes
from whodoes.batch.evaluate_tracks import otb_report
from whodoes.runtime.folder import MODELS
from whodoes.training.tracker.corpus import NON_COMMERCIAL, read_corpus

MAX_FRAMES = 250
# A MOT track begins as its person comes in at the edge, so it is joined later.
MOT_SKIPPED, MOT_FRAMES = 30, 100
NEVER = 1e9


def zero(part):
    return lambda name, weight: weight * (part not in name)


def without_mask(name, weight):
    if name.endswith("fitter.convolutions.0.weight"):
        weight[:, -1] = 0
    return weight * ("dorsal.gather" not in name)


def random_projections(name, weight):
    if ".dorsal.fine." in name or ".dorsal.coarse." in name:
        return np.random.default_rng(0).permutation(weight.ravel()).reshape(weight.shape)
    return weight * (".dorsal.refine." not in name)


ALWAYS_SURE = {"calibration": [0, 0, 9], "glances": 0}
# What changes in the habits, and in the weights. None slides, so that the network is measured.
VARIANTS = {
    "whole": ({}, None),
    "no glances": ({"glances": 0}, None),
    "no presence (and no glances)": (ALWAYS_SURE, None),
    "shuffled dorsal features (and no presence)": (ALWAYS_SURE, random_projections),
    "no box fitter": ({}, zero("fitter.box")),
    "no foreground mask": ({}, without_mask),
    "no memory after the first frame": ({"learn_logit": NEVER}, None),
    "no sweep": ({"jump_doubt": NEVER, "eager_frames": -1, "sweep_period": 1}, None),
    "no velocity": ({"velocity_rate": 0}, None),
}


def variant(habits, change):
    with tempfile.TemporaryDirectory() as folder:
        model = shutil.copytree(MODELS / "tracker/default", Path(folder, "model"))
        about = json.loads((model / "model.json").read_text())
        about["habits"] |= {"slide_likeness": NEVER} | habits
        (model / "model.json").write_text(json.dumps(about))
        if change:
            weights = load_file(path := model / "weights.safetensors")
            save_file({name: change(name, one) for name, one in weights.items()}, path)
        return whodoes.Tracker(model, threads=1)


def held_out_tracks(data):
    tracks = read_corpus(data).held_out
    mot = [one for one in tracks if one.name.startswith(NON_COMMERCIAL)]
    ours = [one for one in tracks if not one.name.startswith(NON_COMMERCIAL)]
    later = [
        replace(one, first_frame=one.first_frame + MOT_SKIPPED, boxes=boxes)
        for one in mot
        if len(boxes := one.boxes[MOT_SKIPPED:][:MOT_FRAMES]) == MOT_FRAMES and boxes[0, 0] > 0
    ]
    return [replace(one, boxes=one.boxes[:MAX_FRAMES]) for one in ours] + later


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", default=[])
    options = parser.parse_args()
    trackers = {name: variant(*changes) for name, changes in VARIANTS.items()}
    trackers |= {name: whodoes.Tracker(name, threads=1) for name in ("default", *options.model)}
    tracks, boxes = held_out_tracks(options.data), {name: [] for name in trackers}
    for track in tracks:
        frames = track_frames(track)
        for name, tracker in trackers.items():
            boxes[name].append(
                np.array([one.box for one in follow(tracker, frames, track.boxes[0])])
            )
    boxes["still box"] = [np.tile(one.boxes[0], (len(one.boxes), 1)) for one in tracks]
    print(f"{len(tracks)} tracks, {sum(len(one.boxes) for one in tracks)} frames")
    for name, found in boxes.items():
        print(f"{name:45}{otb_report(tracks, found)['auc']:.3f}")


if __name__ == "__main__":
    main()
