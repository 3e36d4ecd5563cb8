"""For asked phrases: which people share one pass of SigLIP, and what it is shown."""

from collections.abc import Iterator

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Indices
from whodoes.detect.proposals import Proposals

# Around a person, in their longer side: what they use, and where they are.
CONTEXT = 0.3
# A view of their own goes to this many people, if they are this sure and this large by the first.
OWN_VIEWS, SURE_SCORE, LEAST_AREA = 3, 0.9, 0.15
# Someone is in another's view if this much of them is, and they touch or are near its middle.
INSIDE, CENTRAL = 0.75, 0.2


def groups(people: Proposals, window: Floats) -> Iterator[tuple[Floats, Indices]]:
    """Each view, and the places in `people` of those who are judged in it."""
    boxes, areas = people.boxes, geometry.areas(people.boxes).clip(1)
    order = np.argsort(-areas * people.scores**8, kind="stable")
    worthy = (people.scores >= SURE_SCORE) & (areas >= LEAST_AREA * areas[order[0]])
    leaders: list[int] = []
    views: list[Floats] = []
    for at in [order[0], *order[worthy[order]]]:
        if len(views) < OWN_VIEWS and not any(
            _shown(boxes[[at]], view)[0] >= INSIDE and _near(boxes[at], boxes[leader], view)
            for leader, view in zip(leaders, views, strict=True)
        ):
            leaders.append(at)
            views.append(_around(boxes[[at]], window))
    shown = np.array([_shown(boxes, view) for view in views])
    # Whoever is sure and in no view shares one more.
    if (outside := (shown.max(0) < 0.5) & (people.scores >= SURE_SCORE)).any():
        views.append(_around(boxes[outside], window))
        shown = np.vstack([shown, _shown(boxes, views[-1]) * 0.9])
    apart = [
        np.abs(geometry.centres(geometry.to_shares(boxes, view)) - 0.5).max(1) for view in views
    ]
    chosen = (shown - 0.3 * np.array(apart)).argmax(0)
    chosen[leaders] = np.arange(len(leaders))
    for number, view in enumerate(views):
        if len(members := np.flatnonzero((chosen == number) & (shown[number] > 0.2))):
            yield view, members


def _shown(boxes: Floats, view: Floats) -> Floats:
    return np.asarray(geometry.intersections(boxes, view) / geometry.areas(boxes).clip(1e-6))


def _near(box: Floats, leader: Floats, view: Floats) -> bool:
    apart = np.abs(geometry.centres(box) - geometry.centres(leader))
    touching = geometry.intersections(box, leader) > 0.05 * geometry.areas(box)
    return bool(touching or (apart <= CENTRAL * geometry.sizes(view).max()).all())


def _around(boxes: Floats, window: Floats) -> Floats:
    hull = np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
    size = geometry.sizes(hull) + 2 * CONTEXT * max(geometry.sizes(boxes).max(), 16)
    size = np.minimum(np.maximum(size, 0.8 * size.max()), geometry.sizes(window))
    view = geometry.around(geometry.centres(hull), size)
    return np.asarray(view.clip(np.tile(window[:2], 2), np.tile(window[2:], 2)))
