"""The app's page, the API's page, and health."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from whodoes import __version__
from whodoes.media.listing import VIDEO_SUFFIXES
from whodoes.media.photo import SUFFIXES
from whodoes.outputs.page import filled
from whodoes.outputs.results import Record
from whodoes.runtime.store import DATA
from whodoes.server.schemas import Health, Queue
from whodoes.server.services import Served
from whodoes.vocabulary import DEFAULT_MIN_SCORE, OBJECTS, PERSON_SPELLINGS

router = APIRouter(tags=["Server"])


@router.get("/api/health")
async def health(served: Served) -> Health:
    """The server listens only once its model is loaded, so an answer means that it is ready."""
    engine = served.engine
    return Health(
        version=__version__,
        model=engine.detector.model.name,
        photos=Queue(length=engine.length, limit=engine.limit),
        videos=Queue(length=len(served.jobs.active), limit=served.limits.video_queue),
    )


@router.get("/", include_in_schema=False)
def app_page(served: Served) -> HTMLResponse:
    detector, limits = served.engine.detector, served.limits
    facts = {
        "model": detector.model.name,
        "asks": detector.model.reads_words,
        "minScore": DEFAULT_MIN_SCORE,
        "objects": [*OBJECTS, *detector.terms.objects.added],
        "people": PERSON_SPELLINGS,
        "photo": {"bytes": limits.photo_bytes, "suffixes": sorted(SUFFIXES)},
        "video": {"bytes": limits.video_bytes, "suffixes": sorted(VIDEO_SUFFIXES)},
        "reviewing": served.review is not None,
    }
    return _page("index.html", facts)


@router.get("/docs", include_in_schema=False)
def api_page() -> HTMLResponse:
    return _page("docs.html", {})


def _page(name: str, data: Record) -> HTMLResponse:
    return HTMLResponse(filled((DATA / "app" / name).read_text("utf-8"), data))
