"""Makes a surface agree with what the user said: correction points, and that the box is tight."""

import numpy as np

from sonocut.crop.block import AXES, Block, along_each_axis, interpolation
from sonocut.crop.box import Box
from sonocut.methods.volume.depth import depth_of
from sonocut.methods.volume.fusion import ellipsoid

_POINT_DEPTH = 1.0
"""A point ends up at least this far on its own side of the surface."""
_LEAST_REACH = 2.0
"""The surface bends over the length that it has to move, plus this."""
_ERROR_REACH = 12.0
"""A guess that has a point on its wrong side is distrusted over this length round it."""
_MOST_STRETCH = 0.15
"""A side of the lesion is moved to its tight box by at most this share of its size."""
_ELLIPSOID_SHARE = 0.5


def _nearness(block: Block, cell: np.ndarray, reach: float) -> np.ndarray:
    """1 at a cell, fading over the length `reach`."""
    offsets = [(block.centres()[axis] - cell[axis] - 0.5) * block.cell_length[axis] for axis in AXES]
    squared_distance = sum(np.square(offset, dtype=np.float32) for offset in offsets)
    return np.asarray(np.exp(-squared_distance / (2 * reach**2)))


def far_from_errors(block: Block, depth: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """0 at each of the cells `inside` and `outside` that a depth has on its wrong side, rising to 1 far from them."""
    farness = np.ones_like(depth)
    for sign, cells in ((1, inside), (-1, outside)):
        for cell in cells:
            if sign * depth[tuple(cell)] <= 0:
                farness *= 1 - _nearness(block, cell, _ERROR_REACH)
    return farness


def bent_to_points(block: Block, depth: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The depth with a smooth bulge out to each cell `inside` that it lacks, and a dent at each cell `outside`."""
    for sign, cells in ((1, inside), (-1, outside)):
        for cell in cells:
            shortfall = _POINT_DEPTH - sign * float(depth[tuple(cell)])
            if shortfall <= 0:
                continue
            depth = depth + sign * shortfall * _nearness(block, cell, shortfall + _LEAST_REACH)
    return depth


def stretched_to_box(block: Block, depth: np.ndarray) -> np.ndarray:
    """The depth, stretched along each axis so that the lesion touches the sides of the block's box."""
    if not (depth > 0).any():
        return depth
    bounds = Box.around(depth > 0)
    low = np.maximum(block.low, bounds.low - _MOST_STRETCH * bounds.size)
    high = np.minimum(block.high, bounds.high + _MOST_STRETCH * bounds.size)
    matrices = []
    for axis in AXES:
        share_along = (np.arange(block.shape[axis]) + 0.5 - low[axis]) / max(high[axis] - low[axis], 1)
        source = bounds.low[axis] + share_along * bounds.size[axis]
        matrices.append(interpolation(source - 0.5, block.shape[axis]))
    return along_each_axis(depth, matrices)


def towards_ellipsoid(block: Block, depth: np.ndarray) -> np.ndarray:
    """The depth, moved towards the ellipsoid that fills a tight box. It is for a lesion that grey does not show."""
    middle = (block.low + block.high) / 2
    radii = (block.high - block.low) / 2
    in_ellipsoid = depth_of(ellipsoid(block, middle, radii), block.cell_length)
    return np.asarray(depth + _ELLIPSOID_SHARE * (in_ellipsoid - depth))
