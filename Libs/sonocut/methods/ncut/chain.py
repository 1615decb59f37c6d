"""A closed, smooth outline round the box's centre: the shape constraint that Xu leaves as future work.

The outline is one radius on each ray, and neighbouring rays form a Markov chain. The chain is solved for several
guesses at once, a dark and a bright lesion of each size, and each guess counts by how well it fits.

The code runs on numpy in use and on torch in fitting. `xp` is whichever of the two modules holds the arrays.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from sonocut.methods.ncut.cues import Cues
from sonocut.methods.ncut.rays import ANGLES, RADII, RAYS

Array = Any

_RUN_UP = RAYS // 4
"""Messages start this many rays early, which closes the loop."""
_LEAST_LOG_ODDS = -25
_TINY = 1e-30
_BEND_TAILS = 4
"""The power of the bends' Student distribution. Its heavy tails allow a corner."""
_AREA_SPREAD = 0.25
"""How far, as a log ratio, a known area is taken to be from the truth."""
_PAST_BOX_ODDS = 30
_BOX_SLACK = 1.02

_TO_BOX_SIDE = 1 / np.maximum(np.abs(np.sin(ANGLES)), np.abs(np.cos(ANGLES)))
_IS_PAST_BOX = _BOX_SLACK * _TO_BOX_SIDE[:, None] < RADII
_SQUARED_BENDS = np.subtract.outer(RADII, RADII) ** 2 / np.add.outer(RADII, RADII)


@dataclass(frozen=True)
class ChainWeights:
    """What each cue counts for, in log-odds. In fitting, each field but `sizes` holds a tensor."""

    sizes: tuple[float, ...]
    """The radii that are guessed, in box units. They are chosen, and the rest is fitted."""
    size_odds: Array
    """For each size."""
    dark_odds: Array
    edges: Array
    """For each of `Cues.edges`."""
    dark_rises: Array
    bright_rises: Array
    """For each of `Cues.rises`, if the lesion is dark and if it is bright."""
    region: Array
    roundness: Array
    """Against a radius that is far from the guess's."""
    log_bend: Array
    """The logarithm of the usual change in radius from ray to ray."""
    log_trust: Array
    """The logarithm of how much a guess's fit counts. Neighbouring rays repeat each other, so it counts little."""


def _array(xp: ModuleType, values: Array) -> Array:
    """Constants as an array of `xp`. A tensor that is being fitted stays as it is."""
    return values if hasattr(values, "requires_grad") else xp.asarray(np.asarray(values, np.float32))


def _border_odds(cues: Cues, weights: ChainWeights, xp: ModuleType) -> Array:
    """The log-odds (..., guesses, RAYS, STEPS) that the border passes each step. The dark guesses come first."""
    off_size = (np.log(RADII) - np.log(weights.sizes)[:, None, None]) ** 2
    by_shape = -weights.roundness * _array(xp, off_size) - _array(xp, _PAST_BOX_ODDS * _IS_PAST_BOX)
    by_edges = cues.edges @ _array(xp, weights.edges)
    by_image = by_edges[..., None, :, :] + weights.region * cues.regions
    shared = by_image - by_image.mean(-1)[..., None] + by_shape + cues.limits[..., None, :, :]
    if_dark = cues.rises @ _array(xp, weights.dark_rises)
    if_bright = cues.rises @ _array(xp, weights.bright_rises)
    return xp.concatenate([shared + if_dark[..., None, :, :], shared + if_bright[..., None, :, :]], -3)


def _moves(weights: ChainWeights, smoothness: float, xp: ModuleType) -> Array:
    """The odds (STEPS, STEPS) of going from one radius to another on the next ray."""
    bend = xp.exp(_array(xp, weights.log_bend)) / smoothness
    moves = (1 + _array(xp, _SQUARED_BENDS) / (2 * _BEND_TAILS * bend**2)) ** -_BEND_TAILS
    totals = moves.sum(0)
    return moves / xp.sqrt(totals[:, None] * totals)


def _normalised(odds: Array) -> Array:
    return odds / odds.sum(-1)[..., None]


def _solved(log_odds: Array, moves: Array, xp: ModuleType) -> tuple[Array, Array]:
    """By passing messages both ways round: each step's chance to be the border, and each guess's log-likelihood."""
    peak = xp.amax(log_odds, -1)
    odds = xp.exp((log_odds - peak[..., None]).clip(_LEAST_LOG_ODDS, 0))
    both_ways = xp.stack([odds, xp.flip(odds, (-2,))])
    on_each_ray = list(xp.moveaxis(both_ways, -2, 0))
    message = xp.ones_like(on_each_ray[0])
    messages, totals = [], []
    for odds_on_ray in on_each_ray[-_RUN_UP:] + on_each_ray:
        messages.append(message)
        passed_on = (message * odds_on_ray) @ moves
        totals.append(passed_on.sum(-1))
        message = passed_on / totals[-1][..., None]

    forwards, backwards = xp.stack(messages[_RUN_UP:], -2)
    beliefs = _normalised(odds * forwards * xp.flip(backwards, (-2,)) + _TINY)
    likelihood_each_way = xp.log(xp.stack(totals[_RUN_UP:])).sum(0)
    return beliefs, peak.sum(-1) + likelihood_each_way.mean(0)


def _guess_odds(weights: ChainWeights, area: float | None, xp: ModuleType) -> Array:
    """The log-odds of each guess before the image is seen."""
    size_odds = weights.size_odds
    if area is not None:
        areas = np.pi / 4 * np.square(weights.sizes)
        size_odds = -((np.log(areas / area) / _AREA_SPREAD) ** 2)
    size_odds = _array(xp, size_odds)
    return xp.concatenate([size_odds + weights.dark_odds, size_odds])


def inside_chance(
    cues: Cues, weights: ChainWeights, smoothness: float = 1.0, area: float | None = None, xp: ModuleType = np
) -> Array:
    """The chance (..., RAYS, STEPS) that each step lies in the lesion. `area` is its known share of the box."""
    beliefs, likelihood = _solved(_border_odds(cues, weights, xp), _moves(weights, smoothness, xp), xp)
    guess_odds = _guess_odds(weights, area, xp) + xp.exp(_array(xp, weights.log_trust)) * likelihood
    guess_chance = _normalised(xp.exp(guess_odds - xp.amax(guess_odds, -1)[..., None]))
    border_chance = (guess_chance[..., None, None] * beliefs).sum(-3)
    return 1 - border_chance.cumsum(-1) + border_chance / 2
