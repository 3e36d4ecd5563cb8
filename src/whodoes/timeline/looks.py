"""GTNet on a frame of video, at once or on other threads."""

from concurrent.futures import Future, ThreadPoolExecutor

from whodoes.boxes import Pixels
from whodoes.detector import Detector
from whodoes.media.photo import MAX_PIXELS, WORKING_SIDE, read_photo
from whodoes.scene import Scene
from whodoes.timeline.shots import Moment

# As a share of the minimum score: the weakest link that may earn a closer look.
HINT_SHARE = 0.3
LOWEST_SCORE = 0.01


class Looker:
    def __init__(self, detector: Detector, background: bool) -> None:
        self._detector = detector
        self._pool = ThreadPoolExecutor(detector.workers) if background else None
        self.count = 0

    def now(self, moment: Moment) -> Scene:
        self.count += 1
        return self._scene(moment, moment.frame.convert())

    def start(self, moment: Moment) -> Future[Scene]:
        if self._pool:
            self.count += 1
            return self._pool.submit(self._scene, moment, moment.frame.convert())
        done = Future[Scene]()
        done.set_result(self.now(moment))
        return done

    def _scene(self, moment: Moment, pixels: Pixels) -> Scene:
        detector, given, regions = self._detector, moment.given, moment.gaze.regions
        photo = read_photo(pixels, MAX_PIXELS if regions else WORKING_SIDE)
        shared = self._pool is not None
        seen = detector.candidates(
            photo, given, regions, asking=detector.asking, side_by_side=shared
        )
        floor = max(HINT_SHARE * detector.min_score, LOWEST_SCORE)
        return detector.scene(seen, given, floor, rivals=True)
