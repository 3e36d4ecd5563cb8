"""The shape of one HART. Importing this needs no PyTorch."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

# Channels of V1's two maps, whose cells are 4 and 8 glimpse pixels wide.
FINE_CHANNELS, COARSE_CHANNELS = 64, 128
FINE_STRIDE, COARSE_STRIDE = 4, 8


class HARTSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Where the dorsal stream's filters come from: predicted by an LSTM, as in the paper, or solved
    # from the target's own appearance, with the filters and two templates as the state.
    filters: Literal["predicted", "solved"] = "solved"
    # The glimpse's side in pixels, and the attention's size in box sizes.
    glimpse: int = Field(default=112, gt=0, le=1024)
    context: PositiveFloat = 3.5
    ventral_channels: PositiveInt = 32
    dorsal_channels: PositiveInt = 48
    hidden: PositiveInt = 128
    # For predicted filters. Without the dorsal stream, nothing masks the ventral features.
    dorsal: bool = True
    dropout: float = Field(default=0.25, ge=0, lt=1)
    zoneout: float = Field(default=0.05, ge=0, lt=1)
    # For solved filters: the side of a glance, a narrower glimpse at the same scale.
    glance: PositiveInt = 80
    # For solved filters: conjugate gradient steps on the first frame, and on each later one.
    first_iterations: PositiveInt = 8
    iterations: PositiveInt = 2

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.filters == "solved" and not self.dorsal:
            raise ValueError("solved filters are the dorsal stream; leave it out of the paper's")
        if self.glimpse % COARSE_STRIDE or self.glance % COARSE_STRIDE:
            raise ValueError(f"glimpse and glance must be multiples of {COARSE_STRIDE}")
        return self

    def context_of(self, side: int) -> float:
        """How many box sizes a glimpse of that many pixels spans."""
        return self.context * side / self.glimpse
