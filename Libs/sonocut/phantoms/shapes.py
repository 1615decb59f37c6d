"""Lesion shapes, and boxes round them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

MARGINS = {"snug": (-0.03, 0.12), "loose": (0.10, 0.45), "wide": (0.45, 0.80), "uneven": (-0.03, 0.60)}
"""How far each side of a box lies outside the lesion, as a share of the lesion's extent."""


@dataclass(frozen=True)
class Phantom:
    """A simulated scan and its truth."""

    image: np.ndarray
    mask: np.ndarray
    box: tuple[int, ...]
    spacing: tuple[float, ...]
    parts: dict[str, np.ndarray] = field(default_factory=dict)


def blob(
    coordinates: Sequence[np.ndarray] | np.ndarray,
    centre: Sequence[float] | np.ndarray,
    radii: Sequence[float] | np.ndarray,
    rng: np.random.Generator,
    lobes: float = 0.05,
) -> np.ndarray:
    """A tilted, lobed ellipse or ellipsoid, as a level that is below 1 inside it."""
    count = len(centre)
    turn = np.linalg.qr(np.eye(count) + rng.normal(0, 0.3, (count, count)))[0]
    offsets = [np.float32(axis - middle) for axis, middle in zip(coordinates, centre, strict=True)]

    def along(direction: np.ndarray) -> np.ndarray:
        return np.asarray(sum(offset * np.float32(w) for offset, w in zip(offsets, direction, strict=True)))

    level = np.sqrt(sum(along(turn[axis] / radii[axis]) ** 2 for axis in range(count))) + np.float32(1e-6)
    waves = sum(
        np.cos(along(rng.normal(0, 2.4, count) / np.mean(radii)) / level + np.float32(rng.uniform(0, 6.3)))
        for _ in range(5)
    )
    return level / (1 + np.float32(lobes) * np.tanh(waves / 2) * 1.5)


def box_round(mask: np.ndarray, kind: str, rng: np.random.Generator) -> tuple[int, ...]:
    """A box as a user of the given kind (a key of `MARGINS`) might draw it, clipped to the image."""
    where = np.nonzero(mask)
    low, high = np.min(where, axis=1), np.max(where, axis=1) + 1
    before, after = rng.uniform(*MARGINS[kind], (2, mask.ndim)) * (high - low)
    corners = np.r_[np.maximum(low - before, 0), np.minimum(high + after, mask.shape)]
    return tuple(int(value) for value in corners.round())
