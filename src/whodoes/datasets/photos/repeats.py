"""HICO-DET boxes a person or an object anew for each verb. Here those boxes become one."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from whodoes import boxes as geometry
from whodoes.scene import Detection, Interaction, Scene

SAME_THING_IOU = 0.6


def merge_repeats(scene: Scene) -> Scene:
    """Two boxes that were drawn for one class are two things, however much they overlap."""
    drawn_for = defaultdict[int, set[tuple[str, str]]](set)
    for link in scene.interactions:
        if link.object:
            for found in (link.person, link.object):
                drawn_for[found.index].add((link.verb, link.object.label))
    corners = np.reshape([found.box for found in scene.boxes], (-1, 4))
    overlaps = geometry.iou_table(corners, corners)
    # From the index of each box that is kept to its new self, and from every index likewise.
    kept, merged = dict[int, Detection](), dict[int, Detection]()
    for found in scene.boxes:
        at = found.index
        alike = (
            (overlaps[at, other], other)
            for other, one in kept.items()
            if one.label == found.label and not drawn_for[at] & drawn_for[other]
        )
        overlap, twin = max(alike, default=(0, at))
        if overlap < SAME_THING_IOU:
            twin, kept[at] = at, replace(found, index=len(kept))
        merged[at] = kept[twin]
        drawn_for[twin] |= drawn_for[at]
    links = (
        Interaction(merged[one.person.index], one.verb, one.object and merged[one.object.index])
        for one in scene.interactions
    )
    return replace(scene, boxes=tuple(kept.values()), interactions=tuple(dict.fromkeys(links)))
