"""One frame hardly tells walking from standing. Before a still camera, a track does."""

from collections.abc import Mapping

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.scene import Interaction
from whodoes.timeline.change import changed_cells
from whodoes.timeline.episodes import Deed
from whodoes.timeline.trails import Trail

# In a person's own heights a second: about 0.6 and 3 m/s.
WALKING, RUNNING = 0.35, 1.8
# A box at least this many times as tall as wide holds a whole upright body.
UPRIGHT = 1.6
# The most of the picture that changes from one moment to the next before a still camera.
STILL_CAMERA = 0.15
GLIDING_VERBS = {"ride", "ski", "snowboard", "surf", "skateboard"}


def with_gaits(
    links: Mapping[Deed, Interaction], before: Floats, now: Floats
) -> dict[Deed, Interaction]:
    """Whoever is on their feet and on the move walks or runs. The last two are thumbnails."""
    if changed_cells(before, now).mean() > STILL_CAMERA:
        return dict(links)
    gliding = {person for person, verb, _ in links if verb in GLIDING_VERBS}
    told: dict[Deed, Interaction] = {}
    for deed, link in sorted(links.items(), key=lambda item: item[1].score or 0):
        person, verb, _ = deed
        if verb == "stand" and person not in gliding:
            deed = person, _gait(person), None
        told[deed] = link
    return told


def _gait(person: Trail) -> str:
    width, height = geometry.sizes(person.points[-1].box)
    if (velocity := person.follower.velocity) is None or height <= UPRIGHT * width:
        return "stand"
    speed = np.hypot(*velocity) / height
    return "run" if speed >= RUNNING else "walk" if speed >= WALKING else "stand"
