"""The review of a folder. A photo is named by its path under that folder."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from whodoes.server.pictures import JpegResponse, shown
from whodoes.server.review.session import Overview, Review
from whodoes.server.review.sheets import Versioned
from whodoes.server.services import Served

router = APIRouter(prefix="/api/review", tags=["Review"])


ReviewId = Annotated[
    str | None, Query(description="The overview's id. If the server's is another, it answers 412.")
]


async def _review(served: Served, review: ReviewId = None) -> Review:
    if review is not None and review != (served.review and served.review.id):
        raise HTTPException(
            412,
            "the server was restarted with another folder, labels file, --verb or model. "
            "Reload this page, or start the server as it was to save any waiting edits.",
        )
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
    """A photo's labels and, until it is done, suggestions for the verbs under review."""
    found = await run_in_threadpool(review.read, photo, look=False)
    if found is None:
        with served.engine.place_in_queue():
            found = await served.engine.run(request, lambda: review.read(photo, look=True))
    assert found is not None
    return found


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
