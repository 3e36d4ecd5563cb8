"""HICO-DET's classes (Chao et al.), and how they stand to V-COCO's verbs."""

import re
from typing import NamedTuple

NO_INTERACTION = "no_interaction"
# Each object's verbs, in the data set's order. Each object also has NO_INTERACTION.
_TABLE = """
airplane: board direct exit fly inspect load ride sit_on wash; bicycle: carry hold inspect jump
hop_on park push repair ride sit_on straddle walk wash; bird: chase feed hold pet release watch;
boat: board drive exit inspect jump launch repair ride row sail sit_on stand_on tie wash; bottle:
carry drink_with hold inspect lick open pour; bus: board direct drive exit inspect load ride sit_on
wash wave; car: board direct drive hose inspect jump load park ride wash; cat: dry feed hold hug
kiss pet scratch wash chase; chair: carry hold lie_on sit_on stand_on; couch: carry lie_on sit_on;
cow: feed herd hold hug kiss lasso milk pet ride walk; dining_table: clean eat_at sit_at; dog: carry
dry feed groom hold hose hug inspect kiss pet run scratch straddle train walk wash chase; horse:
feed groom hold hug jump kiss load hop_on pet race ride run straddle train walk wash; motorcycle:
hold inspect jump hop_on park push race ride sit_on straddle turn walk wash; person: carry greet
hold hug kiss stab tag teach lick; potted_plant: carry hold hose; sheep: carry feed herd hold hug
kiss pet ride shear walk wash; train: board drive exit load ride sit_on wash; tv: control repair
watch; apple: buy cut eat hold inspect peel pick smell wash; backpack: carry hold inspect open wear;
banana: buy carry cut eat hold inspect peel pick smell; baseball_bat: break carry hold sign swing
throw wield; baseball_glove: hold wear; bear: feed hunt watch; bed: clean lie_on sit_on; bench:
inspect lie_on sit_on; book: carry hold open read; bowl: hold stir wash lick; broccoli: cut eat hold
smell stir wash; cake: blow carry cut eat hold light make pick_up; carrot: carry cook cut eat hold
peel smell stir wash; cell_phone: carry hold read repair talk_on text_on; clock: check hold repair
set; cup: carry drink_with hold inspect pour sip smell fill wash; donut: buy carry eat hold make
pick_up smell; elephant: feed hold hose hug kiss hop_on pet ride walk wash watch; fire_hydrant: hug
inspect open paint; fork: hold lift stick lick wash; frisbee: block catch hold spin throw; giraffe:
feed kiss pet ride watch; hair_drier: hold operate repair; handbag: carry hold inspect; hot_dog:
carry cook cut eat hold make; keyboard: carry clean hold type_on; kite: assemble carry fly hold
inspect launch pull; knife: cut_with hold stick wash wield lick; laptop: hold open read repair
type_on; microwave: clean open operate; mouse: control hold repair; orange: buy cut eat hold inspect
peel pick squeeze wash; oven: clean hold inspect open repair operate; parking_meter: check pay
repair; pizza: buy carry cook cut eat hold make pick_up slide smell; refrigerator: clean hold move
open; remote: hold point swing; sandwich: carry cook cut eat hold make; scissors: cut_with hold
open; sink: clean repair wash; skateboard: carry flip grind hold jump pick_up ride sit_on stand_on;
skis: adjust carry hold inspect jump pick_up repair ride stand_on wear; snowboard: adjust carry
grind hold jump ride stand_on wear; spoon: hold lick wash sip; sports_ball: block carry catch
dribble hit hold inspect kick pick_up serve sign spin throw; stop_sign: hold stand_under stop_at;
suitcase: carry drag hold hug load open pack pick_up zip; surfboard: carry drag hold inspect jump
lie_on load ride stand_on sit_on wash; teddy_bear: carry hold hug kiss; tennis_racket: carry hold
inspect swing; tie: adjust cut hold inspect pull tie wear; toaster: hold operate repair; toilet:
clean flush open repair sit_on stand_on wash; toothbrush: brush_with hold wash; traffic_light:
install repair stand_under stop_at; truck: direct drive inspect load repair ride sit_on wash;
umbrella: carry hold lose open repair set stand_under; vase: hold make paint; wine_glass: fill hold
sip toast lick wash; zebra: feed hold pet watch
"""
# V-COCO's name for the same thing, for any object or for one.
_SAME = {
    "hold": "hold, wield",
    "carry": "carry, wear backpack",
    "ride": "ride, straddle, drive, race",
    "sit": "sit_on",
    "lay": "lie_on",
    "look": "watch, inspect, check",
    "talk_on_phone": "talk_on",
    "work_on_computer": "type_on laptop, read laptop",
    "drink": "drink_with, sip",
    "hit_with": "swing tennis racket, swing baseball bat",
    "ski": "ride skis, stand_on skis, wear skis",
    "snowboard": "ride snowboard, stand_on snowboard, wear snowboard",
    "skateboard": "ride skateboard, stand_on skateboard",
    "surf": "ride surfboard, stand_on surfboard",
} | {verb: verb for verb in "eat cut cut_with hit kick throw catch read jump".split()}
_VCOCO = {name: verb for verb, names in _SAME.items() for name in names.split(", ")}
# Where the verb and the object alone would say something else.
_WORDING = {
    "blow cake": "blowing out the candles on a cake",
    "light cake": "lighting the candles on a cake",
    "brush_with toothbrush": "brushing teeth with a toothbrush",
    "pay parking meter": "paying at a parking meter",
    "wave bus": "waving at a bus",
    "run dog": "running with a dog",
    "run horse": "running with a horse",
    "toast wine glass": "toasting with a wine glass",
    "sip cup": "sipping from a cup",
    "sip wine glass": "sipping from a wine glass",
    "pour bottle": "pouring from a bottle",
    "pour cup": "pouring from a cup",
}


class HicoClass(NamedTuple):
    verb: str
    object: str

    @property
    def vcoco_verb(self) -> str | None:
        return _VCOCO.get(f"{self.verb} {self.object}", _VCOCO.get(self.verb))

    @property
    def phrase(self) -> str:
        verb, *particle = ("stand_near" if self.verb == NO_INTERACTION else self.verb).split("_")
        article = (
            ""
            if self.object in ("skis", "scissors", "broccoli")
            else "an"
            if self.object[0] in "aeiou"
            else "a"
        )
        words = gerund(verb), *particle, article, self.object.replace("sports ", "")
        return _WORDING.get(f"{self.verb} {self.object}", " ".join(filter(None, words)))


def gerund(verb: str) -> str:
    if re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]|control", verb):
        return f"{verb}{verb[-1]}ing"
    return f"{verb[:-2]}ying" if verb.endswith("ie") else f"{verb.removesuffix('e')}ing"


# The 600, in order.
ALL = tuple(
    HicoClass(verb, name.strip().replace("_", " "))
    for name, verbs in (entry.split(":") for entry in _TABLE.split(";"))
    for verb in (*verbs.split(), NO_INTERACTION)
)
VERBS = tuple(sorted({one.verb for one in ALL}))
# The classes with fewer than 10 training pairs, by the data set's own numbers, which count from 1.
_RARE_NUMBERS = """
9 23 28 45 51 56 63 64 67 71 77 78 81 84 85 91 100 101 105 108 113 128 136 137 150 159 166 167 169
173 180 182 185 189 190 193 196 199 206 207 215 217 223 228 230 239 240 255 256 258 261 262 263 275
280 281 282 287 290 293 304 312 316 318 326 329 334 335 346 351 352 355 359 365 380 382 390 391 392
396 398 399 400 402 403 404 405 406 408 411 417 419 427 428 430 432 437 440 441 450 452 464 470 475
483 486 499 500 505 510 515 518 521 523 527 532 536 540 547 548 549 550 551 552 553 556 557 561 579
581 582 587 593 594 596 597 598 600
"""
RARE = frozenset(ALL[int(number) - 1] for number in _RARE_NUMBERS.split())
