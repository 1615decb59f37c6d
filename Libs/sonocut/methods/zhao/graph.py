"""The pixel graph of equation 18, and its recursive cut from coarse to fine.

At the paper's radius the graph has 16 million links. Near, alike pixels have nearly the same links,
so they are cut as groups; the pixels on each border are then placed one by one.

The features of a pixel or a group are its row, its column and its grey, along an array's first axis.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from sonocut.methods.normalized_cut import cut_recursively
from sonocut.methods.regions import areas, renumbered, totals
from sonocut.settings import Zhao

_CELLS_A_RADIUS = 3
_MOST_CELLS_A_SIDE = 128


def _link_weights(gaps: np.ndarray, side: int, settings: Zhao) -> np.ndarray:
    """Equation 18, for differences in features of shape (3, links). Positions are shares of the crop's `side`."""
    down, across, grey_gap = gaps
    squared_distance = down**2 + across**2
    grey_term = (grey_gap / settings.sigma_grey) ** 2
    position_term = squared_distance / (settings.sigma_position * side) ** 2
    is_near = squared_distance < settings.radius**2
    return np.asarray(np.exp(-grey_term - position_term) * is_near)


def _group_pixels(grey: np.ndarray, cell: int) -> np.ndarray:
    """Square cells, each split into its darker and its brighter pixels, so that an edge runs between groups."""
    cell_row = np.arange(grey.shape[0]) // cell
    cell_col = np.arange(grey.shape[1]) // cell
    cells_a_row = cell_col[-1] + 1
    cells = np.add.outer(cell_row * cells_a_row, cell_col)
    mean_grey = totals(cells, grey) / areas(cells)
    is_brighter = grey > mean_grey[cells]
    return renumbered(2 * cells + is_brighter)


def group_graph(means: np.ndarray, sizes: np.ndarray, side: int, settings: Zhao) -> sparse.coo_array:
    """The summed links between groups of pixels, as if each pixel had its group's mean features.

    Parameters
    ----------
    means : (3, groups) array of mean features.
    sizes : (groups,) array of pixel counts.
    side : The crop's longer side, in pixels.
    """
    count = len(sizes)
    positions = means[:2].T
    first, second = KDTree(positions).query_pairs(settings.radius, output_type="ndarray").T
    gaps = means.take(first, axis=1) - means.take(second, axis=1)
    between_groups = _link_weights(gaps, side, settings) * sizes[first] * sizes[second]
    within_groups = sizes**2

    own = np.arange(count)
    weights = np.concatenate([between_groups, between_groups, within_groups])
    row = np.concatenate([first, second, own])
    col = np.concatenate([second, first, own])
    return sparse.coo_array((weights, (row, col)), (count, count))


@dataclass(frozen=True)
class Groups:
    """The pixel graph, with near and alike pixels as one node."""

    labels: np.ndarray
    """Each pixel's group, with shape (rows, cols)."""
    means: np.ndarray
    """The groups' mean features, with shape (3, groups)."""
    weights: sparse.coo_array


def _features(grey: np.ndarray) -> np.ndarray:
    return np.concatenate([np.indices(grey.shape), grey[None]])


def grouped(grey: np.ndarray, settings: Zhao, cell: int) -> Groups:
    """The graph of a (rows, cols) image of normalised grey, whose pixels are grouped in cells of this side."""
    labels = _group_pixels(grey, cell)
    sizes = areas(labels)
    means = np.array([totals(labels, feature) for feature in _features(grey)]) / sizes
    return Groups(labels, means, group_graph(means, sizes, max(grey.shape), settings))


def _is_on_border(labels: np.ndarray) -> np.ndarray:
    """Which pixels share an edge with another region."""
    padded = np.pad(labels, 1, "edge")
    above, below = padded[:-2, 1:-1], padded[2:, 1:-1]
    left, right = padded[1:-1, :-2], padded[1:-1, 2:]
    return np.asarray((above != labels) | (below != labels) | (left != labels) | (right != labels))


def _most_strongly_linked(features: np.ndarray, means: np.ndarray, side: int, settings: Zhao) -> np.ndarray:
    """For pixels with features of shape (3, pixels), the group to which equation 18 links each most strongly."""
    sigma_pixels = settings.sigma_position * side
    sigmas = np.array([sigma_pixels, sigma_pixels, settings.sigma_grey])
    _, group = KDTree(means.T / sigmas).query(features.T / sigmas)
    return np.asarray(group)


def partition(grey: np.ndarray, settings: Zhao, cell: int | None = None) -> np.ndarray:
    """Cut a (rows, cols) image of normalised grey into regions, numbered from 0.

    `cell` is the side of the cells that pixels are grouped in. With 1, the pixel graph itself is cut.
    """
    side = max(grey.shape)
    if cell is None:
        cell = max(round(settings.radius / _CELLS_A_RADIUS), math.ceil(side / _MOST_CELLS_A_SIDE))
    groups = grouped(grey, settings, cell)
    region_of = cut_recursively(groups.weights, settings.ncut_limit)
    labels = region_of[groups.labels]
    if cell > 1:
        border = _is_on_border(labels)
        labels[border] = region_of[_most_strongly_linked(_features(grey)[:, border], groups.means, side, settings)]
    return renumbered(labels)
