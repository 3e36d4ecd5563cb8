"""The presets of `whodoes train tracker`."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from whodoes.hart.settings import HARTSettings
from whodoes.track.model import Habits
from whodoes.training.schedule import Precision, Schedule
from whodoes.training.settings import Settings


class Curriculum(Settings):
    """Clips grow by a frame after each epoch whose IoU passes a bar that falls as they grow."""

    shortest: int = Field(default=5, ge=2)
    longest: int = Field(default=30, ge=2)
    bars: tuple[float, float] = (0.70, 0.65)
    # The least number of epochs at each length.
    patience: PositiveInt = 1

    def after(self, length: int, iou: float) -> int:
        grown = (length - self.shortest) / max(self.longest - self.shortest, 1)
        passed = iou > self.bars[0] + grown * (self.bars[1] - self.bars[0])
        return min(length + passed, self.longest)


class Losses(Settings):
    """Each loss's factor, where 0 leaves it out, and whether the lambdas are learned or stay 1."""

    tracking: NonNegativeFloat = 1
    # With solved filters, the loss on the centre's map.
    spatial: NonNegativeFloat = 1
    appearance: NonNegativeFloat = 1
    # Solved filters only.
    presence: NonNegativeFloat = 1
    learned_weights: bool = True


class Recipe(Settings):
    network: HARTSettings
    habits: Habits
    schedule: Schedule
    curriculum: Curriculum
    losses: Losses = Losses()
    # Frames drawn afresh for each epoch.
    frames: PositiveInt
    # Solved filters only: how often an epoch goes over its frames, which spares V1's work.
    passes: PositiveInt = 1
    # The paper's beta.
    regularisation: NonNegativeFloat = 0
    precision: Precision = "auto"
    seed: NonNegativeInt = 0


RECIPES = {
    "default": Recipe(
        network=HARTSettings(),
        habits=Habits(),
        schedule=Schedule(epochs=12, batch_size=16, rate=2e-3, decay=0.05, clip=5),
        curriculum=Curriculum(shortest=4, longest=4),
        frames=3200,
        passes=2,
    ),
    "paper": Recipe(
        network=HARTSettings(
            filters="predicted",
            glimpse=56,
            context=2,
            ventral_channels=5,
            dorsal_channels=5,
            hidden=100,
        ),
        habits=Habits(size_rate=0.1, shape_rate=0.1, velocity_rate=0, glances=0),
        schedule=Schedule(epochs=30, batch_size=10, rate=1e-3, decay=0, clip=5),
        curriculum=Curriculum(),
        frames=2400,
        regularisation=1e-4,
    ),
}
