"""V-COCO's and HICO-DET's scorers, against the official figures and plain rewrites of the rules."""

import csv
import json
import math
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from miniatures import HICO_FORMS, build_hico, build_vcoco

from whodoes import Detection, Interaction, Scene, vcoco
from whodoes.datasets.labels import Labels, read_labels
from whodoes.datasets.photos.vcoco_detections import detections
from whodoes.metrics.hico_det import score_hico_det
from whodoes.metrics.pairs import score_pairs
from whodoes.metrics.protocol import Photo
from whodoes.metrics.tables import LinkTable
from whodoes.metrics.vcoco import score_vcoco


def pixel_iou(first, second):
    """Of boxes whose second corner is their last pixel."""
    sides = [min(first[at + 2], second[at + 2]) - max(first[at], second[at]) + 1 for at in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    areas = sum((x2 - x1 + 1) * (y2 - y1 + 1) for x1, y1, x2, y2 in (first, second))
    return shared / (areas - shared)


def last_pixel(found):
    return np.subtract(found.box, (0, 0, 1, 1))


def precisions_at_hits(verdicts):
    hits = [right for _, right in sorted(verdicts, key=lambda one: -one[0])]
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return [precisions[rank:].max() for rank, right in enumerate(hits) if right]


def script_ap(truths, found, verb, scenario):
    """From `truths` by image id, and the list for V-COCO's script. Scenario 0 is agent AP."""
    key = f"{vcoco.ACTION_OF[verb]}_{vcoco.ROLE_OF[verb] if scenario else 'agent'}"
    rows = [(*np.ravel(one[key])[::-1], one) for one in found]
    verdicts, covered = [], set()
    for score, *box, one in sorted(
        (row for row in rows if not math.isnan(row[0])), key=lambda row: -row[0]
    ):
        truth = truths[one["image_id"]]
        people = [person for person in truth.boxes if person.is_person]
        who = max(people, key=lambda person: pixel_iou(last_pixel(person), one["person_box"]))
        own = [link for link in truth.interactions if (link.person, link.verb) == (who, verb)]
        right = bool(own) and pixel_iou(last_pixel(who), one["person_box"]) >= 0.5
        if right and scenario:
            thing = own[0].object
            right = (
                pixel_iou(last_pixel(thing), box[::-1]) >= 0.5
                if thing
                else scenario == 2 or not any(box)
            )
        if not who.unlabelled:
            verdicts.append((score, right and (one["image_id"], who) not in covered))
            covered |= {(one["image_id"], who)} if right else set()
    positives = sum(link.verb == verb for one in truths.values() for link in one.interactions)
    return 100 * sum(precisions_at_hits(verdicts)) / positives


def made_up(seed, verbs):
    """True and predicted scenes by image id, so crowded that near misses are common."""
    random, truths, guesses = np.random.default_rng(seed), {}, {}

    def boxes(unlabelled):
        starts = random.integers(0, 2, (5, 2)) * 9 + random.integers(0, 4, (5, 2))
        corners = np.hstack([starts, starts + 12]).tolist()
        labels = "person", "person", "person", "cup", "bottle"
        return [
            Detection(at, label, tuple(corners[at]), None, at == unlabelled)
            for at, label in enumerate(labels)
        ]

    def links(things, deeds, score):
        objects = *things[3:], None
        return [
            Interaction(things[person], verb, objects[random.integers(3)], score())
            for person, verb in deeds
        ]

    for image in range(5):
        true, seen = boxes(unlabelled=2), boxes(unlabelled=None)
        deeds = [(person, verb) for person in range(3) for verb in verbs]
        done = links(true, [deed for deed in deeds if deed[0] < 2], lambda: None)
        truths[image] = Scene(99, 99, true, done)
        guesses[image] = Scene(
            99, 99, seen, links(seen, deeds * 3, random.random), Path(f"{image}.jpg")
        )
    tables = [map(LinkTable.of_scene, scenes.values()) for scenes in (truths, guesses)]
    return truths, guesses, list(map(Photo, *tables))


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_vcoco_follows_the_scripts_rules(seed):
    truths, guesses, photos = made_up(seed, ("hit", "hit_with"))
    found = detections(Labels.of(("", scene) for scene in guesses.values()))
    report = score_vcoco(photos).report
    assert report["agent"] == pytest.approx(script_ap(truths, found, "hit", 0))
    for scenario in (1, 2):
        expected = script_ap(truths, found, "hit_with", scenario)
        assert report[f"scenario_{scenario}_by_role"]["hit-instr"] == pytest.approx(expected)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_hico_det_follows_the_official_rules(seed):
    truths, guesses, photos = made_up(seed, ("hold", "hold", "pour"))
    verdicts, positives = defaultdict(list), defaultdict(int)
    for truth, guess in zip(truths.values(), guesses.values(), strict=True):
        true, covered = defaultdict(list), set()
        for link in filter(lambda link: link.object, truth.interactions):
            true[name := f"{link.verb} {link.object.label}"].append(link)
            positives[name] += 1
        for link in sorted(
            filter(lambda link: link.object, guess.interactions), key=lambda link: -link.score
        ):
            name = f"{link.verb} {link.object.label}"
            fits = [
                min(
                    pixel_iou(last_pixel(link.person), last_pixel(one.person)),
                    pixel_iou(last_pixel(link.object), last_pixel(one.object)),
                )
                for one in true[name]
            ]
            right = max(fits, default=0) >= 0.5 and (name, np.argmax(fits)) not in covered
            covered |= {(name, np.argmax(fits))} if right else set()
            verdicts[name].append((link.score, right))
    for name, row in score_hico_det(photos).report["classes"].items():
        best = list(enumerate(precisions_at_hits(verdicts[name]), 1))
        levels = [
            max(
                (precision for hits, precision in best if hits / positives[name] >= level),
                default=0,
            )
            for level in np.linspace(0, 1, 11)
        ]
        assert row["ap"] == pytest.approx(100 * np.mean(levels))


@pytest.mark.parametrize("name", ["vcoco", "hico"])
def test_the_official_figures(shared, whodoes_command, name):
    folder = shared / "data/scoring" / name
    outcome = whodoes_command("evaluate", folder, folder / "predictions.jsonl", "--json")
    assert outcome.err == ""
    for key, expected in json.loads((folder / "expected.json").read_text()).items():
        assert outcome.records[0][key] == pytest.approx(expected, abs=0.001)


def test_the_file_for_vcocos_script_gives_the_official_figures(shared, whodoes_command, tmp_path):
    folder = shared / "data/scoring/vcoco"
    whodoes_command("convert", folder / "predictions.jsonl", "d.pkl")
    labels, found = read_labels(folder), pickle.loads((tmp_path / "d.pkl").read_bytes())
    truths = dict(zip(labels.ids, labels.scenes, strict=True))
    scores = [script_ap(truths, found, verb, 1) for verb in vcoco.ROLE_OF]
    expected = json.loads((folder / "expected.json").read_text())["scenario_1_by_role"]
    assert scores == pytest.approx(list(expected.values()), abs=0.001)


@pytest.mark.parametrize("form", ["vcoco", *HICO_FORMS])
def test_a_data_set_is_perfect_against_itself(whodoes_command, portrait, tmp_path, form):
    folder = tmp_path / "set"
    build_vcoco(folder, portrait) if form == "vcoco" else build_hico(folder, portrait, form)
    whodoes_command("convert", folder, "p.jsonl", "--split", "train")
    outcome = whodoes_command("evaluate", folder, "p.jsonl", "--split", "train", "--json")
    (report,) = outcome.records
    assert report["protocol"] == ("vcoco" if form == "vcoco" else "hico-det")
    assert [report[key] for key in report["intervals"]] == pytest.approx(
        [100] * len(report["intervals"])
    )
    assert ("anno.mat" in outcome.err) == (form in ("instances", "ppdm"))
    assert "--split" in whodoes_command("evaluate", folder, "p.jsonl").err


BOXES = [
    {"label": label, "box": [20 * at, 0, 20 * at + 10, 10]}
    for at, label in enumerate(("person", "cup", "bottle", "person", "cup"))
]


def photo(links, boxes=BOXES, name="a.jpg"):
    keys = "person", "verb", "object", "score"
    entries = [dict(zip(keys, link, strict=False)) for link in links]
    return {"image": name, "boxes": boxes, "interactions": entries}


@pytest.mark.parametrize(
    ("link", "fault"),
    [
        ((3, "hold", 1), "person_box"),
        ((0, "hold", 4), "object_box"),
        ((0, "pour", 2), "pairing"),
        ((0, "pour", 1), "verb"),
        ((0, "hold", 5), "object_class"),
    ],
)
def test_each_failure_has_its_cause(whodoes_command, write_lines, link, fault):
    others = photo([(0, "pour", 1), (0, "pour", 2), (0, "hold", 2)], name="b.jpg")
    labels = write_lines("l.jsonl", [photo([(0, "hold", 1)], BOXES[:3]), others])
    guesses = write_lines("p.jsonl", [photo([link], [*BOXES, BOXES[1] | {"label": "bottle"}])])
    (report,) = whodoes_command(
        "evaluate", labels, guesses, "--protocol", "hico-det", "--json"
    ).records
    assert {key: count for key, count in report["failures"]["wrong"].items() if count} == {fault: 1}
    assert sum(report["failures"]["missed"].values()) == 4


@pytest.mark.parametrize("protocol", ["pairs", "vcoco", "hico-det"])
def test_strays_are_reported_and_never_a_silent_zero(whodoes_command, write_lines, protocol):
    labels = write_lines("l.jsonl", [photo([(0, "hold", 1)])])
    words = "evaluate", labels, "p.jsonl", "--protocol", protocol, "--json"
    write_lines("p.jsonl", [photo([(0, "hold", 1), (0, "grab", 1)]), photo([], name="z.jpg")])
    outcome = whodoes_command(*words)
    assert "left out: 1 (z.jpg)" in outcome.err and "left out: 1 (grab)" in outcome.err
    assert outcome.records[0]["unknown_verbs"] == {"grab": 1}
    write_lines("p.jsonl", [photo([(0, "grab", 1)])])
    outcome = whodoes_command(*words)
    assert (outcome.status, outcome.out, "but grab" in outcome.err) == (2, "", True)


def test_the_interval_narrows_with_more_photos():
    def width(repeats):
        report = score_pairs(made_up(0, ("hold", "look"))[2] * repeats).report
        low, high = report["intervals"]["map"]
        assert low < report["map"] < high
        return high - low

    assert width(10) / width(40) == pytest.approx(2, rel=0.3)


def test_names_stay_text_in_tables_and_plots(whodoes_command, write_lines, tmp_path):
    verb = "=$\\x$ \x1b[2J"
    labels = write_lines("$\\y$.jsonl", [photo([(0, verb, 1)])])
    outcome = whodoes_command("evaluate", labels, labels, "--plot", "p.svg", "--out", "t.csv")
    assert (outcome.status, "\x1b" in outcome.out) == (0, False)
    assert outcome.out.splitlines()[-1] == "pair mAP 100.00"
    (row,) = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (row["verb"], row["ap"]) == (f"'{verb}", "100.0")
    assert "Why predictions fail" in (tmp_path / "p.svg").read_text()
