"""The pixel graph of equation 18, and its recursive cut from coarse to fine.

At the paper's radius the graph has 16 million links. Near, alike pixels have nearly the same links,
so they are cut as groups; the pixels on each border are then placed one by one.
"""

import math

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sonocut.methods.normalized_cut import cut_recursively
from sonocut.methods.regions import renumbered, totals
from sonocut.settings import Zhao


def _features(grey: np.ndarray) -> np.ndarray:
    """Row, column and grey of each pixel, as three planes."""
    return np.concatenate([np.indices(grey.shape), grey[None]])


def _weights(gaps: np.ndarray, side: int, settings: Zhao) -> np.ndarray:
    """Equation 18 for differences in row, column and grey. Positions are shares of the crop's `side`."""
    apart = gaps[0] ** 2 + gaps[1] ** 2
    alike = np.exp(-((gaps[2] / settings.sigma_grey) ** 2) - apart / (settings.sigma_position * side) ** 2)
    return np.asarray(alike * (apart < settings.radius**2))


def _groups(grey: np.ndarray, cell: int) -> np.ndarray:
    """Square cells, each split into its darker and its brighter pixels, so that an edge runs between groups."""
    rows, cols = (np.arange(side) // cell for side in grey.shape)
    cells = np.add.outer(rows * (cols[-1] + 1), cols)
    return renumbered(2 * cells + (grey > (totals(cells, grey) / totals(cells))[cells]))


def group_graph(means: np.ndarray, sizes: np.ndarray, side: int, settings: Zhao) -> sparse.coo_array:
    """The summed links between groups of pixels, as if each pixel had its group's mean features."""
    first, second = KDTree(means[:2].T).query_pairs(settings.radius, output_type="ndarray").T
    links = _weights(means.take(first, 1) - means.take(second, 1), side, settings) * sizes[first] * sizes[second]
    own = np.arange(len(sizes))
    ends = (np.r_[first, second, own], np.r_[second, first, own])
    return sparse.coo_array((np.r_[links, links, sizes**2], ends), (len(sizes),) * 2)


def partition(grey: np.ndarray, settings: Zhao, cell: int | None = None) -> np.ndarray:
    """Regions numbered from 0. A `cell` of 1 cuts the pixel graph itself."""
    side = max(grey.shape)
    cell = cell or max(round(settings.radius / 3), math.ceil(side / 128))
    features, groups = _features(grey), _groups(grey, cell)
    sizes = totals(groups)
    means = np.array([totals(groups, plane) for plane in features]) / sizes
    region = cut_recursively(group_graph(means, sizes, side, settings), settings.ncut_limit)
    labels = region[groups]
    if cell > 1:
        padded = np.pad(labels, 1, "edge")
        sides = (padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2])
        border = np.logical_or.reduce([beside != labels for beside in sides])
        scale = np.array([settings.sigma_position * side] * 2 + [settings.sigma_grey])
        labels[border] = region[KDTree(means.T / scale).query(features[:, border].T / scale)[1]]  # the strongest link
    return renumbered(labels)
