"""A trained HART, as it is stored and run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from whodoes import boxes as geometry
from whodoes.boxes import Floats, Pixels
from whodoes.hart.settings import HARTSettings
from whodoes.pretrained.loading import load_pretrained
from whodoes.runtime.folder import Description, ModelFolder
from whodoes.runtime.network import Hardware
from whodoes.track.crops import cut
from whodoes.track.sweep import ZOOM

KIND = "tracker"


class Habits(BaseModel):
    """How a tracker uses its network from frame to frame. None of it is trained."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # How far the filters, the recent template, and the box's size and shape follow each frame.
    filter_rate: float = 0.14
    template_rate: float = 0.08
    size_rate: float = Field(default=0.4, ge=0, le=1)
    shape_rate: float = Field(default=0.1, ge=0, le=1)
    # The preference for the attention's middle: see `whodoes.hart.memory`.
    pull: float = 2
    # Between two full glimpses, up to this many frames get a glance, from which nothing is
    # learned. It stands from this logit up, if the target is this near its middle, in box sizes.
    glances: int = 5
    glance_logit: float = 1.4
    glance_reach: float = 0.45
    # Every other glance is spared, if the target's pixels correlate this well with the last one's.
    slide_likeness: float = 0.85
    # How far the velocity and the usual peak follow each frame, and the velocity that is kept.
    velocity_rate: float = 0.15
    peak_rate: float = 0.05
    momentum: float = 0.95
    # The weights of the network's presence and of the peak's fall from its usual, and an offset.
    calibration: tuple[float, float, float] = (0.6, 0.3, -0.3)
    # The logits from which the attention follows an estimate, and from which it is learned.
    follow_logit: float = -2.5
    learn_logit: float = 0.3
    # What the logit loses when a lost target seems to be back where it was, and somewhere else.
    return_doubt: float = 0.3
    jump_doubt: float = 1.2
    # The centre logit from which a place in the sweep gets a close look.
    promising_peak: float = 9
    # A target is swept for in every frame while it is under this logit and lost for no more than
    # this many frames. Otherwise, once in each period.
    eager_logit: float = -2
    eager_frames: int = 60
    sweep_period: int = 4

    def logits(self, presence: Floats, peak_change: Floats) -> Floats:
        """Of each box being on its target."""
        own, fall, offset = self.calibration
        return np.asarray(own * presence + fall * np.minimum(peak_change, 0) + offset)


class TrackerDescription(Description):
    kind: str = KIND
    network: HARTSettings
    habits: Habits
    # The weights that fill each graph.
    graphs: dict[str, list[str]]


@dataclass(frozen=True)
class Estimates:
    """A row for each target. Boxes are in pixels of the frame."""

    boxes: Floats
    attention: Floats
    presence: Floats
    peaks: Floats
    masks: Floats
    states: Floats
    glimpses: Floats


class TrackerModel:
    def __init__(self, name: str | Path, hardware: Hardware) -> None:
        folder = ModelFolder(name, KIND)
        self.description = folder.description(TrackerDescription)
        if absent := {"glimpse", "start", "step"} - set(self.description.graphs):
            raise folder.damaged(f"its graphs lack {min(absent)}")
        weights = folder.weights()
        self._graphs = {
            graph: folder.graph(
                {key: weights[key] for key in keys if key in weights}, 1, f"{graph}.onnx"
            )
            for graph, keys in self.description.graphs.items()
        }
        self._v1 = load_pretrained("resnet18", hardware)

    def _see(self, frame: Pixels, attention: Floats, side: int) -> dict[str, Floats]:
        places = (np.arange(side, dtype=np.float32) + 0.5) / side
        crops = cut([frame] * len(attention), attention, side)
        (glimpses,) = self._graphs["glimpse"](**crops, places=places)
        fine, coarse = self._v1(pixels=glimpses)
        place = (attention / (frame.shape[1::-1] * 2)).astype(np.float32)
        return {"fine": fine, "coarse": coarse, "place": place, "glimpses": glimpses}

    def start(self, frame: Pixels, attention: Floats) -> tuple[Floats, Floats]:
        """The first state of the target in the middle of each attention box, and its glimpse."""
        seen = self._see(frame, attention, self.description.network.glimpse)
        return self._graphs["start"](**seen)[0], seen["glimpses"]

    def step(
        self, frame: Pixels, attention: Floats, states: Sequence[Floats], rates: Floats | None
    ) -> Estimates:
        """Without `rates`, a glance at the middle of the attention, which leaves the states be."""
        network, inputs = self.description.network, {"state": np.array(states)}
        inputs["pull"] = np.full((len(attention), 1), self.description.habits.pull, np.float32)
        if rates is None:
            span = geometry.sizes(attention) * network.glance / network.glimpse
            attention = geometry.around(geometry.centres(attention), span)
            seen = self._see(frame, attention, network.glance)
            outputs = [
                *self._graphs["glance"](
                    **seen, **inputs, rates=np.zeros((len(attention), 2), np.float32)
                ),
                inputs["state"],
            ]
        else:
            seen = self._see(frame, attention, network.glimpse)
            outputs = self._graphs["step"](**seen, **inputs, rates=rates.astype(np.float32))
        boxes, following = geometry.from_shares(np.array(outputs[:2]), attention)
        presence, peaks, masks, new = outputs[2:]
        return Estimates(boxes, following, presence, peaks, masks, new, seen["glimpses"])

    def search(self, frame: Pixels, window: Floats, state: Floats) -> Floats:
        """Logits of the centre, as (rows, columns), over a window of the sweep."""
        seen = self._see(frame, window[None], self.description.network.glimpse * ZOOM)
        return np.asarray(self._graphs["search"](**seen, state=state[None])[0][0])
