"""Records as a file to download, written by the command line's own writers."""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from whodoes.outputs.results import PATH_KEYS, Layout, Record, open_results
from whodoes.server.schemas import Format
from whodoes.server.workspace import Workspace

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


class _Temporary(FileResponse):
    """Its folder goes once it is sent, or the client has left."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)


def saved_records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def download(
    workspace: Workspace, records: Iterable[Record], layout: Layout, stem: str, format: Format
) -> FileResponse:
    """Each record names its file as if that lay beside the download."""
    path = workspace.new_folder() / f"records.{format}"
    try:
        with open_results(path, layout) as write:
            for record in records:
                names = {key: path.parent / record[key] for key in PATH_KEYS if key in record}
                write(record | names)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    return _Temporary(path, media_type=MEDIA_TYPES[format], filename=f"{stem}.{format}")
