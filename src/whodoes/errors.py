"""The errors that users are meant to read: one line with the file, the problem and the remedy."""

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
        return f"{self.source}: {self.problem}"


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
    """The sentence that tells how to add an optional part."""
    return (
        f'{purpose} needs the {extra} extra: in the whodoes checkout, run pip install ".[{extra}]"'
    )
