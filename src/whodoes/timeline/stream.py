"""`whodoes.EventStream`."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from whodoes.detect.given import GivenBoxes
from whodoes.detector import Detector
from whodoes.errors import InputError, UsageError
from whodoes.event import Update
from whodoes.media.photo import PhotoSource, read_pixels
from whodoes.media.video import DEFAULT_FPS, Frame
from whodoes.runtime.lazy import Lazy
from whodoes.scene import Scene
from whodoes.timeline.doubts import Doubts
from whodoes.timeline.follow import Carrier
from whodoes.timeline.gaze import Gaze
from whodoes.timeline.looks import Looker
from whodoes.timeline.pace import Pace, Segment
from whodoes.timeline.shots import Moment, Shots
from whodoes.timeline.snapshot import Fixtures, Snapshot, take
from whodoes.timeline.story import Story
from whodoes.track.model import Habits
from whodoes.track.tracker import Tracker
from whodoes.vocabulary import DEFAULT_LOOK_RATE
from whodoes.zones import Polygons, make_zones

# Seconds between the frames that are examined for motion and cuts: a little under a tenth.
SAMPLE_INTERVAL = 0.095
# The frames that wait for their looks: at most this many for each core, and pixels in all.
BACKLOG_FRAMES, BACKLOG_PIXELS = 40, 300_000_000
_STATE = "_doubts", "_shots", "_pace", "_story", "_last", "_size", "_ids_given", "_gaze"


class _Step(NamedTuple):
    segment: Segment
    look: Future[Scene] | None

    @property
    def done(self) -> bool:
        return self.look is None or self.look.done()

    @property
    def scene(self) -> Scene | None:
        return self.look.result() if self.look else None


class EventStream:
    """Turns frames into events, inside your own loop.

    `look_rate` is how many frames a second GTNet looks at in a busy scene, on average, and
    `math.inf` means every frame. `zones` maps names to polygons: they are looked at in full
    detail, and only what happens in them is reported. With `background`, looks run on other threads
    while frames keep coming: the same events take less time, but each comes a few looks later.
    `settings` are those of `Detector`, such as `ask`, `min_score`, `cache` and `threads`. A
    `Detector` in the model's place brings its own, and its loaded networks.
    """

    def __init__(
        self,
        model: str | Path | Detector = "default",
        *,
        look_rate: float = DEFAULT_LOOK_RATE,
        zones: Polygons | None = None,
        tracker: str | Path = "default",
        background: bool = False,
        **settings: Any,
    ) -> None:
        if not look_rate > 0:
            raise UsageError(f"the look rate must be above 0, not {look_rate}.")
        if isinstance(model, Detector) and settings:
            raise UsageError(f"a Detector has its own settings. Leave out {', '.join(settings)}.")
        self._detector = model if isinstance(model, Detector) else Detector(model, **settings)
        hart = Lazy(lambda: Tracker(tracker, threads=1))
        if tracker != "default":
            hart()
        self._carrier = Carrier(hart, self._detector.workers)
        self._rate, self.zones = look_rate, make_zones(zones)
        self.verbs, self.model_name = self._detector.verbs, self._detector.model.name
        self.objects = self._detector.terms.objects.names
        self.asking, self.detector = self._detector.asking, self._detector
        self.cores = self._detector.workers
        self._looker = Looker(self._detector, background and self.cores > 1)
        self._ahead, self._refined = deque[_Step](), deque[_Step]()
        self._fixtures: Fixtures = {
            Looker: lambda: self._looker,
            Carrier: lambda: self._carrier,
            Tracker: hart,
            Habits: lambda: hart()._habits,
        }
        self.reset()

    @property
    def looks(self) -> int:
        """How many frames GTNet has looked at, in all videos."""
        return self._looker.count

    def reset(self) -> None:
        """Drop the video so far, with its open events, and be ready for another."""
        for steps in (self._ahead, self._refined):
            while steps:
                if look := steps.pop().look:
                    look.cancel()
        self._doubts = Doubts(self._rate, self._detector.min_score, self.asking)
        self._shots = Shots(min(SAMPLE_INTERVAL, 0.5 / self._rate))
        self._pace = Pace(self._rate)
        self._story: Story | None = None
        self._last: Frame | None = None
        self._size = 0, 0
        self._ids_given = False

    def update(
        self,
        frame: PhotoSource | Frame,
        time: float | None = None,
        boxes: GivenBoxes | None = None,
        ids: Iterable[int | None] | None = None,
    ) -> Update:
        """`frame` is an RGB array, a PIL image or a path at `time` seconds, or a `Frame`.

        `boxes` are your own detector's, as for `Detector`, and `ids` your tracker's, one a box.
        Give them from the first frame on; None later means that your detector skipped the frame.
        """
        frame = self._checked(frame, time)
        width, height = self._size if self._story else frame.pixels.shape[1::-1]
        given = None if boxes is None else self._detector.given(boxes, width, height, ids)
        if ids is not None and given is None:
            raise UsageError("ids need boxes: give one id for each box.")
        if self._story is None:
            for zone in self.zones:
                zone.check_within(width, height)
            self._gaze = Gaze(width, height, self.zones)
            self._size, self._ids_given = (width, height), ids is not None
            self._pace.boxes_given = given is not None
            looker, carrier = self._looker, self._carrier
            self._story = Story(
                self._detector, looker, carrier, self._gaze, self._rate, self._ids_given
            )
        elif given and not (self._pace.boxes_given and (self._ids_given or ids is None)):
            raise UsageError("give boxes and ids from the first frame on, as [] if it has none.")
        self._last = frame
        for moment in self._shots.add(Moment(frame, self._gaze, given)):
            self._queue(self._pace.add(moment))
        self._work(self._story, drain=False)
        return self._story.news()

    def close(self) -> Update:
        """End the video, and every open event with it. The stream can then take another."""
        if (story := self._story) is None:
            return Update((), (), (), 0)
        for moment in self._shots.flush():
            self._queue(self._pace.add(moment))
        self._queue(self._pace.flush())
        self._work(story, drain=True)
        story.end_shot()
        self.reset()
        return story.news(final=True)

    def snapshot(self) -> bytes:
        """The video so far, for `restore` in a stream with the same settings."""
        waiting = [[step.segment for step in steps] for steps in (self._ahead, self._refined)]
        return take(([getattr(self, name) for name in _STATE], waiting), self._fixtures)

    def restore(self, snapshot: Snapshot, frames: Mapping[int, Frame]) -> None:
        """`frames` are those that the snapshot names. Looks that were waiting start again."""
        self.reset()
        state, (ahead, refined) = snapshot.state(self._fixtures, frames)
        vars(self).update(zip(_STATE, state, strict=True))
        self._refined += map(self._started, refined)
        self._queue(ahead)

    def _checked(self, frame: PhotoSource | Frame, time: float | None) -> Frame:
        last = self._last
        if isinstance(frame, Frame):
            time = frame.time if time is None else time
        if time is None or not math.isfinite(time):
            raise UsageError("give each frame's time in seconds: stream.update(frame, time).")
        if last and time <= last.time:
            raise UsageError(
                f"a frame at {time:g} s follows one at {last.time:g} s. Give rising times, "
                "and call close() between videos."
            )
        if isinstance(frame, Frame):
            if frame.decoded:
                return replace(frame, time=float(time))
            return replace(
                self._checked(frame.pixels, time), index=frame.index, duration=frame.duration
            )
        pixels = read_pixels(frame)
        if last and pixels.shape[1::-1] != self._size:
            sizes = ("{}x{}".format(*size) for size in (pixels.shape[1::-1], self._size))
            raise InputError(
                "the frame",
                "it is {}, and the first was {}. Give frames of one size.".format(*sizes),
            )
        # A caller may reuse one array for every frame.
        kept = pixels.copy() if pixels is frame else pixels
        index, lasts = (last.index + 1, time - last.time) if last else (0, 1 / DEFAULT_FPS)
        return Frame(index, float(time), lambda: kept, float(lasts))

    def _queue(self, segments: Iterable[Segment]) -> None:
        self._ahead += map(self._started, segments)

    def _started(self, segment: Segment) -> _Step:
        return _Step(segment, self._looker.start(segment.moments[-1]) if segment.look else None)

    def _work(self, story: Story, drain: bool) -> None:
        """Each step passes the doubts, which may add steps, and then the story, both in order."""
        ahead, refined = self._ahead, self._refined
        while ahead or refined:
            if ahead and ahead[0].done:
                step = ahead.popleft()
                *earlier, last = self._doubts.refined(step.segment, step.scene)
                refined += map(self._started, earlier)
                refined.append(_Step(last, step.look) if step.look else self._started(last))
            elif refined and refined[0].done:
                step = refined.popleft()
                story.add(step.segment, step.scene)
            elif drain or self._crowded():
                firsts = (steps[0].look for steps in (ahead, refined) if steps)
                wait(filter(None, firsts), return_when=FIRST_COMPLETED)
            else:
                return

    def _crowded(self) -> bool:
        steps = [*self._ahead, *self._refined]
        running = sum(not step.done for step in steps)
        frames = sum(len(step.segment.moments) for step in steps)
        most = min(BACKLOG_PIXELS / math.prod(self._size), BACKLOG_FRAMES * self.cores)
        return running > 2 * self.cores or frames > most
