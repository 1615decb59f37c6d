"""Makes a surface agree with what the user said: correction points, and that the box is tight."""

import numpy as np

from sonocut.crop.block import AXES, Block, along_each_axis, interpolation
from sonocut.crop.box import Box

_POINT_DEPTH = 1.0
"""A point ends up at least this far on its own side of the surface."""
_LEAST_REACH = 2.0
"""The surface bends over the length that it has to move, plus this."""
_MOST_STRETCH = 0.15
"""A side of the lesion is moved to its tight box by at most this share of its size."""


def bent_to_points(block: Block, depth: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The depth with a smooth bulge out to each cell `inside` that it lacks, and a dent at each cell `outside`."""
    for sign, cells in ((1, inside), (-1, outside)):
        for cell in cells:
            shortfall = _POINT_DEPTH - sign * float(depth[tuple(cell)])
            if shortfall <= 0:
                continue
            offsets = [(block.centres()[axis] - cell[axis] - 0.5) * block.cell_length[axis] for axis in AXES]
            squared_distance = sum(np.square(offset, dtype=np.float32) for offset in offsets)
            reach = shortfall + _LEAST_REACH
            depth = depth + sign * shortfall * np.exp(-squared_distance / (2 * reach**2))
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
