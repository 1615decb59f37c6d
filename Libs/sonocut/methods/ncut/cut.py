"""A normalized cut that is constrained by the radial outline and by the user's points.

The relaxed cut minimises y'(D - W)y, as in Shi and Malik's, plus a pull of each node towards the radial outline's
chance there. Its threshold is the one of least Ncut. A cut can have any shape, but on most real images it is worse than
the radial outline, so it counts only as far as its Ncut is low.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from sonocut.methods.ncut.graphs import ViewGraph
from sonocut.methods.normalized_cut import best_threshold
from sonocut.metrics import overlap

_LEAST_PULL = 0.02
"""Even a node that the radial outline is unsure of is pulled by this share, so that a lone one has a solution."""
_POINT_PULL = 30.0
_CHANCES = (0.2, 0.8)
"""The cut's threshold lies between these values of the relaxed solution, or it would stray from the constraints."""
_LEAST_NCUT = 1e-4
_OVERLAPS = (0.45, 0.65)
"""A cut's count rises from none to full between these IoUs with the radial outline.

A cut that is far from it has found something else, such as the edge of the scanned area, however clean it is.
"""


@dataclass(frozen=True)
class CutWeights:
    """How one paper's graph is cut, and what its cut counts for."""

    pull: float
    """How strongly the radial outline holds a node that it is sure of, against all that node's links."""
    share: float
    """What a clean cut counts for against the radial outline."""
    clean: float
    """A cut counts half where its Ncut is this many times the graph's limit."""
    steepness: float
    """How fast its count falls with the logarithm of its Ncut."""
    blur: float
    """The cut's changes are blurred by this many cells, so that thin ones fade and broad ones stay."""
    point_share: float
    """What the points' influence through the graph counts for."""


@dataclass(frozen=True)
class Cut:
    """A two-way cut, on the view's cells."""

    is_inside: np.ndarray
    relative_ncut: float
    """Its Ncut over the graph's limit."""
    point_influence: np.ndarray
    """How far the points move the relaxed solution: up to 1 towards inside, and -1 towards outside."""


def constrained_cut(graph: ViewGraph, chance: np.ndarray, inside: np.ndarray, outside: np.ndarray, pull: float) -> Cut:
    """Cut a graph, given each cell's chance to be in the lesion and the indices of the cells under the points."""
    count = graph.weights.shape[0]
    nodes = graph.nodes.ravel()
    target = np.bincount(nodes, chance.ravel(), count) / np.bincount(nodes, minlength=count).clip(1)
    degree = np.bincount(graph.weights.row, graph.weights.data, count)
    sureness = (2 * target - 1) ** 2
    hold = pull * degree * (sureness + _LEAST_PULL)

    wanted = target.copy()
    for value, cells in ((1, inside), (0, outside)):
        marked = graph.nodes[tuple(cells.T)]
        wanted[marked] = value
        hold[marked] = _POINT_PULL * degree[marked]
    system = sparse.diags_array(degree + hold) - graph.weights
    right_sides = np.column_stack([hold * wanted, hold * (wanted - target)])
    relaxed, influence = splu(sparse.csc_array(system), permc_spec="NATURAL").solve(right_sides).T

    is_inside, ncut = _thresholded(graph, degree, relaxed)
    return Cut(is_inside[graph.nodes], max(ncut, _LEAST_NCUT) / graph.ncut_limit, influence[graph.nodes])


def _thresholded(graph: ViewGraph, degree: np.ndarray, relaxed: np.ndarray) -> tuple[np.ndarray, float]:
    """The nodes inside the cut, and its Ncut, which is infinite if no threshold in range parts the nodes."""
    fewest_outside = max(int(np.count_nonzero(relaxed < _CHANCES[0])), 1)
    most_outside = min(int(np.count_nonzero(relaxed < _CHANCES[1])), len(relaxed) - 1)
    if fewest_outside > most_outside:
        return relaxed > 0.5, np.inf
    is_outside, ncut = best_threshold(graph.weights, degree, relaxed, range(fewest_outside, most_outside + 1))
    return ~is_outside, ncut


def corrected(chance: np.ndarray, cut: Cut, weights: CutWeights) -> np.ndarray:
    """The radial outline's chance on each cell, moved towards the cut. The lesion is where it is above a half."""
    cleanness = expit(-weights.steepness * np.log(cut.relative_ncut / weights.clean))
    with_radial = overlap(chance > 0.5, cut.is_inside)
    share = weights.share * cleanness * np.interp(with_radial, _OVERLAPS, (0, 1))
    change = share * (cut.is_inside - chance) + weights.point_share * cut.point_influence
    return np.asarray(chance + ndimage.gaussian_filter(change.astype(np.float32), weights.blur))
