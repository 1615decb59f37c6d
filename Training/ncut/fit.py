"""Fits the radial outline by gradient descent on its overlap with the truth, then the cut by a coordinate search."""

import dataclasses
import functools
import logging
from collections.abc import Sequence

import numpy as np
import torch

from sonocut.methods.ncut.chain import ChainWeights, inside_chance
from sonocut.methods.ncut.cues import Cues
from sonocut.methods.ncut.cut import CutWeights, corrected
from sonocut.methods.ncut.rays import RADII, to_rays
from Training.ncut.examples import Example, clicked

ANY_BOX_SIZES = (0.38, 0.46, 0.55, 0.66, 0.78, 0.92)
TIGHT_BOX_SIZES = (0.82, 0.9, 0.98)
_BATCH = 32
_LEARNING_RATE = 0.08
_SHARPENING = 3.0
"""Chances are sharpened by this power of their odds, so that the overlap is nearly that of the final outline."""
_LEAST_CHANCE = 1e-4
_DIGITS = 3
_PULLS = (0.02, 0.1, 0.3)
_FIRST_CUT = CutWeights(pull=0.1, share=1.0, clean=0.3, steepness=2.0, blur=4.0, point_share=0.5)
_FACTORS = (2.0, 2.0, 1.4)
"""In each round of the search, each weight is tried at this many times more and less."""
_CLICKED_EVERY = 3

log = logging.getLogger(__name__)


def _first_chain(sizes: tuple[float, ...]) -> ChainWeights:
    """A plain start: any edge counts, and more if it has the sign of the guess."""
    return ChainWeights(
        sizes=sizes,
        size_odds=[0.0] * len(sizes),
        dark_odds=0.5,
        edges=[4.0, 0.0, 0.0, 0.0, 0.0],
        dark_rises=[1.0, 1.0, 0.0, 0.0],
        bright_rises=[-1.0, -1.0, 0.0, 0.0],
        region=0.3,
        roundness=4.0,
        log_bend=-3.5,
        log_trust=-2.5,
    )


def _stacked(cues: Sequence[Cues]) -> Cues:
    names = [field.name for field in dataclasses.fields(Cues)]
    return Cues(**{name: torch.from_numpy(np.stack([getattr(one, name) for one in cues])) for name in names})


def _soft_iou(chance: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """The mean overlap of a batch on the rays, where a step's area grows with its radius."""
    outlined = torch.sigmoid(_SHARPENING * torch.logit(chance, _LEAST_CHANCE))
    step_area = torch.from_numpy(RADII.astype(np.float32))
    shared = (outlined * truth * step_area).sum((1, 2))
    summed = ((outlined + truth) * step_area).sum((1, 2))
    return (shared / (summed - shared)).mean()


def fit_chain(examples: Sequence[Example], sizes: tuple[float, ...], steps: int) -> ChainWeights:
    """The weights of the radial outline, on its own."""
    cues = [example.seen.cues(sizes) for example in examples]
    truths = torch.from_numpy(np.stack([to_rays(example.truth) for example in examples]))
    start = dataclasses.asdict(_first_chain(sizes))
    tensors = {name: torch.tensor(value, requires_grad=True) for name, value in start.items() if name != "sizes"}
    weights = ChainWeights(sizes=sizes, **tensors)
    optimiser = torch.optim.Adam(tensors.values(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    rng = np.random.default_rng(0)
    overlaps = []
    for _ in range(steps):
        batch = rng.integers(len(examples), size=_BATCH)
        chance = inside_chance(_stacked([cues[index] for index in batch]), weights, xp=torch)
        overlap = _soft_iou(chance, truths[batch])
        optimiser.zero_grad()
        (-overlap).backward()
        optimiser.step()
        schedule.step()
        overlaps.append(overlap.item())
    log.info("radial outline: soft IoU %.3f in the last quarter", np.mean(overlaps[-steps // 4 :]))
    rounded = {name: tensor.detach().double().numpy().round(_DIGITS).tolist() for name, tensor in tensors.items()}
    return ChainWeights(sizes=sizes, **rounded)


def _iou(chance: np.ndarray, truth: np.ndarray) -> float:
    is_outlined = chance > 0.5
    shared = truth[is_outlined].sum()
    return float(shared / (truth.sum() + np.count_nonzero(is_outlined) - shared))


class _CutTrials:
    """Scores weights of the cut on examples, some of which are given a correction point."""

    def __init__(self, examples: Sequence[Example], chain: ChainWeights) -> None:
        self._examples = list(examples)
        for index in range(0, len(examples), _CLICKED_EVERY):
            self._examples[index] = clicked(examples[index], examples[index].seen.radial_chance(chain) > 0.5)
        self._chances = [example.seen.radial_chance(chain) for example in self._examples]
        pairs = list(zip(self._examples, self._chances, strict=True))
        self._cuts = {pull: [example.seen.cut(chance, pull) for example, chance in pairs] for pull in _PULLS}

    def score(self, weights: CutWeights) -> float:
        """The mean IoU."""
        trials = zip(self._examples, self._chances, self._cuts[weights.pull], strict=True)
        return float(np.mean([_iou(corrected(chance, cut, weights), example.truth) for example, chance, cut in trials]))


def _variants(weights: CutWeights, name: str, factor: float) -> list[CutWeights]:
    """The weights as they are, and with other values for one of them."""
    value = getattr(weights, name)
    others = _PULLS if name == "pull" else (round(value * factor, _DIGITS), round(value / factor, _DIGITS))
    return [dataclasses.replace(weights, **{name: other}) for other in (value, *others)]


def fit_cut(examples: Sequence[Example], chain: ChainWeights) -> CutWeights:
    """The weights of the cut, for examples that share one paper's graph."""
    trials = _CutTrials(examples, chain)
    score = functools.cache(trials.score)
    best = _FIRST_CUT
    for factor in _FACTORS:
        for field in dataclasses.fields(CutWeights):
            best = max(_variants(best, field.name, factor), key=score)
    log.info(
        "cut: IoU %.4f, and %.4f without it", score(best), score(dataclasses.replace(best, share=0, point_share=0))
    )
    return best
