"""A third of COCO's captioned photos give rivals and weights. The rest judge HICO-DET's verbs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from whodoes import hico
from whodoes.boxes import Floats
from whodoes.detect.pipeline import Candidates
from whodoes.detector import Detector
from whodoes.phrases.book import CUES, Phrasebook, PhraseDescription, cues, likeness_to
from whodoes.phrases.lexis import hico_scores
from whodoes.phrases.vectors import phrase_vectors
from whodoes.phrases.wording import named_objects
from whodoes.runtime import hub
from whodoes.runtime.folder import write_model
from whodoes.runtime.network import Hardware
from whodoes.runtime.parallel import ordered_map
from whodoes.runtime.store import cache_folder
from whodoes.training.phrases.captions import Captioned, content_words, read_captions
from whodoes.training.progress import with_progress
from whodoes.vocabulary import DEFAULT_MIN_SCORE, NULL, OBJECTS, VERBS

# Scores are chances for a phrase that one photo in this many shows.
RARITY = 20
# Captions leave much unsaid, so this share of confirmed answers means that most are right.
MIN_CONFIRMED_SHARE, MIN_CONFIRMED = 0.5, 3


def train_phrasebook(captions: Path, out: Path) -> None:
    photos = read_captions(captions)
    fitting = [one for one in photos if not one.held_out]
    judging = [one for one in photos if one.held_out]
    phrases = sorted({phrase for one in fitting for phrase in one.phrases})
    verbs = sorted({verb for one in fitting for verb in one.gerunds}.difference(phrases))
    vectors = phrase_vectors([*(one.phrase for one in hico.ALL), *verbs, *phrases], Hardware())
    rivals = vectors.astype(np.float16)
    detector = Detector(cache=cache_folder() / "training" / "phrases")
    detector.eager = False
    seen = _seen(detector, fitting, asking=True)
    likeness, *weights = _fit(seen, phrases, vectors[-len(phrases) :], rivals.astype(np.float32))
    about = PhraseDescription(
        built_on={hub.SIGLIP.repository: hub.SIGLIP.revision},
        data=[
            "HICO-DET: the names of its classes",
            f"COCO val2017: the captions of {len(fitting)} photos, and of {len(judging)} held out",
        ],
        likeness=likeness,
        cues=dict(zip(CUES, weights, strict=True)),
    )
    counts = _judge(_seen(detector, judging, asking=False), Phrasebook(about, rivals))
    possible = detector.model.lexicon.possible
    for one, (said, confirmed) in zip(hico.ALL, counts.tolist(), strict=True):
        same = one.vcoco_verb
        known = same and (
            same == one.verb or possible[OBJECTS.index(one.object), VERBS.index(same)]
        )
        if not known and confirmed >= max(MIN_CONFIRMED, MIN_CONFIRMED_SHARE * said):
            about.wider += (one,)
            about.scores |= {f"{one.verb} {one.object}: said": said}
            about.scores |= {f"{one.verb} {one.object}: confirmed": confirmed}
    write_model(out, about, {"rivals": rivals}, {})


def _seen(
    detector: Detector, photos: Sequence[Captioned], asking: bool
) -> Iterator[tuple[Captioned, Candidates]]:
    def work(photo: Captioned) -> Candidates:
        return detector.candidates(Path(photo.image), asking=asking, side_by_side=True)

    done = zip(photos, ordered_map(work, photos, detector.workers), strict=True)
    for photo, candidates in with_progress(done, "Looking at photos", len(photos)):
        if len(candidates.pairs):
            yield photo, candidates


def _fit(
    seen: Iterator[tuple[Captioned, Candidates]],
    phrases: list[str],
    vectors: Floats,
    rivals: Floats,
) -> list[float]:
    """A caption does not say who, so a photo's logit is its best pair's.

    Another photo's phrase counts as false only if it shares no word with this one's captions.
    """
    allowed = np.zeros((NULL + 1, len(phrases)), bool)
    for column, phrase in enumerate(phrases):
        allowed[list(named_objects(phrase)) or NULL, column] = True
    words, rows, owners, truths = list(map(content_words, phrases)), [], [], list[bool]()
    for photo, candidates in seen:
        said, own = content_words(" ".join(photo.captions)), set(photo.phrases)
        labels = candidates.object_labels
        judged = [phrase in own or not said & words[at] for at, phrase in enumerate(phrases)]
        pairs, columns = np.nonzero(allowed[labels] & judged)
        likeness = likeness_to(candidates, vectors)[pairs, columns]
        rows.append(np.column_stack([likeness, cues(candidates, rivals)[pairs]]))
        asked, places = np.unique(columns, return_inverse=True)
        owners.append(len(truths) + places)
        truths += [phrases[column] in own for column in asked]
    features, owner = torch.tensor(np.concatenate(rows)), torch.tensor(np.concatenate(owners))
    truth = torch.tensor(truths, dtype=torch.float64)
    weight = truth / truth.sum() + (RARITY - 1) * (1 - truth) / (1 - truth).sum()
    middle = torch.cat([features[:, :-1].mean(0), torch.zeros(1)])
    features = features - middle
    weights = torch.zeros(features.shape[1], dtype=torch.float64)
    weights[0] = 1
    optimiser = torch.optim.LBFGS(
        [weights.requires_grad_()], max_iter=200, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        best = torch.zeros_like(truth).scatter_reduce(
            0, owner, features @ weights, "amax", include_self=False
        )
        total = torch.nn.functional.binary_cross_entropy_with_logits(
            best, truth, weight, reduction="sum"
        )
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    fitted = weights.detach()
    fitted[-1] -= fitted @ middle
    return [round(one, 4) for one in fitted.tolist()]


def _judge(seen: Iterator[tuple[Captioned, Candidates]], book: Phrasebook) -> np.ndarray:
    """For each class: the photos in which it is said, and those whose captions confirm it."""
    counts = np.zeros((len(hico.ALL), 2), int)
    for photo, candidates in seen:
        for at in np.flatnonzero(hico_scores(candidates, book).max(0) >= DEFAULT_MIN_SCORE):
            counts[at] += 1, photo.confirms(hico.ALL[at])
    return counts
