"""From a mask to its depth: the signed distance from its surface."""

from collections.abc import Sequence

import numpy as np

BAND = 6
"""Depths are exact up to this length, and level off beyond it."""
_FINENESS = 3
"""Squared lengths are counted in whole steps, this many to one, so that twice the band's square fits in a byte."""
_LEAST_SLOPE = 1e-3


def _distance_out(mask: np.ndarray, cell_length: Sequence[float] | np.ndarray) -> np.ndarray:
    """How far each cell of the mask is from one outside it, along the array's last axes, one for each length.

    scipy's distance transform has no limit on its reach, and takes ten times as long.
    """
    squared = mask * np.uint8(_FINENESS * BAND**2)
    for axis, length in enumerate(cell_length, start=mask.ndim - len(cell_length)):
        lines = np.ascontiguousarray(np.moveaxis(squared, axis, 0))
        least = lines.copy()
        for shift in range(1, min(int(BAND / length) + 1, len(lines))):
            via_neighbour = lines + np.uint8(round(_FINENESS * (shift * length) ** 2))
            np.minimum(least[shift:], via_neighbour[:-shift], out=least[shift:])
            np.minimum(least[:-shift], via_neighbour[shift:], out=least[:-shift])
        squared = np.moveaxis(least, 0, axis)
    return np.asarray(np.sqrt(np.ascontiguousarray(squared) / np.float32(_FINENESS)))


def depth_of(mask: np.ndarray, cell_length: Sequence[float] | np.ndarray) -> np.ndarray:
    """Each cell's depth. Given two lengths, it treats each plane of a 3D mask on its own.

    >>> depth_of(np.array([False, False, True, True]), [1])
    array([-1.5, -0.5,  0.5,  1.5], dtype=float32)
    """
    to_surface = _distance_out(mask, cell_length) + _distance_out(~mask, cell_length) - 0.5
    return np.where(mask, to_surface, -to_surface)


def depth_of_field(field: np.ndarray, cell_length: np.ndarray) -> np.ndarray:
    """The depth of the part where a smooth field is positive. Near the surface it is finer than the cells."""
    in_whole_cells = depth_of(field > 0, cell_length)
    slopes = np.gradient(field, *cell_length.tolist())
    by_slope = field / np.maximum(np.linalg.norm(slopes, axis=0), _LEAST_SLOPE)
    return np.asarray(np.clip(by_slope, in_whole_cells - 0.5, in_whole_cells + 0.5))
