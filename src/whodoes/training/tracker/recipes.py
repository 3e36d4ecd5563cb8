"""The presets of `whodoes train tracker`."""

from pydantic import BaseModel, ConfigDict

from whodoes.hart.settings import HARTSettings
from whodoes.track.model import Habits
from whodoes.training.loop import Schedule


class Curriculum(BaseModel):
    """Clips grow by a frame after each epoch whose IoU passes a bar that falls as they grow."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    shortest: int = 5
    longest: int = 30
    bars: tuple[float, float] = (0.70, 0.65)

    def after(self, length: int, iou: float) -> int:
        grown = (length - self.shortest) / max(self.longest - self.shortest, 1)
        passed = iou > self.bars[0] + grown * (self.bars[1] - self.bars[0])
        return min(length + passed, self.longest)


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    network: HARTSettings
    habits: Habits
    schedule: Schedule
    curriculum: Curriculum
    # Frames drawn afresh for each epoch.
    frames: int
    # Solved filters only: how often an epoch goes over its frames, which spares V1's work.
    passes: int = 1
    # The paper's beta.
    regularisation: float = 0
    seed: int = 0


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
