"""The tracker beside OpenCV's CSRT and a box that never moves, one thread each, in one run.

    python benchmarks/tracking.py LABELS [--model FOLDER] [--no-csrt]

Needs opencv-contrib-python-headless. Times leave out decoding and include the first frame.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import whodoes
from whodoes.batch.evaluate_tracks import otb_report
from whodoes.datasets.tracks import read_tracks


def track_frames(track):
    frames = islice(whodoes.read_frames(track.video), track.first_frame, track.end)
    return [np.ascontiguousarray(frame.pixels) for frame in frames]


def follow(tracker, frames, box):
    target = tracker.start(frames[0], box)
    return [target.sighting, *map(target.update, frames[1:])]


def follow_with_csrt(frames, box):
    tracker, boxes = cv2.TrackerCSRT.create(), [box]
    tracker.init(frames[0], [round(value) for value in (*box[:2], *(box[2:] - box[:2]))])
    for frame in frames[1:]:
        found, (x, y, width, height) = tracker.update(frame)
        boxes.append((x, y, x + width, y + height) if found else boxes[-1])
    return boxes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--no-csrt", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    trackers = {name: whodoes.Tracker(name, threads=1) for name in options.model or ["default"]}
    names = [*trackers, "still box"] + ["CSRT"] * (not options.no_csrt)
    tracks = read_tracks(options.labels)
    boxes, seconds = {name: [] for name in names}, dict.fromkeys(names, 0.0)
    for track in tracks:
        frames, first = track_frames(track), track.boxes[0]
        for name in names:
            if name == "CSRT":
                frames = [cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in frames]
            start = time.perf_counter()
            if name in trackers:
                found = [seen.box for seen in follow(trackers[name], frames, first)]
            else:
                found = follow_with_csrt(frames, first) if name == "CSRT" else [first] * len(frames)
            seconds[name] += time.perf_counter() - start
            boxes[name].append(np.array(found, float))
    count = sum(len(track.boxes) for track in tracks)
    for name in names:
        report = otb_report(tracks, boxes[name])
        line = f"{name:12} AUC {report['auc']:.3f}  precision {report['precision']:.3f}"
        if name != "still box":
            line += f"  {count / seconds[name]:.0f} frames/s"
        if name in trackers and "CSRT" in seconds:
            line += f"  {seconds['CSRT'] / seconds[name]:.1f}x CSRT"
        print(line)


if __name__ == "__main__":
    main()
