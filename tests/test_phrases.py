import numpy as np
import pytest
from PIL import Image

import whodoes
from whodoes import Detector, UsageError, WhodoesError, hico
from whodoes.datasets.scenes import read_scenes
from whodoes.phrases.book import load_phrasebook
from whodoes.phrases.wording import named_objects
from whodoes.runtime.cache import FILE, ArrayCache
from whodoes.vocabulary import OBJECTS, VERBS

UNIFORM, TIE, ABSENT = "wearing a navy uniform", "Wearing a necktie", ["skiing", "feeding a horse"]


def said(scene):
    return {
        (link.verb, link.object and link.object.label): link.score for link in scene.interactions
    }


def no_networks(monkeypatch):
    for home in ("detect.features", "detect.proposals", "pretrained.text"):
        monkeypatch.setattr(f"whodoes.{home}.load_pretrained", None)


@pytest.mark.parametrize(
    ("phrase", "objects"),
    [
        ("fixing a bike", ["bicycle"]),
        ("People riding BIKES.", ["bicycle"]),
        ("a man feeding horses", ["horse"]),
        ("eating hot dogs", ["hot dog"]),
        ("holding a teddy bear", ["teddy bear"]),
        ("sharpening knives", ["knife"]),
        ("talk_on_phone", ["cell phone"]),
        ("cutting a cake with a knife", ["cake"]),
        ("giving a dog a treat", ["dog"]),
        ("horse riding", ["horse"]),
        ("a man with a dog in a building", ["dog"]),
        ("peeling an orange", ["orange"]),
        ("wearing orange clothing", []),
        ("hugging a child", ["person"]),
        ("drinking from a glass", ["wine glass", "cup"]),
        *(
            (phrase, [])
            for phrase in ("waving", "playing guitar", "wearing an orange vest", "tie shoelaces")
        ),
        *(
            (phrase, [])
            for phrase in ("playing football", "wearing glasses", "a woman waving", "挥手")
        ),
    ],
)
def test_the_object_that_a_phrase_names(phrase, objects):
    assert [OBJECTS[at] for at in named_objects(phrase)] == objects


def test_asked_phrases_alone_are_answered_and_independently(portrait_path):
    together = said(Detector(ask=[UNIFORM, TIE, *ABSENT])(portrait_path))
    assert (UNIFORM, None) in together and {verb for verb, _ in together} <= {UNIFORM, TIE}
    everything = said(Detector(ask=[TIE, *ABSENT, UNIFORM], min_score=0)(portrait_path))
    assert everything[TIE, "tie"] > everything[TIE, None] > 10 * everything["skiing", None]
    assert said(Detector(ask=UNIFORM)(portrait_path)) == {(UNIFORM, None): together[UNIFORM, None]}


def test_each_of_two_people_gets_their_own_phrase(shared):
    scenes = {
        one.interactions[0].verb: one for one in read_scenes(shared / "data/stanford40/dev.jsonl")
    }
    phrases = ["playing guitar", "riding a horse"]
    halves = [Image.open(scenes[phrase].image).resize((440, 360)) for phrase in phrases]
    links = Detector(ask=phrases)(np.concatenate(halves, 1)).interactions
    best = {link.verb: link for link in reversed(links)}
    assert best[phrases[0]].person.box[2] < 460 and best[phrases[0]].object is None
    assert best[phrases[1]].person.box[0] > 420 and best[phrases[1]].object.label == "horse"


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--ask", " "], "has no words"),
        (["--ask", "waving " * 80], "too long"),
        (["--ask", "waving", "--model", "fast"], "no text side"),
        (["--vocabulary", "hico-det", "--model", "fast"], "no text side"),
        (["--ask", "waving", "--vocabulary", "hico-det"], "whole vocabulary"),
        (["--ask-file", "none.txt"], "no such file"),
        (["--ask-file", "blank.txt"], "holds no phrase"),
    ],
)
def test_bad_questions(whodoes_command, portrait_path, tmp_path, words, problem):
    (tmp_path / "blank.txt").write_text("\n \n")
    done = whodoes_command("detect", portrait_path, *words)
    assert done.status == 2 and problem in done.err and done.err.count("\n") == 1


def test_a_second_question_runs_no_network(whodoes_command, portrait, tmp_path, monkeypatch):
    portrait.save(tmp_path / "a.png")
    fresh = whodoes_command("detect", "a.png", "--ask", UNIFORM, "--ask", TIE).records
    usual = whodoes_command("detect", "a.png", "--cache", "c").records
    no_networks(monkeypatch)
    (tmp_path / "ask.txt").write_bytes(f"\ufeff{UNIFORM} \r\n\r\n{TIE}\r\n{TIE}".encode())
    (tmp_path / "a.png").rename(tmp_path / "b.png")
    for first, words in ((fresh, ["--ask-file", "ask.txt"]), (usual, [])):
        again = whodoes_command("detect", "b.png", "--cache", "c", *words).records
        assert first[0]["interactions"] and again == [first[0] | {"image": "b.png"}]
    monkeypatch.undo()
    Image.new("RGB", portrait.size).save(tmp_path / "b.png")
    assert Detector(cache=tmp_path / "c")(tmp_path / "b.png").interactions == ()


def test_video_is_asked_and_asked_again(write_video, actor, tmp_path, monkeypatch):
    video = write_video("a.mp4", [actor(20 + 3 * at) for at in range(45)])
    assert list(whodoes.events(video, ask=ABSENT, cache=tmp_path / "c")) == []
    Detector(ask=UNIFORM)
    no_networks(monkeypatch)
    (event,) = whodoes.events(video, ask=UNIFORM, cache=tmp_path / "c")
    assert (event.verb, event.object, event.start, event.end) == (UNIFORM, None, 0, 1.8)


def test_the_cache_keeps_to_its_size_and_to_what_is_used(tmp_path):
    cache, block = ArrayCache(tmp_path, 0.002), {"a": np.ones(100_000, np.uint8)}
    for number in range(60):
        cache.put(str(number), block)
        assert cache.get("0")["a"].sum() == 100_000
    assert cache.get("59") and not cache.get("30")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2.7e6
    (broken := tmp_path / "broken").mkdir()
    (broken / FILE).write_text("no database, but a text that is long enough to look like one")
    with pytest.raises(WhodoesError, match="delete it"):
        ArrayCache(broken, 1)
    with pytest.raises(UsageError, match="above 0"):
        ArrayCache(tmp_path, 0)


def test_the_classes_are_hico_dets(shared):
    rows = (shared / "data/scoring/hico/hico_list_hoi.txt").read_text().splitlines()[2:]
    assert list(hico.ALL) == [(row.split()[2], row.split()[1].replace("_", " ")) for row in rows]


def test_vocabularies(whodoes_command, portrait_path):
    def pairs(*words, trained):
        records = whodoes_command("verbs", *words).records
        return {
            (one["verb"], name)
            for one in records
            for name in one["objects"]
            if one["trained"] == trained
        }

    wider = pairs(trained=False)
    assert wider == set(load_phrasebook().description.wider) and ("wear", "tie") in wider
    assert not wider & pairs(trained=True) and not pairs("--model", "fast", trained=False)
    assert (
        pairs("--vocabulary", "hico-det", trained=False) == set(hico.ALL) and len(hico.ALL) == 600
    )
    usual = said(Detector(min_score=0)(portrait_path))
    assert {key for key in usual if key[0] not in VERBS} <= wider and ("wear", "tie") in usual
    theirs = said(Detector(vocabulary="hico-det", min_score=0)(portrait_path))
    assert {key for key in theirs if key[1] == "tie"} == {
        one for one in hico.ALL if one.object == "tie"
    }
    assert set(theirs) <= set(hico.ALL)


def test_a_detector_is_asked_again_without_changing(portrait_path):
    detector = whodoes.Detector()
    usual = detector(portrait_path)
    asked = detector.asked("wearing a uniform", min_score=0)
    assert asked(portrait_path) == whodoes.Detector(ask="wearing a uniform", min_score=0)(
        portrait_path
    )
    assert detector(portrait_path) == asked.asked(None, min_score=0.4)(portrait_path) == usual
    assert whodoes.EventStream(asked).verbs == ("wearing a uniform",)
