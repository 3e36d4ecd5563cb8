"""The settings behind each preset."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from whodoes.detect.pairing import Pairing
from whodoes.gtnet.settings import GTNetSettings
from whodoes.training.schedule import Precision, Schedule
from whodoes.training.settings import Settings


class Recipe(Settings):
    """GTNet from the start."""

    backbone: str
    detector_pixels: int = Field(ge=20_000, le=4_000_000)
    network: GTNetSettings
    pairing: Pairing = Pairing()
    # The published design has one stage, which follows `vision`.
    layout: Schedule = Schedule(epochs=12, batch_size=32, rate=3e-3)
    vision: Schedule = Schedule(epochs=3, batch_size=16, rate=5e-4, decay=0.1)
    # Equation 14's alpha and beta.
    forward_weight: NonNegativeFloat = 1
    reverse_weight: NonNegativeFloat = 0.02
    # Whether a verb goes only with the objects that it has in the labels.
    mask_verbs: bool = True
    # Published design only: the word vectors, and whether photos are changed at random.
    glove: Path | None = None
    augment: bool = False
    # Each photo's features, and those of this many changed copies, are kept on disk. With 0, the
    # backbone runs at every step and no change comes twice.
    copies: NonNegativeInt = 0
    # The share of photos that is held out to measure and calibrate.
    held_out: float = Field(default=0.3, ge=0, lt=1)
    precision: Precision = "auto"
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.network.published and (self.augment or self.glove or self.copies):
            raise ValueError("augment, copies and glove are for the published design")
        return self


class LessonRecipe(Settings):
    """A lesson for the default model."""

    # How hard its weights are held to zero. The held-out photos choose; without any, the first.
    penalties: tuple[PositiveFloat, ...] = Field(default=(0.03, 0.3), min_length=1)
    # What an everyday photo's earlier answer weighs, against one of the user's labels.
    background_weight: NonNegativeFloat = 0.15
    held_out: float = Field(default=0.25, ge=0, lt=1)
    seed: NonNegativeInt = 0


RECIPES: dict[str, Recipe | LessonRecipe] = {
    "teach": LessonRecipe(),
    "default": Recipe(backbone="siglip", detector_pixels=300_000, network=GTNetSettings()),
    # What the boxes and labels alone can do: the baseline that the others are measured against.
    "no-pixels": Recipe(
        backbone="siglip", detector_pixels=300_000, network=GTNetSettings(pixels=False)
    ),
    "fast": Recipe(backbone="detr", detector_pixels=230_000, network=GTNetSettings()),
    "paper": Recipe(
        backbone="resnet50",
        detector_pixels=300_000,
        network=GTNetSettings(
            design="published",
            components=1024,
            width=512,
            tx_hidden=128,
            tx_heads=2,
            roi_size=10,
            map_size=64,
            map_channels=(64, 32),
            map_value=100,
            lis_power=1,
        ),
        pairing=Pairing(
            person_score=0.6,
            object_score=0.3,
            objects_each=100,
            people_each=0,
            reach=0,
            given_odds=1,
        ),
        vision=Schedule(
            epochs=100,
            batch_size=8,
            rate=1e-3,
            optimiser="sgd",
            decay=1e-4,
            clip=0,
            steps=((0.09, 10), (0.31, 1)),
        ),
        forward_weight=0.5,
        reverse_weight=0.5,
        mask_verbs=False,
        augment=True,
        held_out=0,
    ),
}
