"""Moves a surface onto the grey edge near it. In a volume, speckle averages out far better than on any one plane."""

import numpy as np
from scipy import ndimage

_ROUNDS = 3
_BRIGHTER = 0.04
"""The pulse blurs echo power, and the display is its logarithm, so an edge lies nearer the brighter grey than midway.
"""
_SHELL, _PATCH = 1.5, 5.0
"""In voxels of the cube: the thickness of the surface, and the width of a patch of it."""
_STEP = 0.1
"""How far, in the lesion's radii, the full evidence of one round moves the surface."""


def _local_mean(grey: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The mean grey of a region near each voxel, or of all of it where none is near."""

    def spread(values: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.uniform_filter(ndimage.uniform_filter(values, len(grey) // 5), len(grey) // 5))

    return (spread(grey * region) + 0.01 * grey[region].mean()) / (spread(region.astype(np.float32)) + 0.01)


def snap(depth: np.ndarray, grey: np.ndarray, voxel: float) -> np.ndarray:
    """Refine a cube of depths into the lesion, in radii, given the grey there. `voxel` is in radii too.

    Each voxel is judged against the local means inside and outside. Where those do not differ, the surface stays.
    """
    grey = ndimage.gaussian_filter(grey, 0.8)
    for _ in range(_ROUNDS):
        inner, outer = depth > 0.08, (depth < -0.08) & (depth > -0.29)
        if not (inner.any() and outer.any()):
            break
        inside, outside = _local_mean(grey, inner), _local_mean(grey, outer)
        noise = float(np.mean((grey - inside)[inner] ** 2) + np.mean((grey - outside)[outer] ** 2)) / 2 or 1.0
        edge = (inside + outside) / 2 + _BRIGHTER * np.abs(inside - outside)
        evidence = np.tanh((inside - outside) * (grey - edge) / (2 * noise))
        # The evidence at the surface, averaged over a patch of it, says which way the patch should go.
        shell = np.exp(-((depth / (_SHELL * voxel)) ** 2))
        depth = depth + _STEP * ndimage.gaussian_filter(evidence * shell, _PATCH) / (
            ndimage.gaussian_filter(shell, _PATCH) + 0.02
        )
    return depth
