"""What `whodoes events` finds in short labelled clips, and how well it times them once joined.

    python benchmarks/events.py CLIP_LABELS [--model NAME] [--look-rate N]

Looking at every frame, for the comparison, takes about half an hour on two cores.
"""

import argparse
import json
import math
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from footage import FPS, resampled, write

import whodoes
from whodoes.timeline.videos import watch


def events_of(stream, video):
    return [event for _, update in watch(stream, video) for event in update.finished]


def expected(clip, events):
    return [one for one in events if [one.verb, one.object_label] in clip["expected"]]


def tally(clips, found):
    """For each action: the clips that show what is expected, or else the events with an object."""
    counts = Counter()
    for clip, events in zip(clips, found, strict=True):
        with_object = sum(one.object is not None for one in events)
        counts[clip["action"]] += bool(expected(clip, events)) if clip["expected"] else with_object
    return counts


def joined(clips, folder, stream):
    """Each clip's events in one long video of them all, and its true start and end."""
    spans = []

    def pictures():
        count = 0
        for clip in clips:
            first = count
            for picture in resampled(clip["path"], (640, 480)):
                count += 1
                yield picture
            spans.append((first / FPS, count / FPS))

    events = events_of(stream, write(Path(folder, "joined.mp4"), pictures()))
    crossing = sum(
        one.start < end - 0.02 and one.end > end + 0.02 for one in events for _, end in spans
    )
    inside = [[one for one in events if start <= one.peak + 1e-3 < end] for start, end in spans]
    return inside, spans, crossing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--look-rate", type=float, default=1)
    options = parser.parse_args()
    clips = [json.loads(line) for line in options.labels.read_text().splitlines()]
    clips = [clip | {"path": options.labels.parent / clip["video"]} for clip in clips]
    random.Random(0).shuffle(clips)
    columns = {}
    for name, rate in (("every frame", math.inf), ("as set", options.look_rate)):
        stream = whodoes.EventStream(options.model, look_rate=rate, background=True)
        columns[name] = tally(clips, [events_of(stream, clip["path"]) for clip in clips])
        print(f"{name}: {stream.looks} looks")
    with tempfile.TemporaryDirectory() as folder:
        found, spans, crossing = joined(clips, folder, stream)
    columns["joined"] = tally(clips, found)

    actions = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: (not clip["expected"], clip["action"])):
        actions[clip["action"]].append(clip)
    print("action", "clips", *columns, sep=" | ")
    for action, own in actions.items():
        kind = "clips found" if own[0]["expected"] else "object events"
        print(f"{action}: {kind}", len(own), *(one[action] for one in columns.values()), sep=" | ")
    errors = [
        (abs(min(one.start for one in own) - start), abs(max(one.end for one in own) - end))
        for clip, events, (start, end) in zip(clips, found, spans, strict=True)
        if (own := expected(clip, events))
    ]
    for name, values in zip(("start", "end"), np.transpose(errors), strict=True):
        print(f"{name} error: median {np.median(values):.2f} s, mean {values.mean():.2f} s")
    print(f"{len(errors)} clips timed, in {spans[-1][1]:.0f} s; {crossing} events cross a join")


if __name__ == "__main__":
    main()
