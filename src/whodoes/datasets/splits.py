"""Choosing a part of a data set."""

from collections.abc import Collection, Sequence
from pathlib import Path

from whodoes.errors import InputError, UsageError


def choose_split(
    path: Path, split: str | None, present: Collection[str], preferred: Sequence[str]
) -> str:
    """The one that is asked for, or else the first of `preferred` that is there."""
    for name in preferred if split is None else [split]:
        if name in present:
            return name
    problem = f"it has no {split or preferred[0]} split"
    raise InputError(path, f"{problem}. Give --split {' or '.join(present)}.")


def refuse_split(path: Path, split: str | None) -> None:
    if split is not None:
        raise UsageError(f"{path}: it has no splits. Leave out --split.")
