"""What the API takes and gives, as its OpenAPI description tells it."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, FiniteFloat

from whodoes.phrases.lexis import Vocabulary
from whodoes.vocabulary import DEFAULT_LOOK_RATE, DEFAULT_MIN_SCORE

MAX_TARGETS = MAX_ZONES = 100
# In seconds: over a year, and within what a video's timestamps can hold.
LATEST_START = 10**8
Format: TypeAlias = Literal["jsonl", "csv"]
JobKind: TypeAlias = Literal["events", "track", "playback"]
JobState: TypeAlias = Literal["queued", "running", "done", "failed", "cancelled"]
FileName = Annotated[str, Field(max_length=1000, description="The file's name, for the records.")]
_NUMBER = r" *-?\d{1,7}(\.\d+)? *"


def file_body(kind: str) -> dict[str, Any]:
    """For `openapi_extra`."""
    content = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return {"requestBody": {"required": True, "description": f"The {kind}.", "content": content}}


class Naming(BaseModel):
    name: FileName = "upload"


class Question(BaseModel):
    ask: list[str] = Field(
        default=[], description="Find people who do this, and nothing else. Repeat it for more."
    )
    min_score: float = Field(
        default=DEFAULT_MIN_SCORE, ge=0, le=1, description="Leave out what scores under this."
    )
    vocabulary: Vocabulary = Field(default="default", description="As in whodoes detect.")


class PhotoRequest(Question, Naming):
    pass


class ExportRequest(Question):
    photo: list[str] = Field(description="An uploaded photo's id. Repeat it for more.")
    format: Format = "jsonl"


class PairRequest(Question):
    interaction: int = Field(ge=0, description="Its place in the record's interactions.")


class EventsRequest(Question):
    zone: list[str] = Field(
        default=[],
        max_length=MAX_ZONES,
        description="NAME=X,Y X,Y X,Y ...: keep what happens in this polygon.",
    )
    start: FiniteFloat = Field(
        default=0.0, ge=0, le=LATEST_START, description="Start here, in seconds."
    )
    end: FiniteFloat | None = Field(default=None, description="End here, in seconds.")
    look_rate: float = Field(
        default=DEFAULT_LOOK_RATE, gt=0, description="Looks a second in a busy scene, on average."
    )


class VideoRequest(EventsRequest, Naming):
    pass


class TrackRequest(BaseModel):
    box: list[Annotated[str, Field(pattern=f"^({_NUMBER},){{3}}{_NUMBER}$")]] = Field(
        max_length=MAX_TARGETS, description="X1,Y1,X2,Y2: a target. Repeat it for more."
    )
    start: FiniteFloat = Field(
        default=0.0,
        ge=0,
        le=LATEST_START,
        description="The time of the frame that the boxes are in.",
    )


class Problem(BaseModel):
    error: str = Field(description="The file, the problem and the remedy, on one line.")


class Found(BaseModel):
    label: str
    box: list[float] = Field(description="x1, y1, x2, y2, in pixels of the upright picture.")
    score: float


class Link(BaseModel):
    person: int = Field(description="A place in boxes.")
    verb: str
    object: int | None = Field(description="A place in boxes.")
    score: float


class PhotoRecord(BaseModel):
    """A line of whodoes detect."""

    image: str
    width: int
    height: int
    boxes: list[Found]
    interactions: list[Link]


class Photo(BaseModel):
    id: str
    name: str


class Video(Photo):
    width: int
    height: int
    duration: float = Field(description="In seconds, or 0 if the file does not say.")
    playable: bool = Field(description="Whether its playback is ready.")
    offset: float = Field(description="Add this to the playback's time for the records' time.")


class JobStatus(BaseModel):
    id: str
    kind: JobKind
    video: str
    state: JobState
    ahead: int = Field(description="How many jobs run before it.")
    seconds_done: float
    seconds: float = Field(description="Of video to get through, or 0 if that is not known.")
    records: int = Field(description="Events or sightings so far.")
    error: str | None


class Queue(BaseModel):
    length: int
    limit: int


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str
    model: str
    photos: Queue
    videos: Queue
