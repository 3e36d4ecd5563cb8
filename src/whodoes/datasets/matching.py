"""Which record of one list is about which photo of another."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from unicodedata import normalize

from whodoes.errors import InputError


def resolved(path: Path) -> str:
    """Accents are composed, because macOS stores them apart."""
    return normalize("NFC", str(path.resolve()))


def _resolved_all(paths: Sequence[Path]) -> Iterator[str]:
    """Quicker than one by one: thousands of photos share a few folders."""
    real_folder = cache(lambda folder: resolved(Path(folder)).rstrip(os.sep))
    for path in paths:
        folder, name = os.path.split(path)
        if name == ".." or os.path.islink(path):  # noqa: PTH114
            yield resolved(path)
        else:
            yield real_folder(folder) + os.sep + normalize("NFC", name)


def match_photos(wanted: Sequence[Path], offered: Sequence[Path], source: Path) -> dict[int, int]:
    """From places in `wanted` to places in `offered`: by resolved path, then by unique name."""
    places: dict[str, int] = {}
    for place, real in enumerate(_resolved_all(offered)):
        if places.setdefault(real, place) != place:
            raise InputError(source, f"{offered[place]} has two lines. Keep one.")
    matches, names = {}, defaultdict[str, tuple[list[int], list[int]]](lambda: ([], []))
    for place, real in enumerate(_resolved_all(wanted)):
        if (found := places.get(real)) is not None:
            matches[place] = found
        else:
            names[normalize("NFC", wanted[place].name)][0].append(place)
    for place in set(places.values()) - set(matches.values()):
        names[normalize("NFC", offered[place].name)][1].append(place)
    for name, (ours, theirs) in names.items():
        if len(ours) == len(theirs) == 1:
            matches[ours[0]] = theirs[0]
        elif ours and theirs:
            raise InputError(
                source,
                f"several photos are named {name}, and their paths do not tell which is which. "
                "Make the paths relative to the file that holds them.",
            )
    return matches
