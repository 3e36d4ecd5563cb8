"""`whodoes train interactions` on top of the default model: from labels to a model folder."""

import copy
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from whodoes.detect.model import Taught
from whodoes.detect.pairing import Inputs
from whodoes.detect.pipeline import Candidates
from whodoes.errors import InputError, UsageError
from whodoes.gtnet.lesson import Lesson
from whodoes.metrics.tables import MATCH_IOU
from whodoes.phrases.book import load_phrasebook
from whodoes.phrases.taught import lesson_inputs, pair_rows
from whodoes.phrases.vectors import phrase_vectors
from whodoes.pretrained.text import TextEncoder
from whodoes.runtime.network import Hardware
from whodoes.text import listed
from whodoes.training.interactions.corpus import Corpus, Labelled
from whodoes.training.interactions.recipes import LessonRecipe
from whodoes.training.interactions.samples import best_matches, match
from whodoes.training.lessons.background import background_for
from whodoes.training.lessons.fitting import Examples, blank_lesson, fit, tensors
from whodoes.training.lessons.rows import chosen, joined, look_at, pupil
from whodoes.training.lessons.save import save_taught
from whodoes.training.lessons.syllabus import plan
from whodoes.vocabulary import NULL, VERBS

log = logging.getLogger(__name__)


def teach(
    corpus: Corpus, out: Path, recipe: LessonRecipe, hardware: Hardware, detector: str | None = None
) -> None:
    """Run again after a kill, it takes the photos that it has seen from the cache."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise UsageError("the teach preset uses every core from one process. Start it plainly.")
    torch.set_num_threads(hardware.cores)
    base = pupil(corpus.objects, hardware, detector, corpus.reach())
    looks = look_at(base, [(one.scene, one.given) for one in corpus.scenes])
    seen = [replace(one, views=()) for one in looks]
    syllabus = plan(corpus, seen, base.model.lexicon, TextEncoder(hardware).is_word)
    vectors = phrase_vectors(list(syllabus.phrases.values()), hardware)
    taught = Taught(
        syllabus.phrases, vectors.astype(np.float16).astype(np.float32), syllabus.possible
    )
    photos = [
        (one, rows)
        for one, candidates in zip(corpus.scenes, seen, strict=True)
        if len(candidates.pairs) and len((rows := _rows(one, candidates, taught))["people"])
    ]
    if not any(rows["right"].any() for _, rows in photos):
        raise InputError(
            corpus.path,
            "the detector finds none of the people who do something. Bring them with --boxes.",
        )

    def examples(kept: Sequence[bool]) -> Examples:
        parts = [rows for (_, rows), keep in zip(photos, kept, strict=True) if keep]
        return Examples(tensors(joined(parts)))

    everything = examples([True] * len(photos))
    _name_gaps(taught.verbs, everything)
    background = background_for(taught)
    blank = blank_lesson(syllabus, everything, background)

    def fitted(examples: Examples, penalty: float) -> Lesson:
        return fit(copy.deepcopy(blank), examples, background, penalty, recipe.background_weight)

    held_out = _held_out([one for one, _ in photos], recipe)
    penalty, scores = recipe.penalties[0], dict[str, float]()
    if held_out.any():
        training, judging = examples(list(~held_out)), examples(list(held_out))
        trials = {one: fitted(training, one) for one in recipe.penalties}
        penalty = min(trials, key=lambda one: judging.loss(trials[one]).item())
        scores = _report(taught.verbs, judging, blank, trials[penalty], int(held_out.sum()))
    about = {"recipe": recipe.model_dump() | {"penalty": penalty}, "scores": scores}
    save_taught(out, base.model, corpus, syllabus.alone, taught, fitted(everything, penalty), about)


def _name_gaps(verbs: Sequence[str], examples: Examples) -> None:
    right, known = examples.rows["right"], examples.rows["known"]
    for present, problem in (
        (right, "none of its people is found, so it rests on its words alone. Add photos."),
        (known & ~right, "every labelled person does it. To sharpen it, add some who do not."),
    ):
        lacking = zip(verbs, (~present.any(0)).tolist(), strict=True)
        if named := [verb for verb, lacks in lacking if lacks and verb not in VERBS]:
            log.warning("%s: %s", listed(named), problem)


def _rows(labelled: Labelled, seen: Candidates, taught: Taught) -> Inputs:
    """The pairs of the labelled people."""
    rows = lesson_inputs(pair_rows(seen, load_phrasebook()), taught, load_phrasebook())
    links, known, overlaps = match(
        labelled, seen.proposals, seen.pairs, rows["possible"], taught.verbs
    )
    links = links * rows["possible"]
    right = best_matches(torch.tensor(rows["priors"][None]), torch.tensor(links[None]))[0] > 0
    # A second or a loose box of someone looks just like them, and is no counterexample.
    known = known & (right.numpy() | (links == 0)) & (overlaps >= MATCH_IOU)[:, None]
    for number, link in enumerate(labelled.scene.interactions, 1):
        if link.object is None:
            # The label does not say with what, so no object is a wrong one.
            own, verb = np.nonzero(links == number)
            others = np.isin(rows["people"], rows["people"][own]) & (rows["labels"] != NULL)
            known[np.ix_(others, verb)] &= links[np.ix_(others, verb)] > 0
    return chosen(rows | {"right": right.numpy() & known, "known": known}, known.any(1))


def _held_out(photos: Sequence[Labelled], recipe: LessonRecipe) -> np.ndarray:
    """That share of the photos of each verb, where a photo counts for its rarest."""
    verbs = [{link.verb for link in one.scene.interactions} or {""} for one in photos]
    counts = Counter(verb for own in verbs for verb in own)
    held_out, met = np.zeros(len(photos), bool), Counter[str]()
    for at in np.random.default_rng(recipe.seed).permutation(len(photos)):
        met[rarest := min(verbs[at], key=lambda verb: (counts[verb], verb))] += 1
        held_out[at] = int(met[rarest] * recipe.held_out) > int((met[rarest] - 1) * recipe.held_out)
    return held_out


def _report(
    verbs: Sequence[str], judging: Examples, blank: Lesson, trial: Lesson, photos: int
) -> dict[str, float]:
    before, after = judging.precisions(blank), judging.precisions(trial)
    if not after:
        return {}
    log.info("AP on %d held-out photos, before and after:", photos)
    for at in after:
        log.info("  %5.1f  %5.1f  %s", before[at], after[at], verbs[at])
    means = [round(sum(one.values()) / len(one), 2) for one in (before, after)]
    log.info("  %5.1f  %5.1f  (mean)", *means)
    each = {f"held-out AP: {verbs[at]}": round(one, 2) for at, one in after.items()}
    return {"held-out mAP before": means[0], "held-out mAP": means[1]} | each
