"""`whodoes train interactions` from the start: from labels to a model folder."""

import copy
import logging
from collections.abc import Sequence
from pathlib import Path

from whodoes.detect.model import Calibration, InteractionDescription
from whodoes.detect.other_finder import OtherFinder, check_detector_fits
from whodoes.detect.pairing import Lexicon
from whodoes.errors import InputError
from whodoes.gtnet.network import GTNet
from whodoes.runtime import hub
from whodoes.runtime.network import Hardware
from whodoes.training.interactions import published
from whodoes.training.interactions.calibrate import calibrate, candidate_map, judge_photos
from whodoes.training.interactions.corpus import Corpus
from whodoes.training.interactions.extended import fit_layout, fit_vision
from whodoes.training.interactions.lexicon import build_lexicon
from whodoes.training.interactions.looks import backbone_graph
from whodoes.training.interactions.photos import Photos
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.samples import Sampler
from whodoes.training.interactions.save import save_model
from whodoes.training.interactions.trainer import Seen, Trainer
from whodoes.training.loop import Run
from whodoes.vocabulary import OBJECTS

log = logging.getLogger(__name__)


def train_interactions(
    corpus: Corpus, out: Path, recipe: Recipe, hardware: Hardware, detector: str | None = None
) -> None:
    """Run again after a kill, it goes on from the last finished epoch."""
    run = Run(out, (recipe, corpus, detector), hardware, recipe.precision)
    network, lexicon, description = fit_gtnet(corpus, recipe, run, detector)
    backbone = backbone_graph(recipe.backbone if recipe.network.pixels else None)
    run.finish(lambda: save_model(out, network, lexicon, description, backbone))


def fit_gtnet(
    corpus: Corpus, recipe: Recipe, run: Run, detector: str | None = None
) -> tuple[GTNet, Lexicon, InteractionDescription]:
    lexicon, finder = build_lexicon(corpus, recipe, run.hardware), None
    if detector:
        check_detector_fits(recipe.backbone)
        finder = OtherFinder(detector, corpus.objects, run.hardware)
        lexicon = lexicon.including(finder.objects.added)
    photos = Photos(corpus, recipe, run, finder)
    network = photos.new_network(lexicon)
    sampler = Sampler(lexicon, corpus.verbs, recipe.pairing)
    trainer = Trainer(network, sampler, recipe, run.hardware.device)
    seen = photos.seen(network)
    held_out = [one for one in seen if one.labelled.held_out(recipe.held_out)]
    rest = [one for one in seen if not one.labelled.held_out(recipe.held_out)]
    if not rest:
        raise InputError(corpus.path, "every photo with a person is held out. Add photos.")

    def fit(trainer: Trainer, stage: str, seen: Sequence[Seen]) -> None:
        if recipe.network.published:
            published.fit_whole(trainer, run, stage, seen, photos.projected)
        elif recipe.network.pixels:
            fit_vision(trainer, run, stage, seen)

    if not recipe.network.published:
        fit_layout(trainer, run, rest, [one for one in corpus.scenes if one.photo is None])
    calibration, scores = Calibration(), {}
    if held_out:
        fit(trial := copy.deepcopy(trainer), "trial", rest)
        verdicts = judge_photos(trial, map(photos.with_features, held_out))
        calibration = calibrate(verdicts)
        scores = {"held-out mAP over proposed pairs": round(candidate_map(verdicts), 2)}
        log.info("Held-out mAP over the proposed pairs: %.1f", *scores.values())
    fit(trainer, "vision", seen)

    built_on = [hub.DETR] if recipe.network.published else [hub.DETR, hub.SIGLIP]
    own = {"backbone", "detector_pixels", "network", "pairing", "glove"}
    description = InteractionDescription(
        built_on={file.repository: file.revision for file in built_on},
        recipe=recipe.model_dump(exclude=own),
        data=[*corpus.sources, *([f"word vectors: {recipe.glove.name}"] if recipe.glove else [])],
        scores=scores,
        backbone=recipe.backbone,
        detector_pixels=recipe.detector_pixels,
        network=network.settings,
        pairing=recipe.pairing,
        objects=(*OBJECTS, *lexicon.objects.added),
        verbs=corpus.verbs,
        objectless_verbs=corpus.objectless_verbs(),
        several_object_verbs=corpus.several_object_verbs(),
        calibration=calibration,
    )
    return network, lexicon, description
