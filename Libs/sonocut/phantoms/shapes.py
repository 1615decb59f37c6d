"""Lesion shapes, and boxes round them.

A shape is a level at each position: 0 at its centre, 1 on its border, and more outside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sonocut.crop.box import Box

MARGINS = {"snug": (-0.03, 0.12), "loose": (0.10, 0.45), "wide": (0.45, 0.80), "uneven": (-0.03, 0.60)}
"""How far each side of a box lies outside the lesion, as a share of the lesion's extent."""

_TILT = 0.3
"""The spread of a blob's axes about the array's, in about radians."""
_WAVES = 5
"""A blob's border is bent by this many waves, each of random direction and phase."""
_WAVE_NUMBER = 2.4
"""The spread of their frequencies, in radians a radius."""
_PHASES = (0, 6.3)
_WAVE_GAIN = 1.5
_LEAST_LEVEL = np.float32(1e-6)


@dataclass(frozen=True)
class Phantom:
    """A simulated scan and its truth."""

    image: np.ndarray
    mask: np.ndarray
    box: Box
    spacing: tuple[float, ...]
    """In mm, along the array's axes."""
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    """Further masks, by name."""


def positions(shape: Sequence[int], spacing: Sequence[float] | np.ndarray) -> Sequence[np.ndarray]:
    """Where the cells lie in mm: one array for each axis, which broadcast to `shape`."""
    lines = [np.arange(count) * step for count, step in zip(shape, spacing, strict=True)]
    return np.meshgrid(*lines, indexing="ij", sparse=True)


def _along(offsets: Sequence[np.ndarray], direction: np.ndarray) -> np.ndarray:
    """The dot product of each position with a direction."""
    terms = [offset * np.float32(share) for offset, share in zip(offsets, direction, strict=True)]
    return np.asarray(sum(terms))


def blob(
    coordinates: Sequence[np.ndarray] | np.ndarray,
    centre: Sequence[float] | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    rng: np.random.Generator,
    lobes: float = 0.05,
) -> np.ndarray:
    """A tilted ellipse or ellipsoid with a wavy border, as a level that is below 1 inside it.

    `coordinates` has one array of positions for each axis. `lobes` is about the waves' height, in radii.
    """
    ndim = len(centre)
    axes, _ = np.linalg.qr(np.eye(ndim) + rng.normal(0, _TILT, (ndim, ndim)))
    offsets = [np.asarray(position - middle, np.float32) for position, middle in zip(coordinates, centre, strict=True)]
    squares = [_along(offsets, axis / radius) ** 2 for axis, radius in zip(axes, radii, strict=True)]
    level = np.sqrt(sum(squares)) + _LEAST_LEVEL

    waves = np.zeros_like(level)
    for _ in range(_WAVES):
        wave_vector = rng.normal(0, _WAVE_NUMBER, ndim) / np.mean(radii)
        phase = np.float32(rng.uniform(*_PHASES))
        waves += np.cos(_along(offsets, wave_vector) / level + phase)
    swelling = np.float32(lobes) * np.tanh(waves / 2) * _WAVE_GAIN
    return np.asarray(level / (1 + swelling))


def box_round(mask: np.ndarray, kind: str, rng: np.random.Generator) -> Box:
    """A box as a user of the given kind (a key of `MARGINS`) might draw it, clipped to the image."""
    exact = Box.around(mask)
    before, after = rng.uniform(*MARGINS[kind], (2, mask.ndim)) * exact.size
    low = np.round(exact.low - before)
    high = np.round(exact.high + after)
    return Box.from_corners(low, high).clipped(mask.shape)
