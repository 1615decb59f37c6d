"""What a focused beam meets on its way to a spot, and beyond it. Places are in true space.

The beam is as wide as the spot at the focus, and widens from there by the transducer's half-angle. Without that angle
it is the straight column above the spot.
"""

import math
from dataclasses import dataclass

import numpy as np

from sonocut.measurement.space import Beam
from sonocut.plan.surface import Surface

_MAX_PAIRS = 20_000_000
"""Of a column of spots and a point of a structure. Beyond it the points are merged, erring on the safe side."""
_CHUNK_PAIRS = 100_000
"""So many pairs at a time stay in the processor's cache."""
_SAME_COLUMN_DECIMALS = 6
_RING_POINTS = 24


def _merged(across: np.ndarray, depths: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, float]:
    """About `count` cells across the beam: their middles, their least depths, and how far a point has moved."""
    dimensions = across.shape[1]
    low = across.min(0)
    cell = float(np.ptp(across, axis=0).max()) / count ** (1 / dimensions) or 1.0
    cells = ((across - low) / cell).astype(int)
    shape = cells.max(0) + 1
    least_depths = np.full(shape.prod(), np.inf)
    np.minimum.at(least_depths, np.ravel_multi_index(tuple(cells.T), shape), depths)
    occupied = np.flatnonzero(np.isfinite(least_depths))
    middles = low + (np.transpose(np.unravel_index(occupied, shape)) + 0.5) * cell
    return middles, least_depths[occupied], cell * math.sqrt(dimensions) / 2


@dataclass(frozen=True, eq=False)
class Cone:
    """The shape of the beam to any one spot."""

    beam: Beam
    focus_radius: float

    @property
    def slope(self) -> float:
        """By how much the radius grows with each millimetre from the focus."""
        return math.tan(math.radians(self.beam.half_angle_deg or 0))

    def beyond(self) -> "Cone":
        """The part that goes on past the focus."""
        return Cone(Beam(-self.beam.direction, self.beam.half_angle_deg), self.focus_radius)

    def meets(self, places: np.ndarray, surface: Surface) -> np.ndarray:
        """Whether the beam to each place touches a surface."""
        if not len(places):
            return np.zeros(0, bool)
        axes = self.beam.axes
        middle = places.mean(0)
        spots = (places - middle) @ axes.T
        points = (surface.points - middle) @ axes.T
        across, depths = points[:, :-1], points[:, -1] - surface.slack
        radius = self.focus_radius + surface.slack

        heights = spots[:, -1].max() - depths
        widest = radius + self.slope * heights + np.linalg.norm(spots[:, :-1], axis=1).max()
        is_in_reach = (heights >= 0) & (np.einsum("ij,ij->i", across, across) <= widest**2)
        if not is_in_reach.any():
            return np.zeros(len(places), bool)
        across, depths = across[is_in_reach], depths[is_in_reach]

        # Spots behind one another share a column, in which all are blocked from some depth on.
        keys = spots[:, :-1].round(_SAME_COLUMN_DECIMALS) @ np.array([1, 1j])[: across.shape[1]]
        _, firsts, column_of_spot = np.unique(keys, return_index=True, return_inverse=True)
        columns = spots[firsts, :-1]
        if len(columns) * len(depths) > _MAX_PAIRS:
            across, depths, moved = _merged(across, depths, _MAX_PAIRS // len(columns))
            radius += moved
        return np.asarray(spots[:, -1] >= self._blocked_from(columns, across, depths, radius)[column_of_spot])

    def _blocked_from(self, columns: np.ndarray, across: np.ndarray, depths: np.ndarray, radius: float) -> np.ndarray:
        """For each column, the least depth of a focus whose beam holds one of the points."""
        coordinates = np.ascontiguousarray(across.T, np.float32)
        depths = depths.astype(np.float32)
        least_depths = []
        for chunk in np.array_split(columns.astype(np.float32), len(columns) * len(depths) // _CHUNK_PAIRS + 1):
            squares = sum((chunk[:, axis, None] - along_axis) ** 2 for axis, along_axis in enumerate(coordinates))
            outside = np.maximum(np.sqrt(squares) - np.float32(radius), 0)
            if self.slope:
                needed_depths = depths + outside * np.float32(1 / self.slope)
            else:
                needed_depths = np.where(outside > 0, np.float32(np.inf), depths)
            least_depths.append(needed_depths.min(1))
        return np.concatenate(least_depths)

    def passes_cut_end(self, places: np.ndarray, surface: Surface, extent: np.ndarray, main_axis: int) -> np.ndarray:
        """Whether the beam to each place comes in through a side of the image, under a structure that this side cuts.

        The structure goes on out of sight, so such a beam is not known to miss it. `extent` holds the image's lowest
        and highest corner, and `main_axis` is the axis that depth runs along.
        """
        direction = self.beam.direction
        downwards = np.sign(direction[main_axis])
        passes = np.zeros(len(places), bool)
        for axis in np.flatnonzero(direction):
            side = extent[0 if direction[axis] > 0 else 1, axis]
            is_cut = np.isclose(surface.points[:, axis], side)
            if axis == main_axis or not is_cut.any():
                continue
            travelled = (places[:, axis] - side) / direction[axis]
            entry_depths = downwards * (places[:, main_axis] - travelled * direction[main_axis])
            passes |= entry_depths > (downwards * surface.points[is_cut, main_axis]).min()
        return passes

    def rings(self, places: np.ndarray, height: float) -> np.ndarray:
        """Two rings round the beams to some places: at their foci, and this far towards the transducer."""
        across = self.beam.across
        turns = np.linspace(0, 2 * np.pi, 2 if len(across) == 1 else _RING_POINTS, endpoint=False)
        outwards = np.c_[np.cos(turns), np.sin(turns)][:, : len(across)] @ across
        outermost = places[(places @ outwards.T).argmax(0)]
        at_foci = outermost + self.focus_radius * outwards
        return np.array([at_foci, at_foci + height * (self.slope * outwards - self.beam.direction)])
