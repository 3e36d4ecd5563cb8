"""From each look's noisy scores to steady events."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.event import Event
from whodoes.scene import Interaction
from whodoes.timeline.trails import Trail
from whodoes.vocabulary import BRIEF_VERBS, Conflicts

Deed: TypeAlias = tuple[Trail, str, Trail | None]

# The share of the minimum score that keeps an event going.
KEEP_SHARE = 0.6
SURE_SCORE = 0.8
# One look speaks for at most this many seconds.
LONGEST_SPAN = 0.25
# The head start, in score, of an open event over one that excludes it.
LOYALTY = 0.15
# A lasting event that is first or last seen this near a shot's edge reaches it.
EDGE = 0.5


@dataclass(frozen=True)
class Temper:
    """What opens an event, with `evidence` in score times seconds, and the silence that ends it."""

    evidence: float
    shortest: float
    missed_looks: int
    missed_seconds: float


LASTING, BRIEF = Temper(0.1, 0.3, 2, 1.5), Temper(0.04, 0.08, 1, 0.5)


@dataclass
class _Episode:
    deed: Deed
    start: float
    end: float
    best: Interaction
    peak: float
    evidence: float = 0
    # How many looks in a row have supported it.
    streak: int = 0
    # Of the looks that reached the minimum score.
    strong_looks: int = 0
    strong_total: float = 0
    misses: int = 0
    fading: bool = False
    open: bool = False

    @property
    def temper(self) -> Temper:
        return BRIEF if self.deed[1] in BRIEF_VERBS else LASTING

    def event(self) -> Event:
        person, verb, thing = self.deed
        return Event(
            person.number,
            verb,
            thing.number if thing else None,
            thing.label if thing else None,
            round(self.start, 6),
            round(self.end, 6),
            round(self.strong_total / self.strong_looks, 4),
            self.peak,
        )

    def box(self) -> Floats:
        boxes = np.array([one.box for one in (self.best.person, self.best.object) if one])
        return geometry.unions(boxes[0], boxes[-1])


class Episodes:
    """The events of one shot."""

    def __init__(self, min_score: float, start: float, conflicts: Conflicts) -> None:
        self._min_score, self._start, self._conflicts = min_score, start, conflicts
        self._episodes: dict[Deed, _Episode] = {}
        # When each person's last events ended, so that a later one does not reach back over them.
        self._ends: dict[Deed, float] = {}
        self._looks = 0
        self._finished: list[Event] = []

    def open_events(self) -> tuple[Event, ...]:
        return tuple(one.event() for one in self._episodes.values() if one.open)

    def borne_out(self) -> list[Deed]:
        return [deed for deed, one in self._episodes.items() if one.open and not one.fading]

    def take_finished(self) -> list[Event]:
        finished, self._finished = self._finished, []
        return finished

    def observe(
        self,
        links: Mapping[Deed, Interaction],
        seen: Collection[Trail],
        time: float,
        until: float,
        span: float,
        turn: Callable[[Floats], float],
    ) -> None:
        """A look at the frame that shows from `time` to `until`, `span` seconds after the last.

        `turn` says when, since the last look, the picture in a box changed.
        """
        self._looks += 1
        span, keep = min(span, LONGEST_SPAN), KEEP_SHARE * self._min_score
        supported = self._winners(links, keep)
        for deed, episode in list(self._episodes.items()):
            if deed not in self._episodes:
                continue
            if deed not in supported:
                if not episode.fading:
                    episode.end, episode.fading = max(episode.end, turn(episode.box())), True
                    self._consider(episode)
                episode.misses, episode.streak = episode.misses + (deed[0] in seen), 0
                episode.evidence -= max(keep, 0.1) * span
            temper = episode.temper
            silent = episode.misses >= temper.missed_looks
            silent &= time - episode.end >= temper.missed_seconds
            gone = any(one and one.ended for one in deed[::2])
            beaten = deed not in supported and any(
                one.deed in supported for one in self._rivals(episode)
            )
            if silent or gone or (not episode.open and (episode.evidence <= 0 or beaten)):
                self._close(episode)
        for deed, link in supported.items():
            score = link.score or 0
            if (known := self._episodes.get(deed)) is None:
                known = self._episodes[deed] = _Episode(deed, time, until, link, time)
                known.start = self._first_time(known, turn)
            if score > (known.best.score or 0):
                known.best, known.peak = link, time
            known.end, known.misses, known.fading = until, 0, False
            known.evidence += max(score - keep, 1e-3) * span
            known.streak += 1
            if score >= self._min_score:
                known.strong_looks += 1
                known.strong_total += score
            self._consider(known)
        since = min([time, *(one.start for one in self._episodes.values() if not one.open)])
        self._ends = {deed: end for deed, end in self._ends.items() if end > since - EDGE}

    def end_shot(self, end: float) -> None:
        for episode in sorted(self._episodes.values(), key=lambda one: -one.strong_total):
            # A shot may be too short for much evidence.
            if (
                not (episode.open or self._rivals(episode))
                and episode.strong_looks > self._looks / 2
            ):
                self._open(episode)
        for episode in list(self._episodes.values()):
            near = episode.temper is LASTING and end - episode.end <= EDGE and episode.misses
            if not episode.fading or near:
                episode.end = end
            episode.end = min(episode.end, end)
            self._close(episode)

    def _clash(self, first: Deed, second: Deed) -> bool:
        if first[0] is not second[0] or first == second:
            return False
        return self._conflicts.between(first[1], bool(first[2]), second[1], bool(second[2]))

    def _winners(self, links: Mapping[Deed, Interaction], keep: float) -> dict[Deed, Interaction]:
        def standing(deed: Deed) -> float:
            known = self._episodes.get(deed)
            return (links[deed].score or 0) + LOYALTY * bool(known and known.open)

        won: dict[Trail, list[Deed]] = {}
        for deed in sorted(links, key=standing, reverse=True):
            own = won.setdefault(deed[0], [])
            if (links[deed].score or 0) >= keep and not any(self._clash(deed, one) for one in own):
                own.append(deed)
        return {deed: links[deed] for own in won.values() for deed in own}

    def _first_time(self, episode: _Episode, turn: Callable[[Floats], float]) -> float:
        arrived = max(one.since for one in episode.deed[::2] if one)
        start = max(turn(episode.box()), arrived)
        if episode.temper is LASTING and start - self._start <= EDGE:
            return max(self._start, episode.deed[0].since)
        return start

    def _rivals(self, episode: _Episode) -> list[_Episode]:
        if episode.open:
            return []
        return [
            one
            for one in self._episodes.values()
            if one.open and self._clash(one.deed, episode.deed)
        ]

    def _consider(self, episode: _Episode) -> None:
        temper, rivals = episode.temper, self._rivals(episode)
        proven = episode.evidence >= temper.evidence and episode.strong_looks > 0
        # One look is not enough to end another event, nor for a lasting one unless it is sure.
        sure = temper is BRIEF or (episode.best.score or 0) >= SURE_SCORE
        proven &= episode.streak > 1 or (sure and not rivals)
        if proven and not episode.open and episode.end - episode.start >= temper.shortest:
            for rival in rivals:
                least = max(rival.peak + 1e-3, rival.start + rival.temper.shortest)
                rival.end = min(rival.end, max(episode.start, least))
                self._close(rival)
            self._open(episode)

    def _open(self, episode: _Episode) -> None:
        before = [
            end
            for deed, end in self._ends.items()
            if deed == episode.deed or self._clash(deed, episode.deed)
        ]
        episode.start = max([episode.start, *before])
        episode.open, episode.peak = episode.start < episode.end, max(episode.peak, episode.start)

    def _close(self, episode: _Episode) -> None:
        del self._episodes[episode.deed]
        if episode.open:
            for trail in episode.deed[::2]:
                if trail and trail.ended and episode.fading:
                    episode.end = min(episode.end, max(trail.points[-1].time, episode.peak) + 0.1)
            self._ends[episode.deed] = episode.end
            self._finished.append(episode.event())
