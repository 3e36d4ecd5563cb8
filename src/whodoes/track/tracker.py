"""`whodoes.Tracker`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.errors import InputError
from whodoes.media.photo import PhotoSource, read_pixels
from whodoes.media.video import Frame, read_frames
from whodoes.runtime.lazy import Lazy
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map, prefetched
from whodoes.track.model import TrackerModel
from whodoes.track.sweep import best_place, windows
from whodoes.track.target import Estimate, Sighting, Target, checked_box, padded_box

# More glimpses at once than this would fall out of the processor's cache.
BATCH = 4
# Batches run side by side. More threads than this would only wait for the interpreter's lock.
MAX_WORKERS = 6
# A glimpse with fewer grey levels than this shows nothing, however well it matches.
MIN_CONTRAST = 2
BLANK_LOGIT = -10


class Tracker:
    """Follows any boxed thing. `model` is "default" or a model's folder.

    It holds no state of its own, so one serves any number of targets, videos and threads.
    """

    def __init__(
        self, model: str | Path = "default", *, threads: int | None = None, device: str = "cpu"
    ) -> None:
        self._hardware = Hardware(threads, device)
        self._model = TrackerModel(model, self._hardware)
        self._habits = self._model.description.habits
        self._context = self._model.description.network.context
        self._workers = 1 if self._hardware.on_gpu else min(self._hardware.cores, MAX_WORKERS)
        self._on_one_core: Lazy[Tracker] = Lazy(lambda: Tracker(model, threads=1))

    def start(self, frame: PhotoSource, box: Sequence[float] | Floats) -> Target:
        """`frame` is an RGB array, a PIL image or a path, and `box` is (x1, y1, x2, y2)."""
        pixels = read_pixels(frame)
        frame_size = np.array(pixels.shape[1::-1], float)
        own = checked_box(box, frame_size)
        followed = padded_box(own)
        size = geometry.sizes(followed)
        attention = geometry.around(geometry.centres(own), size * self._context)
        (state,), (glimpse,) = self._model.start(pixels, attention[None])
        x1, y1, x2, y2 = map(float, np.ravel(box))
        sighting, padding = Sighting((x1, y1, x2, y2), 1.0, True), size / geometry.sizes(own)
        return Target(
            self, self._habits, frame_size, sighting, followed, padding, attention, state, glimpse
        )

    def update(
        self, targets: Sequence[Target], frame: PhotoSource, *, sweep: bool = True
    ) -> list[Sighting]:
        """Every target's sighting in the next frame, in batches.

        Without `sweep`, a lost target is looked for only where it is expected.
        """
        pixels = read_pixels(frame)
        height, width = pixels.shape[:2]
        for target in targets:
            if target.frame_size.tolist() != [width, height]:
                first = "{:g}x{:g}".format(*target.frame_size)
                raise InputError(
                    frame if isinstance(frame, str | os.PathLike) else "the frame",
                    f"it is {width}x{height}, and the first was {first}. Give frames of one size.",
                )
        groups = [targets[at : at + BATCH] for at in range(0, len(targets), BATCH)]
        if len(groups) > 1 and self._workers > 1:
            work = partial(self._on_one_core()._advance, pixels, sweep)
            list(ordered_map(work, groups, self._workers))
        else:
            for group in groups:
                self._advance(pixels, sweep, group)
        return [target.sighting for target in targets]

    def frames(
        self, video: str | os.PathLike[str], fps: float | None = None, start: float = 0
    ) -> Iterator[Frame]:
        """`read_frames`, decoded ahead on another core if this tracker may use one."""
        with closing(read_frames(video, fps, start=start)) as frames:
            yield from prefetched(frames) if self._hardware.cores > 1 else frames

    def follow(
        self,
        video: str | os.PathLike[str],
        boxes: Sequence[Sequence[float]],
        *,
        start: float = 0,
        fps: float | None = None,
    ) -> Iterator[tuple[Frame, list[Target]]]:
        """Each frame from the first at or after `start` seconds, and the targets as of then."""
        targets = None
        for frame in self.frames(video, fps, start):
            if targets is None:
                targets = [self.start(frame.pixels, box) for box in boxes]
            else:
                self.update(targets, frame.pixels)
            yield frame, targets

    def _advance(self, pixels: Pixels, sweep: bool, targets: Sequence[Target]) -> None:
        """Cheapest first: a slide, a glance, and then a full glimpse."""
        settled = {target for target in targets if target.slide(pixels)}
        easy = [target for target in targets if target.glances_left and target not in settled]
        for target, estimate in self._estimates(pixels, easy, glance=True):
            if estimate.logit >= self._habits.glance_logit and target.foresaw(estimate):
                target.glances_left -= 1
                target.accept(pixels, estimate, estimate.logit)
                settled.add(target)
        doubtful = [target for target in targets if target not in settled]
        for target, estimate in self._estimates(pixels, doubtful):
            self._decide(pixels, target, estimate, sweep)

    def _estimates(
        self,
        pixels: Pixels,
        targets: Sequence[Target],
        glance: bool = False,
        at: Floats | None = None,
    ) -> Iterator[tuple[Target, Estimate]]:
        """Through each target's own attention, unless `at` gives another."""
        if not targets:
            return
        attention = np.array([one.attention if at is None else at for one in targets])
        rates = None if glance else np.array([one.rates() for one in targets])
        found = self._model.step(pixels, attention, [one.state for one in targets], rates)
        falls = found.peaks - [one.usual_peak for one in targets]
        logits = self._habits.logits(found.presence, falls)
        logits[np.ptp(found.glimpses, (1, 2, 3)) < MIN_CONTRAST] = BLANK_LOGIT
        rest = found.peaks, found.states, found.glimpses, found.masks
        yield from zip(
            targets, map(Estimate, found.boxes, found.attention, logits, *rest), strict=True
        )

    def _decide(self, pixels: Pixels, target: Target, estimate: Estimate, sweep: bool) -> None:
        habits = self._habits
        logit = estimate.logit - habits.return_doubt * (not target.sighting.visible)
        eager = logit < habits.eager_logit and target.frames_lost <= habits.eager_frames
        sweeping = sweep and logit < 0 and (eager or target.frames_lost % habits.sweep_period == 1)
        if sweeping and (far := self._search(pixels, target)) and far.logit >= habits.jump_doubt:
            estimate, logit = far, far.logit - habits.jump_doubt
        calm = logit >= habits.glance_logit and target.foresaw(estimate)
        target.glances_left = min(habits.glances, target.frames_learned // 3) if calm else 0
        if logit >= habits.learn_logit:
            target.learn(estimate)
        target.glimpse, target.mask = estimate.glimpse, estimate.mask
        target.accept(pixels, estimate, logit)

    def _search(self, pixels: Pixels, target: Target) -> Estimate | None:
        """A close look at the best place in the sweep's next window, if it holds any promise."""
        if self._model.description.network.filters != "solved":
            return None
        target.windows = target.windows or windows(target.box, target.frame_size, self._context)
        window = next(target.windows)
        logits = self._model.search(pixels, window, target.state)
        if logits.max() < self._habits.promising_peak:
            return None
        return next(self._estimates(pixels, [target], at=best_place(logits, window)))[1]
