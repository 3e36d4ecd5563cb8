"""The training photos through the frozen networks."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from whodoes.detect.features import FeatureMap
from whodoes.detect.other_finder import OtherFinder
from whodoes.detect.pairing import Lexicon, choose_pairs
from whodoes.errors import InputError
from whodoes.gtnet.network import GTNet
from whodoes.training.interactions import published
from whodoes.training.interactions.corpus import Corpus, Labelled
from whodoes.training.interactions.looks import Look, Looker, Request, read_look
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.trainer import Seen, fit_projection
from whodoes.training.loop import Run

PROJECTION_PHOTOS = 200


class Photos:
    """The extended design holds their features in memory, and the published one their boxes."""

    def __init__(
        self, corpus: Corpus, recipe: Recipe, run: Run, finder: OtherFinder | None
    ) -> None:
        self._recipe, self._run = recipe, run
        self._looker = first = Looker(recipe.backbone, recipe.detector_pixels, run.hardware, finder)
        if recipe.network.published:
            first = Looker(None, recipe.detector_pixels, run.hardware, finder)
        labelled = [one for one in corpus.scenes if one.photo]
        odds = recipe.pairing.given_odds
        files = self._fill(
            first, [(one.photo, one.given_proposals(odds), None) for one in labelled if one.photo]
        )
        self._files = [
            (one, file)
            for one, file in zip(labelled, files, strict=True)
            if (look := read_look(file)) and len(choose_pairs(look.proposals, recipe.pairing))
        ]
        if not self._files:
            raise InputError(corpus.path, "nobody is found in its photos. Add photos, or --boxes.")
        self._project: Callable[[torch.Tensor], torch.Tensor] = lambda cells: cells
        if recipe.copies:
            self._fill(
                self._looker,
                [
                    published.request(one, change)
                    for one in self._read(self._files)
                    for change in published.changes(one, recipe)
                ],
            )

    def new_network(self, lexicon: Lexicon) -> GTNet:
        """In the shape that these features and words need, with its input statistics fitted."""
        chosen = self._files[:: max(1, len(self._files) // PROJECTION_PHOTOS)]
        first = self.with_features(next(iter(self._read(chosen)))).look
        channels, settings = first.features.cells.shape[2], self._recipe.network
        derived = {
            "channels": channels,
            "components": min(settings.components, channels),
            "embedding_width": 0 if settings.published else first.embeddings.shape[1],
            "text_width": lexicon.words.shape[1],
            "verb_count": len(lexicon.verbs) * settings.published,
        }
        torch.manual_seed(self._recipe.seed)
        network = GTNet(settings.model_copy(update=derived))
        if network.vision is None:
            self._project = lambda cells: cells[..., :1]
        elif network.vision.projection.reduces:
            looks = [self.with_features(one).look for one in self._read(chosen)]
            fit_projection(network.vision.projection, looks)
            self._project = copy.deepcopy(network.vision.projection)
        return network

    def seen(self, network: GTNet) -> list[Seen]:
        if self._recipe.network.published:
            return list(self._read(self._files))
        seen: list[Seen] = []
        for one in self._read(self._files):
            look = self._reduced(one.look)
            mirrored = look.in_mirror(one.labelled.scene.width)
            seen += Seen(one.labelled, False, look), Seen(one.labelled, True, mirrored)
        if network.vision is not None and network.vision.text is not None:
            people = np.concatenate(
                [one.look.embeddings[one.look.proposals.people] for one in seen]
            )
            network.vision.text.usual.copy_(torch.tensor(people).float().mean(0).half())
        return seen

    def with_features(self, one: Seen) -> Seen:
        if not self._recipe.network.published:
            return one
        return replace(one, look=self.projected(published.request(one, None)))

    def projected(self, request: Request) -> Look:
        looker = self._looker
        look = read_look(looker.file(request)) if self._recipe.copies else looker.look(request)
        assert look is not None
        return self._reduced(look)

    def _reduced(self, look: Look) -> Look:
        cells = self._project(torch.tensor(look.features.cells).float()).half().numpy()
        return replace(look, features=FeatureMap(cells, look.features.view))

    def _fill(self, looker: Looker, requests: Sequence[Request]) -> list[Path]:
        """Each process takes its share first. Machines with their own caches then do the rest."""
        run = self._run
        if run.processes > 1:
            looker.fill(requests[run.rank :: run.processes])
            run.wait()
        return looker.fill(requests)

    @staticmethod
    def _read(files: Iterable[tuple[Labelled, Path]]) -> Iterable[Seen]:
        return (Seen(one, False, look) for one, file in files if (look := read_look(file)))
