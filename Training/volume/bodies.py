"""Random solid shapes. They share no code with `sonocut.phantoms`, on which the network is tested.

A body gives a level at any position: 0 at its core, 1 on its border, and more outside. It lies near the origin, and
its thickest part has a radius of about 1. A pair named in the plural is the range that a value is drawn from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

Positions = Sequence[np.ndarray]
"""One array for each axis. They broadcast against each other."""

_STRETCHES = (0.75, 1.3)
_ELONGATIONS = (1.5, 4.5)
_FLATTENINGS = (0.45, 0.8)
_LOBE_COUNTS = (1, 7)
_LOBE_RADII = (0.35, 0.85)
_LOBE_DISTANCES = (0.6, 1.25)
_TUBE_LENGTHS = (3, 12)
_TUBE_TURNS = (0.3, 5.0)
"""From end to end, in radians."""
_TUBE_TWIST = 0.4
_TUBE_TAPERS = (0.7, 1.0)
_TUBE_LINKS = 7
_PARTNER_RADII = (0.6, 1.1)
_TOUCHING_DISTANCES = (0.65, 1.0)
_APART_DISTANCES = (1.05, 1.8)
_NEIGHBOUR_DISTANCES = (0.8, 1.15)
"""All three between the centres of two masses, over the sum of their radii."""
_THIRD_MASS_CHANCE = 0.15
_WAVES = 4
_WAVE_NUMBERS = (1.0, 4.5)
_WAVE_HEIGHTS = (0.0, 0.075)


def direction(rng: np.random.Generator) -> np.ndarray:
    """A random unit vector."""
    vector = rng.standard_normal(3)
    return np.asarray(vector / np.linalg.norm(vector))


def _rotation(rng: np.random.Generator) -> np.ndarray:
    return np.asarray(Rotation.from_quat(rng.standard_normal(4)).as_matrix())


def dot(where: Positions, vector: np.ndarray) -> np.ndarray:
    """The dot product of each position with a vector."""
    first, second, third = vector.tolist()
    return np.asarray(where[0] * first + where[1] * second + where[2] * third)


def _from(where: Positions, origin: np.ndarray) -> Positions:
    return [place - at for place, at in zip(where, origin.tolist(), strict=True)]


@dataclass(frozen=True)
class _Ellipsoid:
    centre: np.ndarray
    radii: np.ndarray
    axes: np.ndarray

    @property
    def bounds(self) -> np.ndarray:
        reach = np.linalg.norm(self.axes * self.radii[:, None], axis=0)
        return np.array([self.centre - reach, self.centre + reach])

    def squared_level(self, where: Positions) -> np.ndarray:
        offsets = _from(where, self.centre)
        return np.asarray(sum(dot(offsets, axis) ** 2 for axis in self.axes / self.radii[:, None]))


@dataclass(frozen=True)
class _Link:
    """A piece of a tube, with round ends."""

    start: np.ndarray
    end: np.ndarray
    radius: float

    @property
    def bounds(self) -> np.ndarray:
        ends = np.array([self.start, self.end])
        return np.array([ends.min(0) - self.radius, ends.max(0) + self.radius])

    def squared_level(self, where: Positions) -> np.ndarray:
        offsets = _from(where, self.start)
        length = float(np.linalg.norm(self.end - self.start))
        along = dot(offsets, (self.end - self.start) / length)
        nearest = np.clip(along, 0, length)
        squared_distance = sum(offset**2 for offset in offsets) - nearest * (2 * along - nearest)
        return np.asarray(np.maximum(squared_distance, 0) / self.radius**2)


_Part = _Ellipsoid | _Link


@dataclass(frozen=True)
class Body:
    """The union of some parts, with waves on its border."""

    parts: Sequence[_Part]
    wave_vectors: np.ndarray
    wave_phases: np.ndarray
    wave_height: float

    @property
    def bounds(self) -> np.ndarray:
        """The two corners of the box round it, but for its waves."""
        corners = np.concatenate([part.bounds for part in self.parts])
        return np.array([corners.min(0), corners.max(0)])

    def level(self, where: Positions) -> np.ndarray:
        """It is below 1 in the body."""
        smooth = np.sqrt(np.minimum.reduce([part.squared_level(where) for part in self.parts]))
        phases = zip(self.wave_vectors, self.wave_phases.tolist(), strict=True)
        waves = sum(np.cos(dot(where, vector) + phase) for vector, phase in phases)
        return np.asarray(smooth / (1 + self.wave_height * waves))


def _mass(centre: np.ndarray, radius: float, rng: np.random.Generator) -> _Ellipsoid:
    stretches = rng.uniform(*_STRETCHES, 3) ** rng.random()
    return _Ellipsoid(centre, radius * stretches, _rotation(rng))


def _round(rng: np.random.Generator) -> list[_Part]:
    radii = rng.uniform(*_STRETCHES, 3)
    return [_Ellipsoid(np.zeros(3), radii, _rotation(rng))]


def _long(rng: np.random.Generator) -> list[_Part]:
    radii = np.array([rng.uniform(*_ELONGATIONS), 1, rng.uniform(*_STRETCHES)])
    return [_Ellipsoid(np.zeros(3), radii, _rotation(rng))]


def _flat(rng: np.random.Generator) -> list[_Part]:
    radii = np.array([rng.uniform(*_FLATTENINGS), 1, rng.uniform(*_STRETCHES)])
    return [_Ellipsoid(np.zeros(3), radii, _rotation(rng))]


def _lobed(rng: np.random.Generator) -> list[_Part]:
    parts: list[_Part] = [_mass(np.zeros(3), 1, rng)]
    for _ in range(rng.integers(*_LOBE_COUNTS)):
        parts.append(_mass(direction(rng) * rng.uniform(*_LOBE_DISTANCES), rng.uniform(*_LOBE_RADII), rng))
    return parts


def _tube(rng: np.random.Generator) -> list[_Part]:
    """It bends, twists and tapers."""
    headings = np.linspace(0, rng.uniform(*_TUBE_TURNS), _TUBE_LINKS)
    climbs = np.linspace(-1, 1, _TUBE_LINKS) * rng.normal(0, _TUBE_TWIST)
    steps = np.column_stack([np.cos(headings), np.sin(headings), climbs]) * rng.uniform(*_TUBE_LENGTHS) / _TUBE_LINKS
    joints = np.cumsum([np.zeros(3), *steps], axis=0) @ _rotation(rng)
    radii = np.linspace(1, rng.uniform(*_TUBE_TAPERS), _TUBE_LINKS).tolist()
    return [_Link(*link) for link in zip(joints[:-1], joints[1:], radii, strict=True)]


def _masses(distances: tuple[float, float], rng: np.random.Generator) -> list[_Part]:
    parts: list[_Part] = [_mass(np.zeros(3), 1, rng)]
    for _ in range(1 + (rng.random() < _THIRD_MASS_CHANCE)):
        radius = rng.uniform(*_PARTNER_RADII)
        parts.append(_mass(direction(rng) * (1 + radius) * rng.uniform(*distances), radius, rng))
    return parts


def _touching(rng: np.random.Generator) -> list[_Part]:
    return _masses(_TOUCHING_DISTANCES, rng)


def _apart(rng: np.random.Generator) -> list[_Part]:
    return _masses(_APART_DISTANCES, rng)


_SHARES: dict[Callable[[np.random.Generator], list[_Part]], float] = {
    _round: 0.24,
    _flat: 0.04,
    _long: 0.13,
    _lobed: 0.17,
    _tube: 0.14,
    _touching: 0.14,
    _apart: 0.14,
}


def _wavy(parts: list[_Part], rng: np.random.Generator) -> Body:
    vectors = np.array([direction(rng) * rng.uniform(*_WAVE_NUMBERS) for _ in range(_WAVES)])
    return Body(parts, vectors, rng.uniform(0, 2 * np.pi, _WAVES), rng.uniform(*_WAVE_HEIGHTS) * rng.random())


def any_body(rng: np.random.Generator) -> Body:
    """A lesion of any shape, in one mass or several."""
    make = list(_SHARES)[rng.choice(len(_SHARES), p=list(_SHARES.values()))]
    return _wavy(make(rng), rng)


def round_body(rng: np.random.Generator) -> Body:
    """One mass at the origin."""
    return _wavy(_round(rng), rng)


def neighbour(rng: np.random.Generator) -> Body:
    """A mass that touches a `round_body`, or lies close to it."""
    radius = rng.uniform(*_PARTNER_RADII) / rng.uniform(*_PARTNER_RADII)
    distance = (1 + radius) * rng.uniform(*_NEIGHBOUR_DISTANCES)
    return _wavy([_mass(direction(rng) * distance, radius, rng)], rng)
