"""Focal spots on a lattice that follows the beam. Places are in true space."""

import math
from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.measurement.space import Beam
from sonocut.plan.nearest import nearest_distances
from sonocut.plan.surface import Surface

MAX_SPOTS = 50_000

_LATTICE_SHARE = 0.5
"""About this share of a lattice lies in a round fibroid."""
_SAMPLES = {2: 20_000, 3: 100_000}
"""How many random points estimate the coverage, on a frame and in a volume."""
_ANGLES = np.linspace(0, np.pi / 2, 181)


@dataclass(frozen=True)
class Size:
    """Lengths in mm of something that is round about the beam."""

    across: float
    along: float

    def on_axes(self, ndim: int) -> np.ndarray:
        """One length for each of `Beam.axes`."""
        return np.array([self.across] * (ndim - 1) + [self.along])


@dataclass(frozen=True, eq=False)
class Lattice:
    """Even rows of places along `Beam.axes`."""

    beam: Beam
    first: np.ndarray
    pitch: np.ndarray
    counts: np.ndarray

    @classmethod
    def filling(cls, region: Surface, beam: Beam, radii: Size, pitch: Size) -> "Lattice":
        """The lattice that is centred on a region, and reaches as far as a spot could fit."""
        ndim = len(beam.direction)
        coordinates = beam.axes @ region.points.T
        low, high = coordinates.min(1), coordinates.max(1)
        steps = pitch.on_axes(ndim)
        counts = np.maximum(np.ceil((high - low - 2 * radii.on_axes(ndim)) / steps), 0).astype(int)
        if _LATTICE_SHARE * math.prod(counts.tolist()) > MAX_SPOTS:
            raise SonoCutError(f"This spot spacing would give more than about {MAX_SPOTS} spots. Enter a larger one.")
        return cls(beam, (low + high - (counts - 1) * steps) / 2, steps, counts)

    def nodes(self) -> np.ndarray:
        """Every node's numbers along the axes, the deepest layer first. Within a layer, row follows row."""
        nodes = np.indices(self.counts.tolist()).reshape(len(self.counts), -1).T
        return nodes[np.argsort(-nodes[:, -1], kind="stable")]

    def places(self, nodes: np.ndarray) -> np.ndarray:
        """Where nodes lie."""
        return np.asarray((self.first + nodes * self.pitch) @ self.beam.axes)


def _grown(radii: Size, distance: float) -> Size:
    """The radii of an ellipsoid that just holds everything within a distance of a spot."""
    across, along = radii.across + distance, radii.along + distance
    cosines, sines = np.cos(_ANGLES), np.sin(_ANGLES)
    needed_reach = np.hypot(radii.across * cosines, radii.along * sines) + distance
    reach = np.hypot(across * cosines, along * sines)
    factor = float((needed_reach / reach).max())
    return Size(factor * across, factor * along)


def keep_away(places: np.ndarray, beam: Beam, radii: Size, surface: Surface, distance: float) -> np.ndarray:
    """Whether the whole spot at each place stays a distance from a surface."""
    if not len(places):
        return np.zeros(0, bool)
    half_axes = _grown(radii, distance).on_axes(len(beam.direction))
    to_unit_ball = beam.axes.T / half_axes
    centres, points = places @ to_unit_ball, surface.points @ to_unit_ball
    reach = math.hypot(1, surface.slack / half_axes.min())
    is_close = ((points > centres.min(0) - reach) & (points < centres.max(0) + reach)).all(1)
    distances = nearest_distances(centres, points[is_close], reach)
    return np.asarray(np.isinf(distances))


def covered_share(region: np.ndarray, steps: np.ndarray, lattice: Lattice, nodes: np.ndarray, radii: Size) -> float:
    """The share of a region that lies in the spots at these nodes, from points strewn evenly through it."""
    if not len(nodes):
        return 0.0
    ndim, count = region.ndim, _SAMPLES[region.ndim]
    box = Box.around(region)
    pixels = np.flatnonzero(region[box.slices])
    chosen = pixels[np.arange(count) * len(pixels) // count]
    within_pixel = np.random.default_rng(0).random((count, ndim)) - 0.5
    indices = np.transpose(np.unravel_index(chosen, box.size)) + box.low + within_pixel

    # The nearest node settles most points. Only where that node has no spot can a neighbour's cover the point.
    in_nodes = ((indices * steps) @ lattice.beam.axes.T - lattice.first) / lattice.pitch
    nearest = np.clip(np.round(in_nodes), 0, lattice.counts - 1).astype(int)
    to_unit_ball = lattice.pitch / radii.on_axes(ndim)
    offsets = (in_nodes - nearest) * to_unit_ball
    is_near_node = np.einsum("ij,ij->i", offsets, offsets) <= 1
    has_spot = np.zeros(lattice.counts, bool)
    has_spot[tuple(nodes.T)] = True
    is_covered = is_near_node & has_spot[tuple(nearest.T)]
    do_spots_overlap = to_unit_ball.min() < 2
    if do_spots_overlap:
        unsettled = is_near_node & ~is_covered
        distances = nearest_distances(in_nodes[unsettled] * to_unit_ball, nodes * to_unit_ball, bound=1)
        is_covered[unsettled] = np.isfinite(distances)
    return float(is_covered.mean())
