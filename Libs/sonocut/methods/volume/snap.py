"""Moves a surface onto the grey edge near it, for a lesion that differs from its surroundings all round."""

import numpy as np

from sonocut.crop.block import Block
from sonocut.methods.volume.depth import depth_of

_ROUNDS = 2
_CRISP_ROUNDS = 6
"""On a crisp edge, grey is believed until the surface has all but settled."""
_SPECKLE_BLUR = 0.7
_RING = (1.2, 4.0)
"""The grey inside is read deeper than the first length, and the grey outside between the two."""
_LOCAL_BLUR = 3.0
_FALLBACK_WEIGHT = 0.01
_BRIGHTER = 0.04
"""The pulse blurs echo power, and the display is its logarithm, so an edge lies nearer the brighter grey than midway.
"""
_NOISE_WEIGHT = 2.0
_SHELL = 1.0
_PATCH = 4.0
"""The thickness of the surface, and the width of a patch of it that moves as one."""
_LEAST_SHELL = 0.02
_STEP = 6.0
"""A patch moves this far for a likeness of 1, and never farther than the next length."""
_LONGEST_MOVE = 2.0
_CARVINGS = 3
_CARVING_SLACK = 0.5
"""Further moves count only where they take the surface inwards by more than this."""
_LEAST_CARVED = 0.02
"""Carving ends once it takes away less than this share of the lesion."""
_CARVING_BLUR = 1.0
_TINY = 1e-9


def _local_mean(block: Block, grey: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The mean grey of a region near each cell, or of all of it where none is near."""
    total = block.blurred(grey * region, _LOCAL_BLUR) + _FALLBACK_WEIGHT * grey[region].mean()
    weight = block.blurred(region, _LOCAL_BLUR) + _FALLBACK_WEIGHT
    return np.asarray(total / weight)


def _likeness(block: Block, depth: np.ndarray) -> np.ndarray:
    """About 0.5 where a cell has the lesion's local grey, and -0.5 where it has that of the tissue outside.

    It fades to 0 where the two differ by less than the noise.
    """
    is_inner = depth > _RING[0]
    is_outer = (depth < -_RING[0]) & (depth > -_RING[1])
    if not (is_inner.any() and is_outer.any()):
        return np.zeros_like(depth)
    grey = block.blurred(block.grey, _SPECKLE_BLUR)
    inside = _local_mean(block, grey, is_inner)
    outside = _local_mean(block, grey, is_outer)
    variance = (np.square(grey - inside)[is_inner].mean() + np.square(grey - outside)[is_outer].mean()) / 2
    contrast = inside - outside
    edge_grey = (inside + outside) / 2 + _BRIGHTER * np.abs(contrast)
    return np.asarray(contrast * (grey - edge_grey) / (contrast * contrast + _NOISE_WEIGHT * variance + _TINY))


def _moved_to_edge(block: Block, depth: np.ndarray, rounds: int = _ROUNDS) -> np.ndarray:
    """The depth after each patch of the surface has moved the way that the grey on it says."""
    likeness = _likeness(block, depth)
    for _ in range(rounds):
        shell = np.exp(-np.square(depth / _SHELL))
        on_patch = block.blurred(likeness * shell, _PATCH) / (block.blurred(shell, _PATCH) + _LEAST_SHELL)
        depth = depth + np.clip(_STEP * on_patch, -_LONGEST_MOVE, _LONGEST_MOVE)
    return depth


def snapped(block: Block, depth: np.ndarray, is_crisp: bool) -> np.ndarray:
    """The depth with its surface on the grey edge.

    A method for frames tends to bridge a hollow, so the surface may go on inwards. Outwards it would leak.
    """
    depth = _moved_to_edge(block, depth, _CRISP_ROUNDS if is_crisp else _ROUNDS)
    carved = depth
    for _ in range(_CARVINGS):
        afresh = block.blurred(depth_of(carved > 0, block.cell_length), _CARVING_BLUR)
        volume = np.count_nonzero(carved > 0)
        carved = _moved_to_edge(block, afresh)
        if np.count_nonzero(carved > 0) > (1 - _LEAST_CARVED) * volume:
            break
    return np.asarray(np.minimum(depth, carved + _CARVING_SLACK))
