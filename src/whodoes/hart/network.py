"""HART, whole: a glimpse, V1, and an estimator that holds both streams and the state."""

from torch import Tensor, nn

from whodoes.hart.glimpse import Glimpse, cell_centres
from whodoes.hart.memory import MemoryEstimator
from whodoes.hart.settings import HARTSettings
from whodoes.hart.state import LSTMEstimator, Seen
from whodoes.pretrained.resnet import Stem


class HART(nn.Module):
    """`estimator.start(seen)` gives the first state, and `estimator.step(seen, state)` the next."""

    def __init__(self, settings: HARTSettings) -> None:
        super().__init__()
        self.settings = settings
        self.glimpse = Glimpse()
        self.v1 = Stem().requires_grad_(False)
        self.estimator = build_estimator(settings)

    def see(self, crops: Tensor, xs: Tensor, ys: Tensor, attention: Tensor, frame: Tensor) -> Seen:
        """Differentiable in the attention. `frame` is each frame's width and height."""
        places = cell_centres(self.settings.glimpse, attention)
        fine, coarse = self.v1(self.glimpse(crops, xs, ys, attention, places))
        return Seen(fine, coarse, attention / frame.repeat(1, 2))


def build_estimator(settings: HARTSettings) -> LSTMEstimator | MemoryEstimator:
    return MemoryEstimator(settings) if settings.filters == "solved" else LSTMEstimator(settings)
