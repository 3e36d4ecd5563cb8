"""Damages a sample of every label format, and uses it as the commands do.

`python tests/fuzzing.py ROUNDS [FIRST_SEED]` runs for longer than the test does.
"""

import contextlib
import csv
import io
import json
import logging
import random
import re
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from miniatures import build_hico, build_vcoco, write_json
from PIL import Image
from scipy.io import loadmat, savemat

from whodoes import InputError, UsageError
from whodoes.batch.convert import write_labels
from whodoes.batch.evaluate_photos import evaluate_photos
from whodoes.batch.evaluate_tracks import evaluate_tracks
from whodoes.cli.report import report
from whodoes.datasets.boxes import read_boxes
from whodoes.datasets.events import read_positions
from whodoes.datasets.labels import read_labels
from whodoes.datasets.tracks import holds_tracks, read_tracks
from whodoes.phrases import wording

LONG = "9" * 5000
VALUES = [
    *(None, True, False, -1, 0, 1, 2, 0.5, 999_999, 10**9, 2**63, 10**400, 1e308, 5e-324),
    *(float("nan"), float("inf"), "", " ", "1", "x\0", "\ud800", "a\nb", "..", "/", "=1", "²"),
    *(LONG, "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "hold", "person"),
    *([], [[]], [None], [0] * 4, [1] * 5, {}, {"": {}}),
]
WORDS = [
    *("", " ", "-1", "0", "1", "2", "0.25", "1.25", "1,5", "999999", "1e9", "1e999", "nan", "inf"),
    *("-", "x", "\0", '"', "'", "[", "[" * 5000, "[1]", LONG, "..", "/", "²", "\ufeff", "\r", "%"),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "true", "[DEFAULT]"),
]
ARRAYS = [np.zeros((0, 0)), np.zeros((2, 3)), np.array([[np.nan]]), np.array([[-1]]), np.array("x")]


class Sample(NamedTuple):
    files: list[Path]
    use: Callable[[random.Random], object]


def _places(document):
    if isinstance(document, list | dict):
        for key in list(document) if isinstance(document, dict) else range(len(document))[:3]:
            yield document, key
            yield from _places(document[key])


def _damage_json(content, rng, lines):
    document = [*map(json.loads, content.splitlines())] if lines else [json.loads(content)]
    for _ in range(rng.choice([1, 1, 2, 3])):
        places = list(_places(document))
        (holder, key), (other, its) = rng.choices(places, k=2)
        if (move := rng.random()) < 0.15 and holder is not document:
            del holder[key]
        elif move < 0.25 and isinstance(holder, list):
            holder.append(holder[key])
        else:
            holder[key] = json.loads(json.dumps(other[its] if move < 0.35 else rng.choice(VALUES)))
    return "\n".join(map(json.dumps, document)).encode()


def _damage_text(content, rng):
    parts = re.split(r"([,\s=])", content.decode())
    for _ in range(rng.choice([1, 1, 2, 3])):
        parts[rng.randrange(len(parts))] = rng.choice(rng.choice([WORDS, WORDS, parts]))
    return "".join(parts).encode()


def _cells(array):
    if isinstance(array, np.ndarray):
        for part in [array[name] for name in array.dtype.names or ()] or [array]:
            for index in np.ndindex(part.shape) if part.dtype == object else ():
                yield part, index
                yield from _cells(part[index])


def _damage_matlab(content, rng):
    variables = {key: one for key, one in loadmat(io.BytesIO(content)).items() if key[0] != "_"}
    places = [(variables, key) for key in variables]
    holder, key = rng.choice(places + [at for one in variables.values() for at in _cells(one)])
    holder[key] = rng.choice(ARRAYS)
    savemat(saved := io.BytesIO(), variables, do_compression=True)
    return saved.getvalue()


def damaged(content, suffix, rng):
    if rng.random() < 0.2:
        start = rng.randrange(len(content))
        end = rng.choice([start, start + 1, start + 9, len(content)])
        return content[:start] + rng.choice([b"", rng.randbytes(1), content]) + content[end:]
    if suffix in (".json", ".jsonl"):
        return _damage_json(content, rng, suffix == ".jsonl")
    return (_damage_matlab if suffix == ".mat" else _damage_text)(content, rng)


def _strict(document):
    """NaN in a result is a wrong reading that went unnoticed."""
    return json.dumps(document, allow_nan=False)


def _photo_samples(folder):
    def photos(source, *files):
        def use(rng):
            labels = read_labels(source, training=rng.random() < 0.2)
            _strict([record.to_record() for record in labels.records()])
            to = rng.choice(["jsonl", "csv", "ppdm", "label-studio", "vcoco"])
            out = folder / f"out.{to if to in ('jsonl', 'csv') else 'json'}"
            write_labels(labels, source, out, to)
            if to == "jsonl":
                kept = [(one.boxes, one.interactions) for one in read_labels(out).scenes]
                assert kept == [(one.boxes, one.interactions) for one in labels.scenes]
                _strict(evaluate_photos(source, out, rng.choice([None, "vcoco"])).report)

        return Sample(list(files or [source]), use)

    picture = Image.new("RGB", (9, 9))
    vcoco, matlab = (
        build_vcoco(folder / "v", picture, 1),
        build_hico(folder / "m", picture, "mat", 1),
    )
    instances = vcoco / "data/instances_vcoco_all_2014.json"
    labels, own = read_labels(vcoco, "trainval"), {}
    for to, name in {"jsonl": "a.jsonl", "csv": "a.csv", "label-studio": "a.json"}.items():
        write_labels(labels, vcoco, folder / name, to)
        own[to] = photos(folder / name)
    write_labels(labels, vcoco, folder / "ppdm.json", "ppdm")
    found = [{"image_id": n, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5} for n in (1, 2)]
    write_json(results := folder / "results.json", found)
    return own | {
        "ppdm": photos(folder / "ppdm.json"),
        "v-coco": photos(vcoco, vcoco / "data/vcoco/vcoco_test.json", instances),
        "hico-mat": photos(matlab, matlab / "anno_bbox.mat", matlab / "anno.mat"),
        "hico-json": photos(
            build_hico(folder / "i", picture, "instances", 1) / "instances_test2015.json"
        ),
        "hico-ppdm": photos(
            build_hico(folder / "p", picture, "ppdm", 1) / "annotations/test_hico.json"
        ),
        "coco": Sample([instances], lambda _: read_boxes(instances, labels.photos)),
        "coco-results": Sample([results], lambda _: read_boxes(results, labels.photos)),
    }


def _write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in texts]


def _lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def _track_samples(folder):
    def tracks(name, texts, source="", split=None):
        files, source = _write(folder / name, texts), folder / name / source
        results = folder / name / "results.jsonl"
        if not results.exists():
            first = read_tracks(source, split)[0]
            results.write_text(_lines({"name": first.name, "boxes": [[1, 2, 5, 6]] * 9}))

        def use(rng):
            holds_tracks(source)
            for track in read_tracks(source, split):
                hidden = np.isnan(track.boxes)
                assert (hidden.all(1) == hidden.any(1)).all() and not hidden[0].any()
                assert track.first_frame >= 0 and "nan" not in track.name.rpartition("-")[2:]
            _strict(evaluate_tracks(source, results, rng.choice(["otb", "kitti"]), split))

        return name, Sample(files, use)

    boxes, box = "1,2,3,4\n2,2,3,4\n3,2,3,4\n", [1, 2, 5, 6]
    kitti = "".join(f"{n // 2} {n % 2} Car 0 0 0 1 2 5 6 1 1 1 1 1 1 1\n" for n in range(6))
    got = {"val/list.txt": "a\n", "val/a/groundtruth.txt": boxes, "val/a/cover.label": "8\n0\n3\n"}
    lasot = {"testing_set.txt": "a-1\n", "a/a-1/groundtruth.txt": boxes}
    mot = {"S/gt/gt.txt": "1,1,2,2,5,5,1,1,1\n3,1,1,1,5,5,1,1,1\n1,2,1,1,5,5,1,1,1\n"}
    own = {
        "a.jsonl": _lines({"name": "a", "video": "v", "first_frame": 1, "boxes": [box, None, box]}),
        "results.jsonl": _lines(*({"frame": n, "target": 0, "box": box} for n in (1, 3))),
    }
    return dict(
        [
            tracks("tracks", own, "a.jsonl"),
            tracks("otb", {"a/groundtruth_rect.txt": boxes}),
            tracks("vot", {"list.txt": "a\n", "a/groundtruth.txt": "1,2,5,2,5,6,1,6\n" * 3}),
            tracks("got-10k", got),
            tracks("lasot", lasot | {"a/a-1/out_of_view.txt": "0,1,0"}),
            tracks("mot", mot | {"S/seqinfo.ini": "[Sequence]\nimDir=img1\n"}),
            tracks("kitti", {"label_02/0000.txt": kitti}, split="train"),
            tracks("kth", {"KTHBoundingBoxInfo.txt": "person\n2 1 6 1 2 4" + " 1 2 6 5" * 3}),
        ]
    )


def _table(record):
    writer = csv.DictWriter(text := io.StringIO(), record)
    writer.writeheader()
    writer.writerows([record] * 2)
    return text.getvalue()


def _video_samples(folder):
    event = {"video": "a.mp4", "person": 0, "verb": "ride", "object": 1, "object_label": "horse"}
    event |= {"start": 1.5, "end": 2, "score": 0.5, "peak": 1.6, "zone": "a", "fps": 25}
    event |= {"start_clock": "2025-01-01T10:00:00+01:00", "sha256": "ab", "live": False}
    position = {"video": "a.mp4", "frame": 1, "time": 0.1, "target": 0, "label": "person"}
    events = _write(folder, {"e.jsonl": _lines(event, event), "e.csv": _table(event)})
    corners = {"x1": 1, "y1": 2, "x2": 3, "y2": 4, "visible": True}
    texts = {
        "t.jsonl": _lines(position | {"box": [1, 2, 3, 4]}),
        "t.csv": _table(position | corners),
    }
    positions = _write(folder, texts)
    (phrases,) = _write(folder, {"phrases.txt": "feeding a horse\nthe man's orange\nwaving\n"})

    def ask(_):
        for phrase in wording.checked(wording.read_phrases(phrases)):
            wording.caption(phrase), wording.named_objects(phrase)

    def shown(file):
        with contextlib.redirect_stdout(io.StringIO()):
            report(file, out=folder / "kept.csv", overwrite=True)

    def placed(file):
        _strict([one.to_record() for *_, one in read_positions(file)])

    return {
        **{f"events{one.suffix}": Sample([one], lambda _, f=one: shown(f)) for one in events},
        **{
            f"positions{one.suffix}": Sample([one], lambda _, f=one: placed(f)) for one in positions
        },
        "phrases": Sample([phrases], ask),
    }


def build_samples(folder):
    return _photo_samples(folder) | _track_samples(folder) | _video_samples(folder)


def try_damaged(sample, seed):
    """Whether it was read. Anything else but a short refusal raises."""
    rng = random.Random(seed)
    file = rng.choice(sample.files)
    sound = file.read_bytes()
    file.write_bytes(damaged(sound, file.suffix, rng))
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            sample.use(rng)
    except (InputError, UsageError) as error:
        assert len(str(error)) < 1500, "the message is too long to read"
        return False
    finally:
        file.write_bytes(sound)
    return True


if __name__ == "__main__":
    logging.disable()
    rounds, first, seen = int(sys.argv[1]), int([*sys.argv, 0][2]), set()
    with tempfile.TemporaryDirectory() as scratch:
        for name, sample in build_samples(Path(scratch)).items():
            sample.use(random.Random(0))
            read = 0
            for seed in range(first, first + rounds):
                try:
                    read += try_damaged(sample, seed)
                except Exception as error:
                    steps = traceback.extract_tb(error.__traceback__)
                    last = [step for step in steps if "site-packages" not in step.filename][-1]
                    if (place := (type(error), last.filename, last.lineno)) not in seen:
                        seen.add(place)
                        print(f"  seed {seed}, {last.filename}:{last.lineno}: {error!r:.200}")
            print(f"{name}: {read} of {rounds} were read", flush=True)
    sys.exit(bool(seen))
