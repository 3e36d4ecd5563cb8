"""JSON Lines files, checked line by line."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from whodoes.errors import InputError, first_problem

Record = TypeVar("Record", bound=BaseModel)

MAX_FILE_BYTES = 10**9
MAX_LINE = 100 * 10**6


def text_file(path: Path) -> AbstractContextManager[IO[str]]:
    return opened(path, "r", encoding="utf-8-sig", newline="")


@contextmanager
def opened(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    try:
        with path.open(mode, **options) as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(path, "not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(path, f"{str(error.strerror).lower()}. Check the path.") from None


def check_size(path: Path) -> None:
    """For a file that is held in memory whole."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise too_large(path)


def too_large(source: object) -> InputError:
    return InputError(source, f"over the limit of {MAX_FILE_BYTES // 10**9} GB. Split it.")


def bounded_lines(path: Path, file: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise InputError(
                f"{path}, line {number}",
                f"over the limit of {MAX_LINE // 10**6} MB. Give one record a line.",
            )
        yield line


def placed_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its file and number."""
    with text_file(path) as file:
        for number, line in enumerate(bounded_lines(path, file), 1):
            if line := line.strip():
                yield f"{path}, line {number}", line


def placed_records(path: Path, schema: type[Record]) -> Iterator[tuple[str, Record]]:
    for place, line in placed_lines(path):
        try:
            yield place, schema.model_validate_json(line)
        except ValidationError as error:
            raise InputError(
                place,
                f"{first_problem(error)}. Give one JSON record a line, as in docs/formats.md.",
            ) from None


def read_lines(path: Path, schema: type[Record]) -> Iterator[Record]:
    return (record for _, record in placed_records(path, schema))


def beside(file: Path, name: str) -> Path:
    """A path that is written in a file, perhaps on Windows, as seen from here."""
    return file.parent / name.replace("\\", "/")
