"""Volumes whose lesions are not round, in the same varied tissue as `varied_lesion`.

Each shape is built round the origin, in units of the volume's shortest side, and is turned at random.
A pair named in the plural is the range that a value is drawn from.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np
from scipy.spatial.transform import Rotation

from sonocut.phantoms.shapes import Phantom, blob, box_round, positions
from sonocut.phantoms.speckle import BEAM_AXIS
from sonocut.phantoms.tissue import varied_tissue
from sonocut.phantoms.varied import DEFAULT_STEP_MM, linear_scan, varied_lesion

Coordinates = Sequence[np.ndarray]
"""The cells' positions: one array for each of the three axes."""

_ORIGIN = np.zeros(3)
_STRETCHES = (0.9, 1.1)
_CORE_RADII = (0.14, 0.17)
_FEWEST_LOBES, _MOST_LOBES = 3, 5
_LOBE_SIZES = (0.55, 0.75)
_LOBE_DISTANCES = (0.8, 1.1)
"""Both in radii of the core."""
_TUBE_RADII = (0.09, 0.12)
_BEND_RADII = (0.2, 0.26)
_BEND_DEGREES = (120, 200)
_LONG_RADII = (0.32, 0.4)
_LENGTHS_OVER_WIDTH = (3, 4)
_MASS_RADII = (0.12, 0.17)
_TOUCHING_DISTANCES = (0.85, 0.95)
_APART_DISTANCES = (1.25, 1.45)
"""Both between the centres of two masses, over the sum of their radii."""


class Solid(StrEnum):
    """The shapes that `solid` makes."""

    LOBED = "lobed"
    """A mass with three to five lobes."""
    CURVED = "curved"
    """A sausage, bent by 120 to 200 degrees."""
    LONG = "long"
    """Three to four times as long as it is wide."""
    TOUCHING = "touching"
    """Two masses that touch. The lesion is both."""
    APART = "apart"
    """Two masses with tissue between them. The lesion is both."""
    NEIGHBOUR = "neighbour"
    """Two masses that touch. The lesion is the first alone."""


def _mass(where: Coordinates, centre: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    return blob(where, centre, radius * rng.uniform(*_STRETCHES, 3), rng)


def _lobed(where: Coordinates, rng: np.random.Generator) -> list[np.ndarray]:
    radius = rng.uniform(*_CORE_RADII)
    level = _mass(where, _ORIGIN, radius, rng)
    for _ in range(rng.integers(_FEWEST_LOBES, _MOST_LOBES + 1)):
        direction = rng.standard_normal(3)
        centre = direction / np.linalg.norm(direction) * radius * rng.uniform(*_LOBE_DISTANCES)
        level = np.minimum(level, _mass(where, centre, radius * rng.uniform(*_LOBE_SIZES), rng))
    return [level]


def _curved(where: Coordinates, rng: np.random.Generator) -> list[np.ndarray]:
    tube_radius = rng.uniform(*_TUBE_RADII)
    bend_radius = rng.uniform(*_BEND_RADII)
    half_bend = np.radians(rng.uniform(*_BEND_DEGREES)) / 2
    sideways, along, outwards = where
    outwards = outwards + bend_radius * (1 + np.cos(half_bend)) / 2  # this centres the arc on the origin
    nearest_angle = np.clip(np.arctan2(along, outwards), -half_bend, half_bend)
    in_plane = np.hypot(along - bend_radius * np.sin(nearest_angle), outwards - bend_radius * np.cos(nearest_angle))
    return [np.hypot(in_plane, sideways) / tube_radius]


def _long(where: Coordinates, rng: np.random.Generator) -> list[np.ndarray]:
    long_radius = rng.uniform(*_LONG_RADII)
    short_radii = long_radius / rng.uniform(*_LENGTHS_OVER_WIDTH, 2)
    return [blob(where, _ORIGIN, [long_radius, *short_radii], rng)]


def _pair(where: Coordinates, distances: tuple[float, float], rng: np.random.Generator) -> list[np.ndarray]:
    radii = rng.uniform(*_MASS_RADII, 2)
    half_way = np.array([radii.sum() * rng.uniform(*distances) / 2, 0, 0])
    return [_mass(where, -half_way, radii[0], rng), _mass(where, half_way, radii[1], rng)]


def _touching(where: Coordinates, rng: np.random.Generator) -> list[np.ndarray]:
    return _pair(where, _TOUCHING_DISTANCES, rng)


def _apart(where: Coordinates, rng: np.random.Generator) -> list[np.ndarray]:
    return _pair(where, _APART_DISTANCES, rng)


_MASSES: dict[Solid, Callable[[Coordinates, np.random.Generator], list[np.ndarray]]] = {
    Solid.LOBED: _lobed,
    Solid.CURVED: _curved,
    Solid.LONG: _long,
    Solid.TOUCHING: _touching,
    Solid.APART: _apart,
    Solid.NEIGHBOUR: _touching,
}
"""For each shape, what gives the level of each of its masses."""


def _turned_positions(shape: Sequence[int], steps: np.ndarray, rng: np.random.Generator) -> Coordinates:
    """The cells' positions from the volume's middle, along three random axes."""
    extent = steps * shape
    from_middle = [
        (place - side / 2) / extent.min() for place, side in zip(positions(shape, steps), extent, strict=True)
    ]
    axes = Rotation.from_quat(rng.standard_normal(4)).as_matrix()
    first, second, third = from_middle
    return [(first * axis[0] + second * axis[1] + third * axis[2]).astype(np.float32) for axis in axes]


def solid(
    seed: int = 0,
    kind: str = Solid.LOBED,
    shape: Sequence[int] = (160, 160, 160),
    spacing: Sequence[float] | None = None,
    box: str = "loose",
) -> Phantom:
    """A volume with a lesion of one of the shapes in `Solid`. `parts` holds each mass, as "mass 1" and so on."""
    kind = Solid(kind)
    rng = np.random.default_rng([seed, list(Solid).index(kind)])
    steps = np.array(spacing or [DEFAULT_STEP_MM] * 3)
    levels = _MASSES[kind](_turned_positions(shape, steps, rng), rng)
    level = np.minimum.reduce(levels)
    parts = {f"mass {index + 1}": (own < 1) & (own == level) for index, own in enumerate(levels)}
    mask = parts["mass 1"] if kind is Solid.NEIGHBOUR else level < 1

    height = np.count_nonzero(mask, axis=BEAM_AXIS).max()
    image = linear_scan(varied_tissue(level, height, rng), steps, rng)
    return Phantom(image, mask, box_round(mask, box, rng), tuple(steps.tolist()), parts)


_SWEEP_SHAPE = (80, 176, 176)
_SWEEP_SPACING = (1.0, 0.45, 0.45)


def stack(seed: int = 0, step_mm: int = 5, box: str = "loose") -> Phantom:
    """Frames `step_mm` apart through a varied lesion of 15 to 45 mm."""
    sweep = varied_lesion(seed, _SWEEP_SHAPE, _SWEEP_SPACING)
    kept = slice(seed % step_mm, None, step_mm)
    mask = sweep.mask[kept].copy()
    spacing = (float(step_mm), *_SWEEP_SPACING[1:])
    return Phantom(sweep.image[kept].copy(), mask, box_round(mask, box, np.random.default_rng(seed)), spacing)
