"""Prompts as users give them, simulated from an expert's outline. Positions are continuous, as in `Guide`."""

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

CALIPER_NOISE = 0.02
"""The spread of each caliper on each axis, as a share of the longer diameter."""

_BORDER_POINTS = 256
_DIRECTIONS = np.stack([np.cos(np.radians(np.arange(180))), np.sin(np.radians(np.arange(180)))])
_CHORD_PLACES = np.linspace(0.02, 0.98, 49)
_DRIFT = 0.18
"""At a slack of 1, the spread of each way in which an outline strays, as a share of its size."""


def border_of(mask: np.ndarray) -> np.ndarray:
    """Evenly spaced points, in order, round the largest piece of a mask."""
    contour = max(find_contours(np.pad(mask, 1), 0.5), key=len) - 0.5
    steps = np.linalg.norm(np.diff(contour, axis=0), axis=1)
    travelled = np.r_[0, steps.cumsum()]
    places = np.linspace(0, travelled[-1], _BORDER_POINTS, endpoint=False)
    return np.stack([np.interp(places, travelled, axis) for axis in contour.T], axis=1)


def true_calipers(border: np.ndarray) -> np.ndarray:
    """The ends of the longest chord, then of the widest chord at right angles to it."""
    projections = border @ _DIRECTIONS
    longest = projections[:, np.ptp(projections, axis=0).argmax()]
    start = border[longest.argmin()]
    end = border[longest.argmax()]
    length = np.linalg.norm(end - start)
    along = (end - start) / length
    across = np.array([-along[1], along[0]])

    # Where each segment of the border meets each of many lines at right angles to the longest chord.
    ahead = (border - start) @ along - length * _CHORD_PLACES[:, None]
    aside = (border - start) @ across
    next_ahead = np.roll(ahead, -1, axis=1)
    meets = (ahead <= 0) != (next_ahead <= 0)
    share = ahead / np.where(meets, ahead - next_ahead, 1)
    meeting = aside + share * (np.roll(aside, -1) - aside)
    lowest = np.where(meets, meeting, np.inf).min(axis=1)
    highest = np.where(meets, meeting, -np.inf).max(axis=1)

    widest = (highest - lowest).argmax()
    foot = start + along * length * _CHORD_PLACES[widest]
    return np.array([start, end, foot + across * lowest[widest], foot + across * highest[widest]])


def placed_calipers(border: np.ndarray, rng: np.random.Generator, noise: float = CALIPER_NOISE) -> np.ndarray:
    """The true calipers, each moved a little."""
    calipers = true_calipers(border)
    length = np.linalg.norm(calipers[1] - calipers[0])
    return np.asarray(calipers + rng.normal(0, noise * length, calipers.shape))


def strayed_border(border: np.ndarray, slack: float, rng: np.random.Generator) -> np.ndarray:
    """The border as a neighbouring frame might have it: smoothed, grown or shrunk, stretched, dented and moved."""
    spread = _DRIFT * slack
    smooth = ndimage.gaussian_filter1d(border, rng.uniform(1, 8), axis=0, mode="wrap")
    centre = smooth.mean(axis=0)
    dents = ndimage.gaussian_filter1d(rng.standard_normal(len(border)), rng.uniform(7, 24), mode="wrap")
    dents = (dents - dents.mean()) / dents.std() * abs(rng.normal(0, 1.2 * spread))
    growth = rng.normal(0, 1.5 * spread)
    stretch = np.eye(2) + rng.normal(0, 0.5 * spread, (2, 2))
    shift = rng.normal(0, 0.5 * spread, 2) * np.ptp(border, axis=0)
    offsets = (smooth - centre) * np.exp(growth + dents)[:, None]
    return np.asarray(centre + shift + offsets @ stretch)
