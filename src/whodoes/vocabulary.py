"""COCO's objects and V-COCO's verbs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

OBJECTS = tuple(
    name.replace("_", " ")
    for name in """
    person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant
    stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe backpack
    umbrella handbag tie suitcase frisbee skis snowboard sports_ball kite baseball_bat
    baseball_glove skateboard surfboard tennis_racket bottle wine_glass cup fork knife spoon bowl
    banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair couch potted_plant
    bed dining_table toilet tv laptop mouse remote keyboard cell_phone microwave oven toaster sink
    refrigerator book clock vase scissors teddy_bear hair_drier toothbrush
    """.split()
)
PERSON = 0
# The label indices of anything that a model has no name for, and of the null object.
OTHER, NULL = len(OBJECTS), len(OBJECTS) + 1
COCO_IDS = [
    number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
]

BODY_ACTIONS = ("stand", "walk", "run", "smile")
# What each verb looks like, in words that a text tower knows.
VERB_PHRASES = {
    "hold": ("holding something in the hand",),
    "sit": ("sitting", "sitting on a chair"),
    "ride": ("riding a bike", "riding a horse", "riding a motorcycle"),
    "look": ("looking at something",),
    "hit_with": ("swinging a tennis racket", "swinging a baseball bat"),
    "hit": ("hitting a ball",),
    "eat": ("eating", "taking a bite of food"),
    "eat_with": ("eating with a fork", "eating with a spoon"),
    "jump": ("jumping in the air",),
    "lay": ("lying down", "lying on a bed"),
    "talk_on_phone": ("talking on the phone",),
    "carry": ("carrying a bag", "carrying something"),
    "throw": ("throwing a frisbee", "throwing a ball"),
    "catch": ("catching a frisbee", "catching a ball"),
    "cut_with": ("cutting with a knife", "cutting with scissors"),
    "cut": ("cutting a cake", "slicing food"),
    "work_on_computer": ("working on a laptop",),
    "ski": ("skiing",),
    "surf": ("surfing a wave",),
    "skateboard": ("riding a skateboard",),
    "drink": ("drinking", "taking a sip from a glass"),
    "kick": ("kicking a ball",),
    "read": ("reading a book",),
    "snowboard": ("snowboarding",),
    "stand": ("standing",),
    "walk": ("walking",),
    "run": ("running",),
    "smile": ("smiling",),
}
VERBS = tuple(VERB_PHRASES)
# A person does at most one verb of each group.
EXCLUSIVE_VERBS = (
    {"stand", "walk", "run", "sit", "lay"},
    {"jump", "walk", "sit", "lay"},
    {"jump", "stand"},
    {"throw", "catch", "kick", "hit"},
    {"ski", "snowboard", "surf", "skateboard"},
    {"eat", "drink"},
)
# Any other verb has one object at a time.
SEVERAL_OBJECT_VERBS = ("hold", "carry")
# These say little without their object. Any other verb is reported even if none is found.
OBJECT_NEEDED_VERBS = set(VERBS) - {*BODY_ACTIONS, "sit", "lay", "jump"}
# Two people whose boxes nearly coincide may do these with one object. Otherwise they are one.
SHARED_VERBS = {"ride", "sit", "lay"}
# These are over in a moment.
BRIEF_VERBS = {"kick", "hit", "throw", "catch", "jump"}
DEFAULT_MIN_SCORE = 0.4
DEFAULT_LOOK_RATE = 1.0
# In GB.
DEFAULT_CACHE_SIZE = 2.0

# What other detectors call the same things.
_ALIASES = {
    "person": "people, persons, human, pedestrian, man, woman, child, boy, girl, rider, cyclist, "
    "worker, player",
    "bicycle": "bike",
    "motorcycle": "motorbike",
    "airplane": "aeroplane, plane",
    "handbag": "bag, purse",
    "suitcase": "luggage",
    "skis": "ski",
    "sports ball": "ball, football, soccer ball, tennis ball, baseball, basketball",
    "tennis racket": "racket, racquet",
    "cup": "mug, coffee cup",
    "donut": "doughnut",
    "couch": "sofa",
    "dining table": "table",
    "tv": "tvmonitor, television",
    "remote": "remote control",
    "cell phone": "phone, mobile phone, smartphone",
    "hair drier": "hair dryer",
}


@dataclass(frozen=True)
class Conflicts:
    """Which deeds exclude each other. Asked phrases do not `compete`."""

    compete: bool = True
    several_object_verbs: tuple[str, ...] = SEVERAL_OBJECT_VERBS

    def between(self, verb: str, has_object: bool, other: str, other_has: bool) -> bool:
        """Whether a person does only one of two deeds."""
        if verb == other:
            if self.compete and verb in BODY_ACTIONS and has_object != other_has:
                return False  # One walks, and walks the dog.
            return verb not in self.several_object_verbs or not (has_object and other_has)
        if (
            not self.compete
            or (has_object and verb in BODY_ACTIONS)
            or (other_has and other in BODY_ACTIONS)
        ):
            return False
        return any({verb, other} <= group for group in EXCLUSIVE_VERBS)


def squeezed(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))


_INDEX = {
    squeezed(spelling): index
    for index, name in enumerate(OBJECTS)
    for spelling in f"{name}, {_ALIASES.get(name, name)}".split(",")
}
PERSON_SPELLINGS = tuple(spelling for spelling, index in _INDEX.items() if index == PERSON)


@lru_cache(1024)
def object_index(label: str) -> int:
    """The place in OBJECTS of a label in any spelling, or OTHER."""
    return _INDEX.get(squeezed(label), OTHER)


def is_person(label: str) -> bool:
    return object_index(label) == PERSON


class Objects:
    """A model's label indices: COCO's objects, OTHER, NULL, and then any that are `added`."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        added: dict[str, str] = {}
        for label in labels:
            if object_index(label) == OTHER:
                added.setdefault(squeezed(label), label)
        self.added = tuple(added.values())
        self.names = (*OBJECTS, "thing", "nothing", *self.added)
        self._places = {key: at for at, key in enumerate(added, NULL + 1)}

    def __repr__(self) -> str:
        return f"Objects({self.added})"

    def __len__(self) -> int:
        return len(self.names)

    def index(self, label: str) -> int:
        return self._places.get(squeezed(label), object_index(label))
