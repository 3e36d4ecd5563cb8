"""IDF1 of `EventStream` on labelled people, beside ByteTrack fed the same detector on every frame.

    python benchmarks/identities.py TRACKS [--model NAME] [--look-rate N]

Needs `pip install trackers`, whose IDF1 is TrackEval's.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import supervision
from trackers import ByteTrackTracker
from trackers.eval import aggregate_identity_metrics, compute_identity_metrics

import whodoes
from whodoes.boxes import iou_table
from whodoes.datasets.tracks import by_video, read_tracks
from whodoes.timeline.videos import watch


def labelled(tracks):
    frames = defaultdict(dict)
    for number, track in tracks.items():
        for frame, box in enumerate(track.boxes, track.first_frame):
            if not np.isnan(box[0]):
                frames[frame][number] = box
    return frames


def ours(stream, video, end=np.inf):
    """Boxes of visible people only, although the tracks also hold estimates of hidden ones."""
    frames = defaultdict(dict)
    for _, update in watch(stream, video, end=end):
        for one in update.positions:
            if one.label == "person" and one.visible:
                frames[one.frame][one.target] = one.box
    return frames


def bytetrack(scenes, fps, floor):
    tracker, frames = ByteTrackTracker(frame_rate=fps), {}
    for frame, scene in enumerate(scenes):
        people = [one for one in scene.boxes if one.label == "person" and one.score >= floor]
        found = supervision.Detections(
            np.reshape([one.box for one in people], (-1, 4)),
            confidence=np.array([one.score for one in people]),
        )
        found = tracker.update(found)
        pairs = zip(found.tracker_id, found.xyxy, strict=True)
        frames[frame] = {number: box for number, box in pairs if number >= 0}
    return frames


def identity_scores(truth, found):
    pairs = [(truth.get(frame, {}), found.get(frame, {})) for frame in range(max(truth) + 1)]
    ids = [[np.array(list(one), int) for one in side] for side in zip(*pairs, strict=True)]
    overlaps = [
        iou_table(*(np.reshape(list(one.values()), (-1, 4)) for one in pair)) for pair in pairs
    ]
    return compute_identity_metrics(*ids, overlaps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--look-rate", type=float, default=1)
    options = parser.parse_args()
    stream = whodoes.EventStream(options.model, look_rate=options.look_rate, background=True)
    detector, scores = whodoes.Detector(options.model, min_score=0), defaultdict(list)
    for video, tracks in by_video(read_tracks(options.tracks)).items():
        truth, frames = labelled(tracks), list(whodoes.read_frames(video))
        scores["whodoes"].append(identity_scores(truth, ours(stream, video)))
        scenes = list(detector.many(frame.pixels for frame in frames))
        for floor in (0, 0.7, 0.9, 0.97):
            found = bytetrack(scenes, 1 / frames[0].duration, floor)
            scores[f"ByteTrack on scores from {floor}"].append(identity_scores(truth, found))
    for name, parts in scores.items():
        each = ", ".join(f"{part['IDF1']:.1%}" for part in parts)
        print(f"{name}: IDF1 {aggregate_identity_metrics(parts)['IDF1']:.1%} ({each})")
    print(f"whodoes looked at {stream.looks} frames")


if __name__ == "__main__":
    main()
