"""From every scored candidate to an answer without duplicates or contradictions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whodoes import boxes as geometry
from whodoes.detect.pipeline import Candidates
from whodoes.detect.proposals import Proposals
from whodoes.scene import Detection, Interaction
from whodoes.vocabulary import PERSON, SHARED_VERBS, Conflicts, Objects

# A box that takes part in nothing is listed from this score up.
MIN_IDLE_SCORE = 0.7
SAME_THING_IOU = 0.7
SAME_ROLE_IOU = 0.5
SAME_PERSON_IOU = 0.6


class Link(NamedTuple):
    """Indices into the proposals. A `thing` of -1 is the null object."""

    person: int
    verb: str
    thing: int
    score: float


class Terms(NamedTuple):
    """The verbs of an answer, and which label index can go with which: (labels, verbs).

    The `objectless` are worth reporting with no object. The `trained` are GTNet's own, which
    compete with each other. Without any, each verb is judged alone.
    """

    verbs: tuple[str, ...]
    possible: np.ndarray
    objectless: tuple[str, ...]
    trained: tuple[str, ...]
    objects: Objects
    conflicts: Conflicts = Conflicts(compete=False)


def answer(
    candidates: Candidates,
    terms: Terms,
    min_score: float,
    given: Sequence[Detection] | None,
    rivals: bool = False,
) -> tuple[tuple[Detection, ...], tuple[Interaction, ...]]:
    """The boxes and the interactions, best first. A `min_score` of 0 keeps every candidate.

    `rivals` keeps links that exclude each other, for a caller that decides over many frames.
    """
    found = candidates.proposals
    links = ranked_links(candidates, terms.verbs, min_score)
    if min_score > 0:
        links = [link for link in links if link.thing >= 0 or link.verb in terms.objectless]
        if given is None and terms.trained:
            links = one_box_each(_one_name_each(links, found, terms), found.boxes)
        links = consistent(links, found.boxes, terms.conflicts, rivals)
    if given is None:
        listed = _listed(found, links) if min_score > 0 else list(range(len(found)))
        listed.sort(key=lambda at: (found.labels[at] != PERSON, found.boxes[at, 0]))
        boxes = {at: _detection(index, found, at, terms) for index, at in enumerate(listed)}
    else:
        boxes = dict(enumerate(given))
    interactions = (
        Interaction(boxes[person], verb, boxes.get(thing), score)
        for person, verb, thing, score in links
    )
    return tuple(boxes.values()), tuple(interactions)


def ranked_links(candidates: Candidates, verbs: Sequence[str], min_score: float) -> list[Link]:
    rows, columns = np.nonzero((candidates.scores >= min_score) & (candidates.scores > 0))
    scores = candidates.scores[rows, columns]
    order = np.argsort(-scores, kind="stable")
    return [
        Link(person, verbs[column], thing, float(f"{score:.4g}"))
        for (person, thing), column, score in zip(
            candidates.pairs[rows[order]].tolist(), columns[order], scores[order], strict=True
        )
    ]


def _detection(index: int, found: Proposals, at: int, terms: Terms) -> Detection:
    x1, y1, x2, y2 = (round(value, 2) for value in found.boxes[at].tolist())
    label, score = terms.objects.names[found.labels[at]], round(float(found.scores[at]), 4)
    return Detection(index, label, (x1, y1, x2, y2), score)


def _twin(found: Proposals, at: int, others: list[int]) -> int | None:
    """The first of `others` that is the same object under another label."""
    same = geometry.iou(found.boxes[at], found.boxes[others]) > SAME_THING_IOU
    same &= (found.labels[others] != PERSON) & (found.labels[at] != PERSON)
    return others[same.argmax()] if same.any() else None


def _one_name_each(links: list[Link], found: Proposals, terms: Terms) -> list[Link]:
    """Something that may be a cup or a glass is whichever its best interaction takes it for."""
    named: list[int] = []
    kept = []
    for link in links:
        if link.thing >= 0 and link.thing not in named:
            if (twin := _twin(found, link.thing, named)) is None:
                named.append(link.thing)
            elif terms.possible[found.labels[twin], terms.verbs.index(link.verb)]:
                link = link._replace(thing=twin)
            else:
                continue
        kept.append(link)
    return kept


def one_box_each(links: list[Link], boxes: geometry.Floats) -> list[Link]:
    """A person who was found twice, and so does the same with one object twice, speaks once."""
    doers, doubles = defaultdict[tuple[str, int], list[int]](list), set[int]()
    for link in links:
        if link.thing >= 0 and link.verb not in SHARED_VERBS and link.person not in doubles:
            others = [
                one for one in doers[link.verb, link.thing] if one not in {link.person, *doubles}
            ]
            if (geometry.iou(boxes[link.person], boxes[others]) > SAME_PERSON_IOU).any():
                doubles.add(link.person)
            doers[link.verb, link.thing].append(link.person)
    return [link for link in links if link.person not in doubles]


def consistent(
    links: Sequence[Link], boxes: geometry.Floats, conflicts: Conflicts, rivals: bool = False
) -> list[Link]:
    """Each link, unless a better one of the same person repeats or excludes it."""

    def clash(link: Link, better: Link) -> bool:
        if link.verb == better.verb and link.thing == better.thing:
            return True
        if conflicts.between(link.verb, link.thing >= 0, better.verb, better.thing >= 0):
            return not rivals
        if link.verb != better.verb or min(link.thing, better.thing) < 0:
            return False
        return bool(geometry.iou(boxes[link.thing], boxes[better.thing]) > SAME_ROLE_IOU)

    kept, by_person = [], defaultdict[int, list[Link]](list)
    for link in links:
        if not any(clash(link, better) for better in by_person[link.person]):
            by_person[link.person].append(link)
            kept.append(link)
    return kept


def _listed(found: Proposals, links: Sequence[Link]) -> list[int]:
    listed = sorted({at for link in links for at in (link.person, link.thing)} - {-1})
    for at in np.flatnonzero(found.scores >= MIN_IDLE_SCORE).tolist():
        if at not in listed and _twin(found, at, listed) is None:
            listed.append(at)
    return listed
