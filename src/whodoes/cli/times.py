"""Times as people type them."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from whodoes.errors import UsageError


def parse_seconds(option: str, text: str) -> float:
    """90, 90.5, 90,5, 90s, 1:30 or 0:01:30."""
    number = text.strip().replace(",", ".").removesuffix("s")
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", number) or (
        re.search(r",\d{3}$", text) and ":" not in text
    ):
        raise UsageError(f"{option} {text}: give seconds, or a time into the video such as 1:30.")
    return sum(float(part) * 60.0**at for at, part in enumerate(number.split(":")[::-1]))


def parse_recorded_at(text: str) -> datetime:
    """An ISO time with its offset, or followed by the name of its time zone."""
    example = "such as 2026-05-01T14:30:00+02:00 or '2026-05-01 14:30 Europe/Berlin'"
    head, _, tail = text.strip().rpartition(" ")
    named = bool(head) and tail[0].isalpha() and tail != "Z"
    try:
        time = datetime.fromisoformat(
            head.strip() if named else re.sub(r"\s+(?=[-+Z])", "", text.strip())
        )
        zone = ZoneInfo(tail) if named and not time.tzinfo else None
    except (ValueError, ZoneInfoNotFoundError, OSError):
        raise UsageError(
            f"--recorded-at {text}: give a date, a time and a zone, {example}."
        ) from None
    if zone:
        time = time.replace(tzinfo=zone)
        if time.utcoffset() != time.replace(fold=1).utcoffset():
            raise UsageError(
                f"--recorded-at {text}: the clocks changed then. Give the offset, as +02:00."
            )
    if time.tzinfo is None or (":" not in text and "T" not in text.upper().replace("UTC", "")):
        raise UsageError(f"--recorded-at {text}: add its time of day and zone, {example}.")
    return time
