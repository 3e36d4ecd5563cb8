"""The shape of one HART. Importing this needs no PyTorch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

# Channels of V1's two maps, whose cells are 4 and 8 glimpse pixels wide.
FINE_CHANNELS, COARSE_CHANNELS = 64, 128
FINE_STRIDE, COARSE_STRIDE = 4, 8


class HARTSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Where the dorsal stream's filters come from: predicted by an LSTM, as in the paper, or solved
    # from the target's own appearance, with the filters and two templates as the state.
    filters: Literal["predicted", "solved"] = "solved"
    # The glimpse's side in pixels, and the attention's size in box sizes.
    glimpse: int = 112
    context: float = 3.5
    ventral_channels: int = 32
    dorsal_channels: int = 48
    hidden: int = 128
    # For predicted filters.
    dropout: float = 0.25
    zoneout: float = 0.05
    # For solved filters: the side of a glance, a narrower glimpse at the same scale.
    glance: int = 80
    # For solved filters: conjugate gradient steps on the first frame, and on each later one.
    first_iterations: int = 8
    iterations: int = 2

    def context_of(self, side: int) -> float:
        """How many box sizes a glimpse of that many pixels spans."""
        return self.context * side / self.glimpse
