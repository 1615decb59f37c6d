"""A closed, smooth boundary round the box's centre: the shape constraint that Xu leaves as future work.

The boundary is one radius for each of many rays. Neighbouring rays form a Markov chain, solved for
several guesses of the lesion's size and brightness at once; each guess counts by how well it fits.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import softmax

RAYS, STEPS, REACH = 48, 44, 1.3
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
RADII = (np.arange(STEPS) + 0.5) * REACH / STEPS
"""In units of the box's half-sides."""
_SIZES = np.array([0.45, 0.55, 0.65, 0.77, 0.9])
_TO_SIDE = 1 / np.maximum(np.abs(np.sin(ANGLES)), np.abs(np.cos(ANGLES)))[:, None]


@dataclass(frozen=True)
class Weights:
    """What each kind of evidence counts for, in log-odds a ray."""

    edge: float = 1.0
    bright_edge: float = 0.225
    any_edge: float = 6.2
    region: float = 0.5
    candidate: float = 0.25
    shape: float = 4.5
    bend: float = 0.03
    trust: float = 0.025
    dark: float = 0.5
    large: float = 6.0
    blur: float = 0.5
    cap: float = 2.3
    far_edge: float = 1.0
    texture: float = 0.025


def to_polar(plane: np.ndarray) -> np.ndarray:
    """A square plane on the rays; its edge is repeated beyond it."""
    place = [(np.outer(wave(ANGLES), RADII) + 1) * len(plane) / 2 - 0.5 for wave in (np.sin, np.cos)]
    return np.asarray(ndimage.map_coordinates(plane.astype(np.float32), place, order=1, mode="nearest"))


def _evidence(grey: np.ndarray, candidate: np.ndarray, weights: Weights) -> np.ndarray:
    """Log-odds (brightness guess, size guess, ray, radius) that the boundary passes there."""
    grey = (grey - grey.mean()) / (grey.std() or 1)
    near, far = (
        ndimage.gaussian_filter(grey, (0.6 * width, weights.blur * width), (0, 1), mode=("wrap", "nearest")) * width
        for width in (1, 2.5)
    )
    unit = (np.abs(near).mean() or 1) * weights.cap
    near, far = np.tanh(near / unit), np.tanh(far / unit / 2)
    rough = ndimage.gaussian_filter(np.abs(near), (1.5, 2.5), (0, 1), mode=("wrap", "nearest")) * 10
    within = _SIZES[:, None] > RADII
    ring = ~within & (_SIZES[:, None] + 0.3 > RADII)
    inner, outer = ((part * RADII) @ grey.mean(0) / (part @ RADII) for part in (within, ring))
    likeness = np.tanh((outer - inner)[:, None, None] * ((outer + inner)[:, None, None] / 2 - grey))
    shared = (
        weights.any_edge * np.abs(near)
        + weights.texture * rough
        + weights.region * np.cumsum(likeness, -1) / 5
        + weights.candidate * np.cumsum(candidate - 0.5, -1) / 5
    )
    shared -= shared.mean(-1, keepdims=True)
    shared -= weights.shape * (np.log(RADII) - np.log(_SIZES)[:, None, None]) ** 2 + 30 * (RADII > _TO_SIDE * 1.02)
    rise = near + weights.far_edge * far
    return np.stack([shared + weights.edge * rise, shared - weights.bright_edge * rise])


def _limits(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Log-odds that keep the boundary beyond each inside point and short of each outside point."""
    limits = np.zeros((RAYS, STEPS))
    for sign, points in ((1, inside), (-1, outside)):
        for down, across in points:
            ray = round(np.arctan2(down, across) / ANGLES[1]) % RAYS
            limits[ray] -= 25 * np.clip(sign * (np.hypot(down, across) - RADII) / 0.1 + 0.9, 0, 1) ** 2
    return limits


def boundary(
    grey: np.ndarray,
    candidate: np.ndarray,
    points: tuple[np.ndarray, np.ndarray],
    area: float | None,
    smoothness: float,
    weights: Weights = Weights(),
) -> np.ndarray:
    """The median radius on each ray, from polar images. Points and `area` are in units of the box."""
    evidence = (_evidence(grey, candidate, weights) + _limits(*points)).reshape(-1, RAYS, STEPS)
    peak = evidence.max(-1, keepdims=True)
    odds = np.exp(evidence - peak) + 1e-30
    bends = np.subtract.outer(RADII, RADII) ** 2 / np.add.outer(RADII, RADII) * smoothness**2 / weights.bend**2
    moves = (1 + bends / 8) ** -4.0
    moves /= np.sqrt(np.outer(moves.sum(0), moves.sum(0)))
    beliefs, fit = odds.copy(), peak.sum((1, 2))
    for order in (range(-RAYS // 2, RAYS), range(RAYS + RAYS // 2 - 1, -1, -1)):  # half a turn's run-up closes the loop
        message = np.ones((len(odds), STEPS))
        for ray in order:
            counted = 0 <= ray < RAYS
            if counted:
                beliefs[:, ray] *= message
            message = (message * odds[:, ray % RAYS]) @ moves
            total = message.sum(1, keepdims=True)
            message /= total
            fit += counted * np.log(total[:, 0]) / 2
    size_prior = weights.large * _SIZES if area is None else -((np.log(_SIZES**2 * np.pi / 4 / area) / 0.25) ** 2)
    guess = softmax(weights.trust * fit + np.r_[size_prior + weights.dark, size_prior])
    below = np.tensordot(guess, beliefs / beliefs.sum(-1, keepdims=True), 1).cumsum(-1)
    radii = [np.interp(0.5, ray, RADII + RADII[0]) for ray in below]
    return np.asarray(ndimage.gaussian_filter1d(radii, 0.8, mode="wrap"))


def to_field(radii: np.ndarray, size: int) -> np.ndarray:
    """A square field over the box that is positive within the boundary."""
    steps = (np.arange(size) + 0.5) / size * 2 - 1
    angle = np.arctan2(steps[:, None], steps)
    return np.asarray(np.interp(angle, ANGLES, radii, period=2 * np.pi) - np.hypot.outer(steps, steps))
