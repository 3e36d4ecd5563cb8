"""JSON Lines files, checked line by line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from whodoes.errors import InputError

Record = TypeVar("Record", bound=BaseModel)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = (
        problem["msg"].removeprefix("Value error, ").replace(" at line 1 column", " at column")
    )
    return f"{place}: {message}" if place else message


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(path, "not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(path, f"{str(error.strerror).lower()}. Check the path.") from None


def read_lines(path: Path, schema: type[Record]) -> Iterator[Record]:
    with text_file(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    yield schema.model_validate_json(line.strip())
                except ValidationError as error:
                    raise InputError(
                        f"{path}, line {number}",
                        f"{first_problem(error)}. Give one JSON record a line, "
                        "as in docs/formats.md.",
                    ) from None


def beside(file: Path, name: str) -> Path:
    """A path that is written in a file, perhaps on Windows, as seen from here."""
    return file.parent / name.replace("\\", "/")
