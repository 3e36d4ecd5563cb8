"""A trained HART, as it is stored and run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from whodoes.boxes import Floats, Pixels
from whodoes.hart.settings import HARTSettings
from whodoes.runtime.folder import Description, ModelFolder
from whodoes.runtime.network import Hardware
from whodoes.runtime.store import load_pretrained
from whodoes.track.crops import cut

KIND = "tracker"


class Habits(BaseModel):
    """How a tracker uses its network from frame to frame. None of it is trained."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # How far the filters, the recent template and the box's size follow each frame.
    filter_rate: float = 0.1
    template_rate: float = 0.05
    size_rate: float = 0.4
    # The preference for the attention's middle: see `whodoes.hart.memory.locate`.
    pull: float = 6
    # How far the velocity and the usual peak follow each frame, and the velocity that is kept.
    velocity_rate: float = 0
    peak_rate: float = 0.05
    momentum: float = 0.95
    # The weights of the network's presence and of the peak's fall from its usual, and an offset.
    calibration: tuple[float, float, float] = (1, 0, 0)
    # The logits from which the attention follows an estimate, and from which it is learned.
    follow_logit: float = -1
    learn_logit: float = 0.5
    # What the logit loses when a lost target seems to be back where it was, and somewhere else.
    return_doubt: float = 0.5
    jump_doubt: float = 2
    # The centre logit from which a place in the sweep gets a close look.
    promising_peak: float = 2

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
    """A row for each target. Boxes are shares of the attention that was looked through."""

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
        weights = folder.weights()
        self._graphs = {
            graph: folder.graph(
                {key: weights[key] for key in keys if key in weights}, 1, f"{graph}.onnx"
            )
            for graph, keys in self.description.graphs.items()
        }
        self._v1 = load_pretrained("resnet18", hardware)

    def _see(self, frame: Pixels, attention: Floats, zoom: int = 1) -> dict[str, Floats]:
        side = self.description.network.glimpse * zoom
        places = (np.arange(side, dtype=np.float32) + 0.5) / side
        crops = cut([frame] * len(attention), attention, side)
        (glimpses,) = self._graphs["glimpse"](**crops, places=places)
        fine, coarse = self._v1(pixels=glimpses)
        place = (attention / (frame.shape[1::-1] * 2)).astype(np.float32)
        return {"fine": fine, "coarse": coarse, "place": place, "glimpses": glimpses}

    def start(self, frame: Pixels, attention: Floats) -> tuple[Floats, Floats]:
        """The first state of the target in the middle of each attention box, and its glimpse."""
        seen = self._see(frame, attention)
        return self._graphs["start"](**seen)[0], seen["glimpses"]

    def step(
        self, frame: Pixels, attention: Floats, states: Sequence[Floats], rates: Floats
    ) -> Estimates:
        seen = self._see(frame, attention)
        pull = np.full((len(attention), 1), self.description.habits.pull, np.float32)
        inputs = {"state": np.array(states), "rates": rates.astype(np.float32), "pull": pull}
        boxes, following, presence, peaks, masks, new = self._graphs["step"](**seen, **inputs)
        return Estimates(boxes, following, presence, peaks, masks, new, seen["glimpses"])

    def search(self, frame: Pixels, window: Floats, state: Floats, zoom: int) -> Floats:
        """Logits of the centre, as (rows, columns), over a window `zoom` attentions wide."""
        (logits,) = self._graphs["search"](
            **self._see(frame, window[None], zoom), state=state[None]
        )
        return np.asarray(logits[0])
