"""The errors that users are meant to read: one line with the file, the problem and the remedy."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class WhodoesError(Exception):
    """Base of every expected failure."""


class InputError(WhodoesError, ValueError):
    """One input cannot be used. Other inputs are not affected."""

    def __init__(self, source: object, problem: str) -> None:
        super().__init__(source, problem)
        self.source = source
        self.problem = problem

    def __str__(self) -> str:
        return f"{_brief(str(self.source))}: {_brief(self.problem)}"


def _brief(text: str, most: int = 600) -> str:
    """A message may quote a value of any length. Its start and its remedy are kept."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


class UsageError(WhodoesError, ValueError):
    """The request itself is wrong."""


class ModelError(WhodoesError):
    """A model cannot be found, fetched or loaded."""


def first_problem(error: "ValidationError") -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = (
        problem["msg"].removeprefix("Value error, ").replace(" at line 1 column", " at column")
    )
    return f"{place}: {message}" if place else message


def missing_extra(purpose: str, extra: str) -> str:
    """The sentence that tells how to add an optional part to the Python that is running."""
    from importlib.util import find_spec

    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes have no pip.
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install -p {python}"
    packages = " ".join(f'"{one}"' for one in _requirements(extra))
    return f"{purpose} needs the extra whodoes[{extra}]. Add it with: {install} {packages}"


def _requirements(extra: str) -> list[str]:
    """The extra's own packages: on an index, the name whodoes could be a stranger's."""
    from importlib.metadata import distributions

    listed = (
        line.partition(";") for own in distributions(name="whodoes") for line in own.requires or ()
    )
    found = [
        package.strip()
        for package, _, marker in listed
        if re.search(rf"extra == .{re.escape(extra)}['\"]", marker)
    ]
    # A checkout that is run in place may have no metadata, or older metadata.
    return list(dict.fromkeys(found)) or [f"{Path(__file__).parents[2]}[{extra}]"]
