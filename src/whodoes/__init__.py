"""Who does what with which object, in photos and video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whodoes.errors import InputError, ModelError, UsageError, WhodoesError

if TYPE_CHECKING:
    from whodoes.detect.detector import DetectedScene, Detector
    from whodoes.media.listing import find_photos
    from whodoes.scene import Detection, Failure, Interaction, Scene

__version__ = "0.1.0"

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "DetectedScene": "detect.detector",
    "Detector": "detect.detector",
    "find_photos": "media.listing",
    **dict.fromkeys(("Detection", "Failure", "Interaction", "Scene"), "scene"),
}

__all__ = [
    "DetectedScene",
    "Detection",
    "Detector",
    "Failure",
    "InputError",
    "Interaction",
    "ModelError",
    "Scene",
    "UsageError",
    "WhodoesError",
    "find_photos",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whodoes' has no attribute {name!r}")
    return getattr(import_module(f"whodoes.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
