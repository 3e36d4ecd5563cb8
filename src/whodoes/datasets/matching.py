"""Which record of one list is about which photo of another."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from whodoes.errors import InputError


def resolved(path: Path) -> str:
    """Accents are composed, because macOS stores them apart."""
    return normalize("NFC", str(path.resolve()))


def match_photos(wanted: Sequence[Path], offered: Sequence[Path], source: Path) -> dict[int, int]:
    """From places in `wanted` to places in `offered`: by resolved path, then by unique name."""
    places: dict[str, int] = {}
    for place, path in enumerate(offered):
        if places.setdefault(resolved(path), place) != place:
            raise InputError(source, f"{path} has two lines. Keep one.")
    matches, names = {}, defaultdict[str, tuple[list[int], list[int]]](lambda: ([], []))
    for place, path in enumerate(wanted):
        if (found := places.get(resolved(path))) is not None:
            matches[place] = found
        else:
            names[normalize("NFC", path.name)][0].append(place)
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
