"""The rows of a Parquet file."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from whodoes.errors import InputError, UsageError, missing_extra


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def require_pyarrow() -> None:
    if not find_spec("pyarrow"):
        raise UsageError(missing_extra("Parquet", "parquet"))


def parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    """An empty cell is left out."""
    require_pyarrow()
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(2000):
                for row in batch.to_pylist():
                    yield {name: value for name, value in row.items() if value is not None}
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or "not Parquet, or cut short"
        raise InputError(path, f"{problem[0].lower()}{problem[1:]}. Check the file.") from None
