"""`whodoes train interactions`: from labels to a model folder."""

import copy
import logging
import shutil
from pathlib import Path

import numpy as np
import torch

from whodoes.detect.model import Calibration, InteractionDescription
from whodoes.errors import InputError
from whodoes.gtnet.network import GTNet
from whodoes.runtime import hub
from whodoes.runtime.network import Hardware
from whodoes.training.interactions.calibrate import calibrate, candidate_map, judge_photos
from whodoes.training.interactions.corpus import Corpus, read_corpus
from whodoes.training.interactions.lexicon import build_lexicon
from whodoes.training.interactions.looks import LookCache
from whodoes.training.interactions.recipes import Recipe
from whodoes.training.interactions.samples import Sampler
from whodoes.training.interactions.save import save_model
from whodoes.training.interactions.trainer import Seen, Trainer, fit_projection, load_seen
from whodoes.training.loop import checkpoint_folder
from whodoes.vocabulary import OBJECT_NEEDED_VERBS, OBJECTS

log = logging.getLogger(__name__)


def train_interactions(labels: Path, out: Path, recipe: Recipe, hardware: Hardware) -> None:
    """Run again after a kill, it goes on from the last finished epoch."""
    corpus = read_corpus(labels)
    torch.set_num_threads(hardware.cores)
    torch.manual_seed(recipe.seed)
    network = GTNet(recipe.network)
    seen = look_at(corpus, network, recipe, hardware)
    held_out = [one for one in seen if one.labelled.held_out(recipe.held_out)]
    rest = [one for one in seen if not one.labelled.held_out(recipe.held_out)]
    if not rest:
        raise InputError(labels, "the detector finds nobody in the training photos. Add photos.")
    lexicon = build_lexicon(corpus, hardware)
    trainer = Trainer(network, Sampler(lexicon, corpus.verbs), recipe, hardware.device)
    checkpoints = checkpoint_folder(out, (recipe, corpus.scenes))

    boxes_only = [one for one in corpus.scenes if one.photo is None]
    trainer.fit_layout(rest, boxes_only, checkpoints / "layout.safetensors")
    calibration, scores = Calibration(), {}
    if held_out:
        trial = copy.deepcopy(trainer)
        if recipe.network.pixels:
            trial.fit_vision(rest, checkpoints / "trial.safetensors")
        verdicts = judge_photos(trial, held_out)
        calibration = calibrate(verdicts)
        scores = {"held-out mAP over proposed pairs": round(candidate_map(verdicts), 2)}
        log.info("Held-out mAP over the proposed pairs: %.1f", *scores.values())
    if recipe.network.pixels:
        trainer.fit_vision(seen, checkpoints / "vision.safetensors")

    description = InteractionDescription(
        built_on={file.repository: file.revision for file in (hub.DETR, hub.SIGLIP)},
        recipe=recipe.model_dump(exclude={"backbone", "detector_pixels", "network"}),
        data=corpus.sources,
        scores=scores,
        backbone=recipe.backbone,
        detector_pixels=recipe.detector_pixels,
        network=recipe.network,
        objects=OBJECTS,
        verbs=corpus.verbs,
        objectless_verbs=tuple(verb for verb in corpus.verbs if verb not in OBJECT_NEEDED_VERBS),
        calibration=calibration,
    )
    save_model(out, network, lexicon, description)
    shutil.rmtree(checkpoints.parent)


def look_at(corpus: Corpus, network: GTNet, recipe: Recipe, hardware: Hardware) -> list[Seen]:
    """Pass the photos through the frozen networks, and fit GTNet's fixed input statistics."""
    photos = [one for one in corpus.scenes if one.photo]
    cache = LookCache(recipe.backbone, recipe.detector_pixels, hardware)
    files = cache.fill([one.photo for one in photos if one.photo])
    vision = network.vision
    if vision is None:
        return list(load_seen(photos, files, lambda cells: cells[..., :1]))
    fit_projection(vision.projection, files)
    seen = list(load_seen(photos, files, vision.projection))
    if vision.text is not None and seen:
        people = np.concatenate([one.look.embeddings[one.look.proposals.people] for one in seen])
        vision.text.usual.copy_(torch.tensor(people).float().mean(0).half())
    return seen
