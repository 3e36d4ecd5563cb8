"""A preset, changed by a TOML file and by flags."""

import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from whodoes.datasets.lines import text_file
from whodoes.errors import InputError, UsageError, first_problem


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Recipe = TypeVar("Recipe", bound=BaseModel)

# These follow from the backbone, the word vectors and the labels.
DERIVED = {"network": {"channels", "text_width", "embedding_width", "verb_count"}}


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def read_toml(path: Path) -> dict[str, Any]:
    with text_file(path) as file:
        try:
            return dict(flattened(tomllib.loads(file.read())))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                path, f"not TOML: {error}. Write key = value, with text in quotes."
            ) from None


def parse_flags(flags: Sequence[str]) -> dict[str, Any]:
    """From KEY=VALUE. A list is written as in TOML; the recipe converts any other value."""
    changes: dict[str, Any] = {}
    for flag in flags:
        key, equals, value = (part.strip() for part in flag.partition("="))
        try:
            changes[key] = json.loads(value) if value.startswith(("[", '"')) else value
        except ValueError:
            equals = ""
        if not equals:
            raise UsageError(f"--set {flag}: write KEY=VALUE, such as seed=1.")
    return changes


def settings_of(recipe: BaseModel) -> dict[str, Any]:
    return dict(flattened(recipe.model_dump(mode="json", exclude=DERIVED)))


def changed(recipe: Recipe, layers: Sequence[tuple[object, Mapping[str, Any]]]) -> Recipe:
    """Each layer is where its changes come from, and the changes. A later one overrules."""
    values, sources = settings_of(recipe), []
    for source, changes in layers:
        for key in sorted(changes.keys() - values.keys()):
            endings = [known for known in values if known.endswith(f".{key}")]
            near = " or ".join(endings or get_close_matches(key, values, 1))
            remedy = f"Did you mean {near}?" if near else "--show-settings lists this preset's."
            raise InputError(source, f"unknown setting {key}. {remedy}")
        values |= changes
        sources += [str(source)] * bool(changes)
    nested: dict[str, Any] = {}
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[name] = value
    try:
        return recipe.model_validate(nested)
    except ValidationError as error:
        problem = f"{first_problem(error)}. See docs/training.md."
        raise InputError(" with ".join(sources), problem) from None


def as_toml(recipe: BaseModel) -> Iterator[str]:
    for key, value in settings_of(recipe).items():
        yield f"# {key} is not set" if value is None else f"{key} = {json.dumps(value)}"
