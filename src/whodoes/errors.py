"""The errors that users are meant to read: one line with the file, the problem and the remedy."""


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


def missing_extra(purpose: str, extra: str) -> str:
    """The sentence that tells how to add an optional part."""
    return (
        f'{purpose} needs the {extra} extra: in the whodoes checkout, run pip install ".[{extra}]"'
    )
