"""Tiny data sets in the layouts of the real archives, with photos made from one portrait."""

import json

import numpy as np
from PIL import Image
from scipy.io import savemat

from whodoes import hico, vcoco
from whodoes.vocabulary import COCO_IDS, OBJECTS

WIDTH, HEIGHT = 320, 240
BYSTANDER = [290, 10, 315, 70]
HICO_FORMS = ("mat", "instances", "ppdm")


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))


def boxes_of(number):
    """The person and the tie in a photo, as the product gives them."""
    left = 10 * (number % 8)
    return [left, 10, left + 196, 240], [left + 85, 150, left + 115, 205]


def write_photo(path, portrait, number):
    picture = Image.new("RGB", (WIDTH, HEIGHT), (30 * number % 255, 90, 140))
    picture.paste(portrait.resize((196, 230)), boxes_of(number)[0][:2])
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def coco_id(label):
    return COCO_IDS[OBJECTS.index(label)]


def vcoco_deeds(number):
    """From each verb of a photo's person to whether its object, the tie, is seen."""
    odd = {"hold": True, "stand": False, "cut": True, "cut_with": False}
    return odd if number % 2 else {"look": True, "smile": False, "sit": False, "point": True}


def build_vcoco(folder, portrait, photos=4):
    """`photos` in each of train, val and test. Each also has a person who is not annotated."""
    numbers = {
        split: list(range(1 + at * photos, 1 + (at + 1) * photos))
        for at, split in enumerate(("train", "val", "test"))
    }
    images, annotations = [], []
    for split, ids in numbers.items():
        part = "val2014" if split == "test" else "train2014"
        for number in ids:
            name = f"COCO_{part}_{number:012}.jpg"
            write_photo(folder / "coco/images" / part / name, portrait, number)
            images.append({"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT})
            things = zip(("person", "tie", "person"), (*boxes_of(number), BYSTANDER), strict=True)
            annotations += [
                {"id": 10 * number + at, "image_id": number, "category_id": coco_id(label)}
                | {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": 99, "iscrowd": 0}
                for at, (label, (x1, y1, x2, y2)) in enumerate(things)
            ]
    categories = [{"id": coco_id(name), "name": name} for name in OBJECTS]
    instances = {"images": images, "annotations": annotations, "categories": categories}
    write_json(folder / "data/instances_vcoco_all_2014.json", instances)
    (folder / "data/splits").mkdir()
    for split, ids in (numbers | {"trainval": numbers["train"] + numbers["val"]}).items():
        actions = [_vcoco_action(action, ids) for action in vcoco.ACTIONS]
        write_json(folder / f"data/vcoco/vcoco_{split}.json", actions)
        (folder / f"data/splits/vcoco_{split}.ids").write_text("".join(f"{n}\n" for n in ids))
    return folder


def _vcoco_action(action, ids):
    verbs = [verb for verb in vcoco.ROLE_OF if vcoco.ACTION_OF[verb] == action]
    people = [10 * number for number in ids]
    roles = [10 * n + 1 if vcoco_deeds(n).get(verb) else 0 for verb in verbs for n in ids]
    return {
        "action_name": action,
        "role_name": ["agent", *(vcoco.ROLE_OF[verb] for verb in verbs)],
        "image_id": ids,
        "ann_id": people,
        "label": [int(action in vcoco_deeds(number)) for number in ids],
        "role_object_id": people + roles,
    }


def hico_pairs(number):
    """(class from 0, person, tie), in HICO-DET's pixels. Each verb has its own boxes."""
    return [
        (
            hico.ALL.index((verb, "tie")),
            *([x1 + 1 + at, y1 + 1, x2 + at, y2] for x1, y1, x2, y2 in boxes_of(number)),
        )
        for at, verb in enumerate(("wear", "adjust" if number % 2 else "inspect"))
    ]


def build_hico(folder, portrait, form="mat", photos=4):
    """`photos` with pairs in each of train and test, and one whose class is not visible.

    `form` is one of HICO_FORMS. The official one, "mat", also has anno.mat.
    """
    splits = {}
    for split in ("train", "test"):
        names = [f"HICO_{split}2015_{number:08}.jpg" for number in range(1, photos + 2)]
        for number, name in enumerate(names, 1):
            write_photo(folder / f"images/{split}2015" / name, portrait, number)
        splits[split] = {
            name: hico_pairs(number) if number <= photos else []
            for number, name in enumerate(names, 1)
        }
    {"mat": write_matlab, "instances": write_instances, "ppdm": write_ppdm}[form](folder, splits)
    return folder


def _structs(fields, rows):
    array = np.empty((1, len(rows)), [(name, object) for name in fields.split()])
    for at, row in enumerate(rows):
        array[0, at] = tuple(row)
    return array


def write_matlab(folder, splits):
    """From each split to each photo's pairs. A photo without any has an invisible class."""

    def corners(boxes):
        return _structs("x1 x2 y1 y2", [np.uint16(box)[[0, 2, 1, 3]] for box in boxes])

    def entry(kind, pairs):
        people, things = ([pair[side] for pair in pairs if pair[0] == kind] for side in (1, 2))
        if not people:
            return kind + 1, *[np.zeros((0, 0))] * 3, 1
        links = np.uint8([[at + 1] * 2 for at in range(len(people))])
        return kind + 1, corners(people), corners(things), links, 0

    boxes, marks, invisible = {}, {}, hico.ALL.index(("hold", "tie"))
    for split, photos in splits.items():
        table, rows = np.full((len(hico.ALL), len(photos)), np.nan), []
        for at, (name, pairs) in enumerate(photos.items()):
            kinds = sorted({pair[0] for pair in pairs}) or [invisible]
            table[[one.object == "tie" for one in hico.ALL], at] = -1
            table[hico.ALL.index(("pull", "tie")), at], table[kinds, at] = 0, 1
            classes = [entry(kind, pairs) for kind in kinds]
            size = _structs("width height depth", [(WIDTH, HEIGHT, 3)])
            rows.append((name, size, _structs("id bboxhuman bboxobject connection invis", classes)))
        boxes[f"bbox_{split}"] = _structs("filename size hoi", rows)
        marks |= {f"anno_{split}": table, f"list_{split}": np.array(list(photos), object)[:, None]}
    savemat(folder / "anno_bbox.mat", boxes, do_compression=True)
    savemat(folder / "anno.mat", marks, do_compression=True)


def write_instances(folder, splits):
    objects = sorted({one.object for one in hico.ALL})
    table = [
        [at, objects.index(one.object), hico.VERBS.index(one.verb)]
        for at, one in enumerate(hico.ALL)
    ]
    for split, photos in splits.items():
        annotation = [
            {
                key: [pair[at] for pair in pairs]
                for at, key in enumerate(("hoi", "boxes_h", "boxes_o"))
            }
            | {
                key: [table[pair[0]][at] for pair in pairs]
                for at, key in ((1, "object"), (2, "verb"))
            }
            for pairs in photos.values()
        ]
        document = {
            "annotation": annotation,
            "filenames": list(photos),
            "size": [[WIDTH, HEIGHT]] * len(photos),
            "empty": [at for at, pairs in enumerate(photos.values()) if not pairs],
            "objects": [name.replace(" ", "_") for name in objects],
            "verbs": hico.VERBS,
            "correspondence": table,
            "rare": [at for at, one in enumerate(hico.ALL) if one in hico.RARE],
            "non_rare": [at for at, one in enumerate(hico.ALL) if one not in hico.RARE],
        }
        write_json(folder / f"instances_{split}2015.json", document)


def write_ppdm(folder, splits):
    def entry(name, pairs):
        boxes, links = [], []
        for kind, person, thing in pairs:
            verb, label = hico.ALL[kind]
            ends = {"subject_id": len(boxes), "object_id": len(boxes) + 1}
            links.append(ends | {"category_id": hico.VERBS.index(verb) + 1})
            boxes += (
                {"bbox": person, "category_id": 1},
                {"bbox": thing, "category_id": coco_id(label)},
            )
        return {"file_name": name, "annotations": boxes, "hoi_annotation": links}

    for split, photos in splits.items():
        name = "trainval_hico.json" if split == "train" else "test_hico.json"
        write_json(folder / "annotations" / name, [entry(*photo) for photo in photos.items()])
