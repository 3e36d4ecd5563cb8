"""Photos: one in one request, or uploaded once and asked many times."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from starlette.concurrency import run_in_threadpool

from whodoes.drawing.scenes import draw_scene
from whodoes.errors import InputError, UsageError
from whodoes.media.photo import read_photo
from whodoes.outputs.results import Record
from whodoes.outputs.scenes import SCENES
from whodoes.scene import Scene
from whodoes.server import schemas
from whodoes.server.downloads import download
from whodoes.server.pictures import SCREEN_SIDE, THUMBNAIL_SIDE, JpegResponse, shown
from whodoes.server.services import Served, Services
from whodoes.server.uploads import Upload

router = APIRouter(prefix="/api", tags=["Photos"])
Done = TypeVar("Done")
Question = Annotated[schemas.Question, Query()]
PHOTO = schemas.file_body("photo")


@router.post("/detect", response_model=schemas.PhotoRecord, openapi_extra=PHOTO)
async def detect(
    request: Request, asked: Annotated[schemas.PhotoRequest, Query()], served: Served
) -> Response:
    """Find who does what in one photo. The file is removed at once."""
    engine, most = served.engine, served.limits.photo_bytes
    with engine.place_in_queue():
        async with served.uploads.receive(request, asked.name, most, keep=False) as upload:
            scene = await engine.run(request, lambda: engine.scene(upload.path, upload.name, asked))
    return JSONResponse(scene.to_record())


@router.post("/photos", status_code=201, openapi_extra=PHOTO)
async def upload_photo(
    request: Request, naming: Annotated[schemas.Naming, Query()], served: Served
) -> schemas.Photo:
    """Keep a photo, to ask it several questions."""
    most = served.limits.photo_bytes
    with served.engine.place_in_queue():
        async with served.uploads.receive(request, naming.name, most, keep=True) as upload:
            return schemas.Photo(id=upload.id, name=upload.name)


@router.get("/photos/results", response_class=FileResponse)
async def download_photo_results(
    request: Request, asked: Annotated[schemas.ExportRequest, Query()], served: Served
) -> Response:
    """The file that whodoes detect --out writes for these photos."""

    def record(upload: Upload) -> Record:
        try:
            return served.engine.scene(upload.path, upload.name, asked).to_record()
        except InputError as error:
            return {"image": upload.name, "error": error.problem}

    records = [await _queued(request, served, id, record) for id in dict.fromkeys(asked.photo)]
    return await run_in_threadpool(
        download, served.workspace, records, SCENES, "results", asked.format
    )


@router.get("/photos/{id}", response_model=schemas.PhotoRecord)
async def ask_photo(request: Request, id: str, asked: Question, served: Served) -> Response:
    """Its record. Another minimum score, or a further phrase, runs no network on it again."""
    return await _answer(
        request, served, id, asked, lambda _, scene: JSONResponse(scene.to_record())
    )


@router.get("/photos/{id}/picture", response_class=JpegResponse)
async def photo_picture(id: str, served: Served, small: bool = False) -> Response:
    """The photo, upright."""
    side = THUMBNAIL_SIDE if small else SCREEN_SIDE
    with served.uploads.using(served.uploads[id]) as upload:
        return await served.engine.decode(partial(shown, upload.path, upload.name, side))


@router.get("/photos/{id}/drawing", response_class=JpegResponse)
async def photo_drawing(request: Request, id: str, asked: Question, served: Served) -> Response:
    """The picture that whodoes detect --draw writes."""

    def draw(upload: Upload, scene: Scene) -> Response:
        return JpegResponse(draw_scene(scene, read_photo(upload.path).picture))

    return await _answer(request, served, id, asked, draw)


@router.get("/photos/{id}/explanation", response_class=JpegResponse)
async def explain_interaction(
    request: Request, id: str, asked: Annotated[schemas.PairRequest, Query()], served: Served
) -> Response:
    """Where the model looked for an interaction's pair, and what spoke for its verb."""
    if asked.ask or asked.vocabulary != "default":
        raise UsageError("only the model's own verbs have maps. Leave out ask and vocabulary.")

    def draw(upload: Upload, scene: Scene) -> Response:
        if asked.interaction >= (count := len(scene.interactions)):
            raise UsageError(f"{upload.name}: it has {count} interactions, counted from 0.")
        link = scene.interactions[asked.interaction]
        maps = served.engine.explained(upload.path).explain(link)
        return JpegResponse(maps.draw(*{link.verb} & set(maps.activations)))

    return await _answer(request, served, id, asked, draw)


@router.delete("/photos/{id}", status_code=204)
async def delete_photo(id: str, served: Served) -> None:
    """Remove it now. It otherwise goes an hour after its last use."""
    served.uploads.remove(served.uploads[id])


async def _queued(
    request: Request, served: Services, id: str, work: Callable[[Upload], Done]
) -> Done:
    with served.engine.place_in_queue(), served.uploads.using(served.uploads[id]) as upload:
        return await served.engine.run(request, partial(work, upload))


async def _answer(
    request: Request,
    served: Services,
    id: str,
    asked: schemas.Question,
    present: Callable[[Upload, Scene], Response],
) -> Response:
    def work(upload: Upload) -> Response:
        return present(upload, served.engine.scene(upload.path, upload.name, asked))

    return await _queued(request, served, id, work)
