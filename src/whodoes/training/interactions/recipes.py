"""The settings behind each preset."""

from pydantic import BaseModel, ConfigDict

from whodoes.detect.features import Backbone
from whodoes.gtnet.settings import GTNetSettings
from whodoes.training.loop import Schedule


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    backbone: Backbone
    detector_pixels: int
    network: GTNetSettings
    layout: Schedule = Schedule(epochs=12, batch_size=32, rate=3e-3)
    vision: Schedule = Schedule(epochs=3, batch_size=16, rate=5e-4, decay=0.1)
    # Equation 14's beta over its alpha.
    reverse_weight: float = 0.02
    # The share of photos that is held out to measure and calibrate.
    held_out: float = 0.3
    seed: int = 0


RECIPES = {
    "default": Recipe(backbone="siglip", detector_pixels=300_000, network=GTNetSettings()),
    # What the boxes and labels alone can do: the baseline that the others are measured against.
    "no-pixels": Recipe(
        backbone="siglip", detector_pixels=300_000, network=GTNetSettings(pixels=False)
    ),
    "fast": Recipe(
        backbone="detr",
        detector_pixels=230_000,
        network=GTNetSettings(channels=2304, embedding_width=0),
    ),
}
