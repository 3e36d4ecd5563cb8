"""`--blur` for video: every frame is searched, and the tracks fill in what the search missed."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from whodoes.boxes import Floats
from whodoes.datasets.positions import PositionStore
from whodoes.event import Event, Position
from whodoes.media.video import Frame
from whodoes.privacy.masks import Blur, PeopleFinder, bystanders, is_subject, masked
from whodoes.privacy.stillness import Part, Stillness
from whodoes.runtime.network import MAX_WORKERS, Hardware
from whodoes.runtime.parallel import ordered_map

# A mask stays for this many more frames, in case the detector blinks.
LINGER = 2


class _Job(NamedTuple):
    frame: Frame
    picture: Image.Image
    mark: str
    known: list[Position]
    parts: list[Part]


class Veil:
    """A subject is a person whose event has an object, or any event if `every_event` counts."""

    def __init__(self, blur: Blur, hardware: Hardware, every_event: bool) -> None:
        self.blur, self._every_event = blur, every_event
        self._workers = min(hardware.cores, MAX_WORKERS)
        self._finder = PeopleFinder(hardware, self._workers)
        # A frame may be in several clips, the drawing and the report, and is searched once.
        self._found = PositionStore()
        self._recent: deque[Floats] = deque(maxlen=LINGER + 1)

    def search(
        self, video: int | None, frames: Iterable[Frame]
    ) -> Iterator[tuple[Frame, Image.Image, Floats]]:
        """Each frame with its picture and the boxes that may be people. None is a live video."""
        stillness = Stillness(LINGER + 1)

        def jobs() -> Iterator[_Job]:
            for frame in frames:
                pixels = np.ascontiguousarray(frame.convert())
                # The time finds a frame's boxes, and the checksum proves that they are its own.
                mark = str(zlib.crc32(pixels.data))
                known = [] if video is None else self._found.at(video, frame.time)
                own = [one for one in known if one.label == mark]
                picture = Image.fromarray(pixels)
                yield _Job(frame, picture, mark, own, [] if own else stillness.parts(picture))

        def work(job: _Job) -> _Job:
            for part in job.parts:
                if part.due:
                    part.searches[-1].set_result(self._finder.through(job.picture, part.lens))
            return job

        for frame, picture, mark, known, parts in ordered_map(work, jobs(), self._workers):
            boxes = np.reshape([one.box for one in known if one.visible], (-1, 4))
            boxes = np.concatenate([boxes, *(part.boxes() for part in parts)])
            if not known and video is not None:
                # The empty first box records that the frame was searched.
                rows = [((0, 0, 0, 0), False), *((tuple(box), True) for box in boxes.tolist())]
                found = (Position(0, frame.time, 0, mark, box, 0, real) for box, real in rows)
                self._found.add(video, found)
            yield frame, picture, boxes

    def forget(self) -> None:
        """Before frames that do not follow the last one."""
        self._recent.clear()

    def cover(
        self,
        picture: Image.Image,
        found: Floats,
        positions: Sequence[Position],
        events: Iterable[Event],
    ) -> Image.Image:
        subjects = {
            one.person
            for one in events
            if self.blur == "bystanders"
            and is_subject(one.verb, bool(one.object_label), self._every_event)
        }
        people = [one for one in positions if one.is_person]
        shown = [one.box for one in people if one.target in subjects and one.visible]
        others = np.reshape([one.box for one in people if one.target not in subjects], (-1, 4))
        self._recent.append(np.concatenate([bystanders(found, shown), others]))
        return masked(picture, np.concatenate(self._recent))

    def close(self) -> None:
        self._found.close()
