"""From a preset's name, a settings file and flags to one recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from whodoes.errors import UsageError
from whodoes.training.interactions import recipes as interactions
from whodoes.training.settings import Settings, changed, read_toml, settings_of
from whodoes.training.tracker import recipes as tracker

# Of each kind, the first is taken if none is named.
PRESETS: dict[str, Mapping[str, Settings]] = {
    "interactions": interactions.RECIPES,
    "tracker": tracker.RECIPES,
}


def choose_recipe(
    kind: str, preset: str | None, config: Path | None, flags: Mapping[str, Any]
) -> tuple[str, Any]:
    """The preset's name, and its recipe. The flag `epochs` stands for that of every stage."""
    presets, table, flags = PRESETS[kind], read_toml(config) if config else {}, dict(flags)
    named = table.pop("preset", next(iter(presets)))
    if (preset := preset or str(named)) not in presets:
        raise UsageError(f"unknown preset {preset!r}: use {', '.join(presets)}.")
    stages = [key for key in settings_of(presets[preset]) if key.endswith(".epochs")]
    if stages and "epochs" in flags:
        flags = dict.fromkeys(stages, flags.pop("epochs")) | flags
    layers = [(config, table), (f"--preset {preset}", flags)]
    return preset, changed(presets[preset], layers)
