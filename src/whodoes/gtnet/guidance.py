"""Section 3.2: spatial and semantic guidance."""

import torch
from torch import Tensor, nn

from whodoes.gtnet.inference import lis
from whodoes.gtnet.pairs import PairLinear, both
from whodoes.gtnet.settings import GTNetSettings

GEOMETRY_WIDTH = 71
SMALLEST_SIDE = 1e-3
SMALLEST_UNPADDED_MAP = 16


def spatial_maps(person: Tensor, thing: Tensor, frame: Tensor, size: int) -> Tensor:
    """The two-channel map of each pair over the whole picture: (batch, pairs, 2, size, size).

    A cell holds the share of it that the box covers, so a box smaller than a cell still shows.
    """
    corners = torch.stack([person, thing], 2) / frame.repeat(1, 2)[:, None, None] * size
    edges = torch.arange(size, dtype=corners.dtype, device=corners.device)
    low, high = corners[..., :2, None], corners[..., 2:, None]
    covered = (torch.minimum(high, edges + 1) - torch.maximum(low, edges)).clamp_min(0)
    return covered[..., 1, :, None] * covered[..., 0, None, :]


def _squash(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()


def _describe(boxes: Tensor, scores: Tensor, frame: Tensor) -> Tensor:
    size = (boxes[..., 2:] - boxes[..., :2]).clamp_min(SMALLEST_SIDE).log()
    margins = torch.cat([boxes[..., :2], frame[:, None] - boxes[..., 2:]], 2).clamp_min(0)
    sure = scores.clamp(1e-3, 1 - 1e-3)
    shape = [size / 2 + 1, size[..., :1] - size[..., 1:], (-50 * margins).exp(), margins]
    return torch.cat([*shape, (sure / (1 - sure)).log() / 3, sure, lis(scores)], 2)


def geometry(boxes: Tensor, scores: Tensor, frame: Tensor, pairs: Tensor) -> Tensor:
    """The numbers that a coarse map cannot hold: (batch, pairs, GEOMETRY_WIDTH)."""
    person, thing = both(boxes, pairs)
    person_size, thing_size = (
        (box[..., 2:] - box[..., :2]).clamp_min(SMALLEST_SIDE) for box in (person, thing)
    )
    person_centre, thing_centre = ((box[..., :2] + box[..., 2:]) / 2 for box in (person, thing))
    low = torch.maximum(person[..., :2], thing[..., :2])
    reach = torch.minimum(person[..., 2:], thing[..., 2:]) - low
    shared, person_area, thing_area = (
        size[..., :1] * size[..., 1:] for size in (reach.clamp_min(0), person_size, thing_size)
    )
    points = torch.cat([thing, thing_centre], 2) - person_centre.repeat(1, 1, 3)
    on_person = _squash(2 * points / person_size.repeat(1, 1, 3))
    from_head = (thing_centre[..., 1:] - person[..., 1:2]) / person_size[..., :1]
    waves = torch.cat([on_person * 3, on_person[..., 4:] * 7, _squash(from_head) * 5], 2)
    about_person, about_thing = both(_describe(boxes, scores[..., None], frame), pairs)
    relation = [
        on_person,
        on_person[..., 4:].abs(),
        waves.sin(),
        waves.cos(),
        _squash(from_head),
        _squash((person - thing_centre.repeat(1, 1, 2)) / thing_size.repeat(1, 1, 2)),
        _squash(4 * reach / person_area.sqrt()),
        _squash(reach / thing_size),
        (thing_size / person_size).log(),
        (thing_area / person_area).log() / 2,
        shared / person_area,
        shared / thing_area,
        shared / (person_area + thing_area - shared),
        (shared > 0).to(shared.dtype),
        about_thing,
    ]
    real = (pairs[..., 1:] > 0).to(boxes.dtype)
    return torch.cat([torch.cat(relation, 2) * real, about_person, real], 2)


class SpatialGuidance(nn.Module):
    """f_S, from the two-channel map and, in the extended design, the pair's geometry."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.size, self.value = settings.map_size, settings.map_value
        first, second = settings.map_channels
        padding = 2 if self.size < SMALLEST_UNPADDED_MAP else 0
        self.convolutions = nn.Sequential(
            nn.Conv2d(2, first, 5, padding=padding),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Conv2d(first, second, 5, padding=padding),
            nn.MaxPool2d(2),
            nn.ReLU(),
        )
        self.geometry = None
        if not settings.published:
            self.geometry = nn.Sequential(nn.Linear(GEOMETRY_WIDTH, settings.width), nn.ReLU())
        self.fc_s = nn.Linear(second + settings.width * bool(self.geometry), settings.width)

    def forward(self, boxes: Tensor, scores: Tensor, frame: Tensor, pairs: Tensor) -> Tensor:
        maps = spatial_maps(*both(boxes, pairs), frame, self.size).flatten(0, 1) * self.value
        outline = self.convolutions(maps.contiguous(memory_format=torch.channels_last)).mean((2, 3))
        parts = [outline.reshape(*pairs.shape[:2], -1)]
        if self.geometry is not None:
            parts.append(self.geometry(geometry(boxes, scores, frame, pairs)))
        f_s: Tensor = self.fc_s(torch.cat(parts, 2))
        return f_s.relu()


class SemanticGuidance(nn.Module):
    """f_W, from the word vectors of the person and the object."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        self.fc_w = PairLinear(settings.text_width, settings.width)
        # Open at first: a closed gate passes no gradient to the vector that it guides.
        nn.init.ones_(self.fc_w.person.bias)

    def forward(self, words: Tensor, pairs: Tensor) -> Tensor:
        f_w: Tensor = self.fc_w(words, words, pairs)
        return f_w.relu()


class Guide(nn.Module):
    """Equations 3 and 10, or table 3's concatenation in their place."""

    def __init__(self, settings: GTNetSettings) -> None:
        super().__init__()
        joined = settings.guidance == "concatenation"
        self.join = nn.Linear(3 * settings.width, settings.width) if joined else None

    def forward(self, vector: Tensor, f_s: Tensor, f_w: Tensor) -> Tensor:
        if self.join is None:
            return vector * f_s * f_w
        guided: Tensor = self.join(torch.cat([vector, f_s, f_w], -1))
        return guided.relu()
