"""SigLIP's say on the built-in verbs."""

from dataclasses import replace

import numpy as np
import pytest

from whodoes import Detector, hico
from whodoes.phrases.book import load_phrasebook
from whodoes.phrases.deeds import WEIGHT
from whodoes.vocabulary import NULL, OBJECTS, OTHER, VERBS

FRISBEE, THROW, CATCH = OBJECTS.index("frisbee"), VERBS.index("throw"), VERBS.index("catch")


def phrase(verb, name):
    return load_phrasebook().rivals[hico.ALL.index((verb, name))]


def revised(embeddings, labels, score=0.5):
    scores = np.full((len(labels), len(VERBS)), score)
    return load_phrasebook().deeds.revised(scores, np.array(embeddings), np.array(labels))


def test_a_verb_is_its_phrases_without_their_objects():
    leads = [
        phrase(*one) - np.mean([phrase(*other) for other in hico.ALL if other[1] == one[1]], 0)
        for one in hico.ALL
        if one.vcoco_verb == "throw"
    ]
    assert load_phrasebook().deeds.vectors[THROW] == pytest.approx(
        WEIGHT * np.mean(leads, 0), abs=1e-4
    )


def test_a_look_favours_its_own_verb():
    looks = [phrase("throw", "frisbee"), phrase("catch", "frisbee")]
    thrower, catcher = revised(looks, [FRISBEE] * 2)
    assert thrower[THROW] > catcher[THROW] and catcher[CATCH] > thrower[CATCH]


def test_what_it_cannot_judge_keeps_its_score():
    look = phrase("throw", "frisbee")
    assert (revised([look, 0 * look], [NULL, FRISBEE]) == 0.5).all()
    assert not revised([look], [FRISBEE], score=0).any()
    unknown, users_own = revised([look, look], [OTHER, NULL + 3])
    assert users_own == pytest.approx(unknown)


def test_the_default_answer_follows_how_a_person_looks(portrait_path):
    detector = Detector()
    boxes = [("person", [10, 15, 510, 600]), ("frisbee", [330, 400, 450, 500])]
    given = detector.given(boxes, 512, 600)
    seen = detector.candidates(portrait_path, given, asking=False, side_by_side=False)

    def throwing(verb):
        scene = detector.scene(replace(seen, embeddings=phrase(verb, "frisbee")[None]), given, 0)
        return next(one.score for one in scene.interactions if one.verb == "throw" and one.object)

    assert throwing("throw") > 1.5 * throwing("hold")
