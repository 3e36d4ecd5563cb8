"""Who does what with which object, in photos and video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whodoes.errors import InputError, ModelError, UsageError, WhodoesError

if TYPE_CHECKING:
    from whodoes.detector import DetectedScene, Detector
    from whodoes.event import Event, Position, Update
    from whodoes.media.listing import find_photos
    from whodoes.media.video import Frame, read_frames
    from whodoes.scene import Detection, Failure, Interaction, Scene
    from whodoes.timeline.stream import EventStream
    from whodoes.timeline.videos import events
    from whodoes.track.target import Sighting, Target
    from whodoes.track.tracker import Tracker

__version__ = "0.1.0"

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "DetectedScene": "detector",
    "Detector": "detector",
    "find_photos": "media.listing",
    **dict.fromkeys(("Detection", "Failure", "Interaction", "Scene"), "scene"),
    **dict.fromkeys(("Frame", "read_frames"), "media.video"),
    **dict.fromkeys(("Sighting", "Target"), "track.target"),
    "Tracker": "track.tracker",
    **dict.fromkeys(("Event", "Position", "Update"), "event"),
    "EventStream": "timeline.stream",
    "events": "timeline.videos",
}

__all__ = [
    "DetectedScene",
    "Detection",
    "Detector",
    "Event",
    "EventStream",
    "Failure",
    "Frame",
    "InputError",
    "Interaction",
    "ModelError",
    "Position",
    "Scene",
    "Sighting",
    "Target",
    "Tracker",
    "Update",
    "UsageError",
    "WhodoesError",
    "events",
    "find_photos",
    "read_frames",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whodoes' has no attribute {name!r}")
    return getattr(import_module(f"whodoes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
