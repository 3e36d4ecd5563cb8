"""The review of a folder. A photo is named by its path under that folder."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from whodoes.server.pictures import JpegResponse, shown
from whodoes.server.review.session import Overview, Review
from whodoes.server.review.sheets import Sheet, Versioned
from whodoes.server.services import Served

router = APIRouter(prefix="/api/review", tags=["Review"])


async def _review(served: Served) -> Review:
    if served.review is None:
        raise HTTPException(404, "no folder is under review. Start with: whodoes serve FOLDER")
    return served.review


Reviewed = Annotated[Review, Depends(_review)]


@router.get("")
def list_photos(review: Reviewed) -> Overview:
    """The folder's photos, and how far each has come."""
    return review.overview()


@router.get("/sheet")
async def read_sheet(request: Request, photo: str, review: Reviewed, served: Served) -> Versioned:
    """A photo's labels, or the model's suggestions if it has none."""
    version, sheet = await run_in_threadpool(review.saved, photo)
    if sheet is None:
        sheet = await run_in_threadpool(review.suggested, photo, look=False)
    if sheet is None:
        with served.engine.place_in_queue():
            sheet = await served.engine.run(request, lambda: review.suggested(photo, look=True))
    assert isinstance(sheet, Sheet)
    return Versioned(version=version, sheet=sheet)


@router.put("/sheet")
def save_sheet(photo: str, edit: Versioned, review: Reviewed) -> dict[str, str]:
    """Gives the new version once the edit is on disk, or 409 if `version` is out of date."""
    return {"version": review.save(photo, edit)}


@router.get("/picture", response_class=JpegResponse)
async def review_picture(photo: str, review: Reviewed, served: Served) -> Response:
    """The photo, upright."""
    return await served.engine.decode(lambda: shown(review.folder.path(photo), photo))


@router.post("/doubts", response_model=list[float | None])
def rank_photos(review: Reviewed) -> Response:
    """How unsure the model is of each listed photo, or null so far. Asking keeps it ranking."""
    return JSONResponse(review.doubts())
