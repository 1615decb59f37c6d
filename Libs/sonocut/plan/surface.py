"""The surface of a mask as points in true space, to measure distances to.

Each pixel counts as the whole box that it stands for. The points are corners of those boxes, and a thick voxel is
first cut into thinner ones. So a distance is true however thick the slices are.
"""

import math
from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box

_PATCH_MM = 0.5
"""Voxels are cut into boxes of about this size."""
_MAX_BOXES = 8_000_000
"""Where that would give more boxes than this, they are made larger."""
_GROWTH = 1.3


def _cuts(size: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Into how many boxes to cut a voxel along each axis."""
    patch = _PATCH_MM
    while True:
        cuts = np.maximum(np.round(steps / patch), 1).astype(int)
        if cuts.max() == 1 or math.prod((size * cuts).tolist()) <= _MAX_BOXES:
            return np.asarray(cuts)
        patch *= _GROWTH


def _surface_corners(mask: np.ndarray) -> np.ndarray:
    """The corners that have pixels of both kinds round them. Corner i lies before pixel i."""
    some = every = np.pad(mask, 1)
    for axis in range(mask.ndim):
        before = (slice(None),) * axis + (slice(None, -1),)
        after = (slice(None),) * axis + (slice(1, None),)
        some = some[before] | some[after]
        every = every[before] & every[after]
    return np.transpose(np.unravel_index(np.flatnonzero(some != every), some.shape))


@dataclass(frozen=True, eq=False)
class Surface:
    """Points on a surface, in mm."""

    points: np.ndarray
    slack: float
    """No part of the surface is farther than this from the nearest point."""

    @classmethod
    def of(cls, mask: np.ndarray, steps: np.ndarray, origin: np.ndarray | int = 0) -> "Surface":
        """Of a mask that is not empty, whose first pixel has the index `origin` in the image."""
        box = Box.around(mask)
        cuts = _cuts(box.size, steps)
        fine = mask[box.slices]
        for axis in np.flatnonzero(cuts > 1):
            fine = np.repeat(fine, cuts[axis], axis)
        indices = _surface_corners(fine) / cuts + (box.low + origin - 0.5)
        largest_face = np.sort(steps / cuts)[1:]
        return cls(indices * steps, float(np.linalg.norm(largest_face)) / 2)

    def gaps(self, squared_distances: np.ndarray) -> np.ndarray:
        """From squared distances to the points, distances that the surface is sure to be no nearer than.

        The shortest way to a face meets it at right angles, so Pythagoras takes the slack off.
        """
        return np.asarray(np.sqrt(np.maximum(squared_distances - self.slack**2, 0)))

    def coarse(self, max_points: int) -> "Surface":
        """One point from each cell of a grid that is coarse enough to leave no more than this many. For estimates."""
        points, cell = self.points, self.slack
        while len(points) > max_points:
            cell *= max(_GROWTH, (len(points) / max_points) ** (1 / (points.shape[1] - 1)))
            cells = ((points - self.points.min(0)) // cell).astype(int)
            keys = np.ravel_multi_index(tuple(cells.T), cells.max(0) + 1)
            points = points[np.unique(keys, return_index=True)[1]]
        return Surface(points, max(self.slack, cell / 2))


def holds(mask: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Whether each point, in fractional indices along the last axis, lies in a mask. Off the array it does not."""
    pixels = np.floor(np.clip(indices + 0.5, -1, mask.shape)).astype(int)
    is_on_array = ((pixels >= 0) & (pixels < mask.shape)).all(-1)
    pixels[~is_on_array] = 0
    return np.asarray(is_on_array & mask[tuple(np.moveaxis(pixels, -1, 0))])
