"""Any `transformers` object detector in DETR's place."""

import hashlib
import threading
from importlib.util import find_spec

import numpy as np

from whodoes import boxes as geometry
from whodoes.boxes import Floats
from whodoes.detect.proposals import (
    MIN_OBJECT_SCORE,
    ODDS_RATIO,
    Proposals,
    with_odds,
    worth_pairing,
)
from whodoes.errors import ModelError, UsageError, missing_extra
from whodoes.media.photo import Photo
from whodoes.runtime.hub import check_reachable, hub_errors, is_here
from whodoes.runtime.network import Hardware
from whodoes.vocabulary import Objects, is_person


def check_detector_fits(backbone: str) -> None:
    if backbone == "detr":
        raise UsageError(
            "this model reads DETR's features, so it takes no other detector. Use default."
        )


class OtherFinder:
    """`name` is a hub repository or a folder. `objects` are the `known` ones, and then its own."""

    def __init__(self, name: str, known: Objects, hardware: Hardware) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise ModelError(missing_extra("Another detector", "train"))
        with hub_errors(name, "the detector"):
            if not (here := is_here(name)):
                check_reachable()
            import torch
            import transformers

            from whodoes.runtime.gpu import device_errors

            self._network = transformers.AutoModelForObjectDetection.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False, local_files_only=here
            )
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                name, trust_remote_code=False, local_files_only=here
            )
        torch.set_num_threads(hardware.cores)
        labels = self._network.config.id2label
        if not any(map(is_person, labels.values())):
            raise ModelError(f'{name}: it has no class "person". Use a detector that finds people.')
        self.objects, digest = Objects([*known.added, *labels.values()]), hashlib.sha256()
        for weight in self._network.parameters():
            digest.update(weight.detach().float().cpu().numpy().tobytes())
        # For caches: a folder's name stays when it is trained again.
        self.name = f"{name}@{digest.hexdigest()[:12]}"
        with device_errors(hardware.device):
            self._network.to(hardware.device)
        self._device = hardware.device
        self._labels = {at: self.objects.index(label) for at, label in labels.items()}
        # One photo at a time, since PyTorch spreads each over all the cores.
        self._turn = threading.Lock()

    def __call__(
        self, photo: Photo, window: Floats, pixels: int | None = None
    ) -> tuple[Proposals, None]:
        """What is in a window of the photo. The detector chooses its own input size."""
        import torch

        from whodoes.runtime.gpu import device_errors

        size = (geometry.sizes(window) * photo.picture.width / photo.width).round().clip(8)
        picture = photo.crop(window, (int(size[0]), int(size[1]))).copy()
        with self._turn, device_errors(self._device), torch.inference_mode():
            inputs = self._processor(picture, return_tensors="pt").to(self._device)
            outputs = self._network(**inputs)
            (best,) = self._processor.post_process_object_detection(
                outputs, MIN_OBJECT_SCORE / ODDS_RATIO, [(1, 1)]
            )
        shares, scores = (best[part].float().cpu().numpy() for part in ("boxes", "scores"))
        labels = np.array([self._labels[at] for at in best["labels"].tolist()], np.int64)
        # A softmax with a class for "nothing" scores as DETR does. Sigmoids score lower.
        if outputs.logits.shape[-1] == len(self._labels):
            scores = with_odds(scores, ODDS_RATIO)
        found = Proposals(geometry.from_shares(shares.clip(0, 1), window), labels, scores)
        return worth_pairing(found), None
