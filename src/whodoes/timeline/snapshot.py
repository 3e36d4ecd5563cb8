"""A video's state as bytes and back, so that a job can go on in another process.

It is JSON and arrays. Nothing is unpickled: objects of this package get their attributes back,
and none of their code is run.
"""

import hashlib
import json
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from safetensors.numpy import load, save

from whodoes.media.video import Frame

# What a state refers to but does not hold, such as a network, by its class.
Fixtures: TypeAlias = Mapping[type, Callable[[], object]]

_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, deque)}
_INDEX = "index"


@cache
def code_version() -> str:
    """A state fits only the code that made it."""
    digest, package = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def take(state: object, fixtures: Fixtures) -> bytes:
    """Frames are kept as their numbers and times, to be decoded again."""
    parts = _Parts(fixtures)
    parts.refer(state)
    index = json.dumps({"nodes": parts.nodes, "frames": sorted(parts.frames.items())})
    return save(parts.arrays | {_INDEX: np.frombuffer(index.encode(), np.uint8)})


class _Parts:
    """Not closures: their cycle would keep every frame until Python's next full collection."""

    def __init__(self, fixtures: Fixtures) -> None:
        self._fixtures = fixtures
        self.nodes: list[object] = []
        self.arrays: dict[str, np.ndarray] = {}
        self.frames: dict[int, float] = {}
        # Each value is held, so that no later one gets its id.
        self._known: dict[int, tuple[int, object]] = {}

    def refer(self, value: object) -> object:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) not in self._known:
            self.nodes.append(self._node(value))
            self._known[id(value)] = len(self.nodes) - 1, value
        return [self._known[id(value)][0]]

    def _node(self, value: Any) -> object:
        kind = type(value)
        if isinstance(value, np.ndarray | np.generic):
            self.arrays[name := str(len(self.arrays))] = np.array(value, order="C")
            return "array" if isinstance(value, np.ndarray) else "scalar", name
        if kind is Frame:
            self.frames[value.index] = value.time
            return "frame", value.index
        if kind in self._fixtures:
            return "fixture", kind.__name__
        if kind in _COLLECTIONS.values():
            return kind.__name__, [*map(self.refer, value)]
        if kind is dict or (kind is defaultdict and value.default_factory is list):
            return kind.__name__, [[*map(self.refer, item)] for item in value.items()]
        if not kind.__module__.startswith("whodoes."):
            raise TypeError(f"a {kind.__name__} cannot be part of a snapshot")
        parts = {name: self.refer(part) for name, part in _attributes(value).items()}
        return "object", [kind.__module__, kind.__name__, parts]


def _attributes(value: object) -> dict[str, object]:
    names = getattr(value, "_fields", None) or getattr(value, "__slots__", None)
    return vars(value) if names is None else {name: getattr(value, name) for name in names}


class Snapshot:
    """`times` holds the time of each frame that it needs, by number and in order."""

    def __init__(self, taken: bytes) -> None:
        self._arrays = load(taken)
        index = json.loads(self._arrays[_INDEX].tobytes())
        self._nodes, self.times = index["nodes"], dict[int, float](index["frames"])

    def state(self, fixtures: Fixtures, frames: Mapping[int, Frame]) -> Any:
        made: list[object] = []
        by_name = {kind.__name__: make for kind, make in fixtures.items()}

        def value(reference: Any) -> Any:
            return made[reference[0]] if isinstance(reference, list) else reference

        for kind, content in self._nodes:
            match kind:
                case "array":
                    made.append(self._arrays[content].copy())
                case "scalar":
                    made.append(self._arrays[content][()])
                case "frame":
                    made.append(frames[content])
                case "fixture":
                    made.append(by_name[content]())
                case "dict" | "defaultdict":
                    items = {value(key): value(one) for key, one in content}
                    made.append(items if kind == "dict" else defaultdict(list, items))
                case "object":
                    module, name, parts = content
                    made.append(_object(module, name, {at: value(parts[at]) for at in parts}))
                case _:
                    made.append(_COLLECTIONS[kind](map(value, content)))
        return made[-1]


def _object(module: str, name: str, parts: Mapping[str, object]) -> object:
    kind = getattr(sys.modules[module], name)
    if not (isinstance(kind, type) and kind.__module__.startswith("whodoes.")):
        raise TypeError(f"a {name} cannot be part of a snapshot")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, parts.values())
    made: object = object.__new__(kind)
    for attribute, part in parts.items():
        object.__setattr__(made, attribute, part)
    return made
