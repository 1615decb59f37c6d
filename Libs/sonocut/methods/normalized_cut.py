"""The normalized cut, which both papers use.

A graph is its symmetric matrix of link weights W. D holds the nodes' degrees, the sums of W's rows, on its diagonal.

References
----------
Two-way: Shi and Malik 2000, as Zhao et al. 2013 use it.
Multiway: Yu and Shi 2003, in the six steps that Xu et al. 2015 list.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

_TINY = 1e-300
"""Keeps a division finite, and changes no other result."""
_MOST_ROTATIONS = 30
_SETTLED = 1e-9
"""The discretisation ends when its fit changes by less than this."""
_DENSE_BELOW = 48
"""For fewer nodes than this, the dense eigensolver is the faster."""
_SHIFT = 1e-4
"""Added to the Laplacian's diagonal. Its least eigenvalue is 0, so it could not be factorised otherwise."""
_LANCZOS_VECTORS = 8
_EIGEN_TOLERANCE = 1e-3


def eigenvectors(weights: np.ndarray, count: int) -> np.ndarray:
    """The `count` leading solutions of W z = λ D z, with shape (nodes, count). The first F serve any F-way cut."""
    nodes = len(weights)
    inverse_root = 1 / np.sqrt(weights.sum(1) + _TINY)
    normalised = weights * inverse_root * inverse_root[:, None]
    _, ascending = linalg.eigh(normalised, subset_by_index=(nodes - count, nodes - 1))
    return np.asarray(ascending[:, ::-1] * inverse_root[:, None])


def _first_rotation(directions: np.ndarray) -> np.ndarray:
    """A square matrix whose columns are rows of `directions`, as nearly orthogonal as can be found."""
    nodes, count = directions.shape
    rotation = np.empty((count, count))
    overlap = np.zeros(nodes)
    for column in range(count):
        rotation[:, column] = directions[overlap.argmin()]
        overlap += np.abs(directions @ rotation[:, column])
    return rotation


def discretise(vectors: np.ndarray) -> np.ndarray:
    """The partition nearest to a continuous optimum of shape (nodes, F): one label below F for each node.

    It takes turns to find the partition nearest to the rotated vectors, and the rotation nearest to that partition.
    """
    count = vectors.shape[1]
    directions = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY)
    rotation = _first_rotation(directions)
    last_fit = 0.0
    for _ in range(_MOST_ROTATIONS):
        labels = (directions @ rotation).argmax(1)
        membership = np.eye(count)[labels]
        left, singular_values, right = np.linalg.svd(membership.T @ directions)
        fit = singular_values.sum()
        if abs(fit - last_fit) < _SETTLED:
            break
        last_fit = fit
        rotation = right.T @ left.T
    return np.asarray(labels)


def _laplacian_bands(weights: sparse.coo_array, root_degree: np.ndarray) -> np.ndarray:
    """The shifted, normalised Laplacian in LAPACK's lower banded form, with shape (bands, nodes)."""
    is_lower = weights.row >= weights.col
    row = weights.row[is_lower]
    col = weights.col[is_lower]
    band = row - col
    bands = np.zeros((int(band.max()) + 1, len(root_degree)), order="F")
    bands[band, col] = -weights.data[is_lower] / (root_degree[row] * root_degree[col])
    bands[0] += 1 + _SHIFT
    return bands


def fiedler(weights: sparse.coo_array, degree: np.ndarray) -> np.ndarray:
    """The second solution of (D - W) y = λ D y, for a graph whose links lie near the diagonal.

    Once the constant first solution is taken out, it is the leading eigenvector of the Laplacian's inverse.
    """
    nodes = len(degree)
    if nodes < _DENSE_BELOW:
        return eigenvectors(weights.toarray(), 2)[:, 1]
    root_degree = np.sqrt(degree)
    bands = _laplacian_bands(weights, root_degree)
    factor = linalg.cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
    first_solution = root_degree / np.linalg.norm(root_degree)

    def apply_inverse(vector: np.ndarray) -> np.ndarray:
        remainder = vector - first_solution * (first_solution @ vector)
        return np.asarray(linalg.cho_solve_banded((factor, True), remainder, check_finite=False))

    inverse = LinearOperator((nodes, nodes), apply_inverse, dtype=float)
    start = np.random.default_rng(0).standard_normal(nodes)
    _, vectors = eigsh(inverse, 1, v0=start, ncv=_LANCZOS_VECTORS, tol=_EIGEN_TOLERANCE)
    return np.asarray(vectors[:, 0] / root_degree)


def best_threshold(
    weights: sparse.coo_array, degree: np.ndarray, vector: np.ndarray, counts: range | None = None
) -> tuple[np.ndarray, float]:
    """Of the thresholds on a vector, the one of least Ncut: flags for the nodes below it, and that Ncut.

    `counts` limits how many nodes may lie below it.
    """
    nodes = len(degree)
    order = np.argsort(vector, kind="stable")
    rank = np.empty(nodes, int)
    rank[order] = np.arange(nodes)
    # Entry k of each sum is for the side that holds the k + 1 lowest nodes. A link lies within it once both ends do.
    last_end = np.maximum(rank[weights.row], rank[weights.col])
    within = np.cumsum(np.bincount(last_end, weights.data, nodes))
    association = np.cumsum(degree[order])
    cut = (association - within)[:-1]
    lower_association = association[:-1]
    upper_association = association[-1] - lower_association
    ncut = cut * (1 / lower_association + 1 / upper_association)
    counts = counts or range(1, nodes)
    allowed = ncut[counts.start - 1 : counts.stop - 1]
    return rank < counts[allowed.argmin()], float(allowed.min())


def best_split(weights: sparse.coo_array) -> tuple[np.ndarray, float]:
    """The two-way cut: flags for the nodes of one side, and its Ncut."""
    degree = np.bincount(weights.row, weights.data, weights.shape[0])
    return best_threshold(weights, degree, fiedler(weights, degree))


def _subgraph(weights: sparse.coo_array, is_kept: np.ndarray) -> sparse.coo_array:
    """The kept nodes, numbered anew, and the links among them."""
    is_link_kept = is_kept[weights.row] & is_kept[weights.col]
    new_number = np.cumsum(is_kept) - 1
    row = new_number[weights.row[is_link_kept]]
    col = new_number[weights.col[is_link_kept]]
    nodes = int(is_kept.sum())
    return sparse.coo_array((weights.data[is_link_kept], (row, col)), (nodes, nodes))


def cut_recursively(weights: sparse.coo_array, limit: float) -> np.ndarray:
    """Cut in two, again and again, while the cut's Ncut is below `limit`. Gives one label for each node."""
    labels = np.zeros(weights.shape[0], int)
    next_label = 0
    waiting = [(np.arange(len(labels)), weights)]
    while waiting:
        nodes, graph = waiting.pop()
        if len(nodes) > 1:
            side, ncut = best_split(graph)
            if ncut < limit:
                waiting.append((nodes[side], _subgraph(graph, side)))
                waiting.append((nodes[~side], _subgraph(graph, ~side)))
                continue
        labels[nodes] = next_label
        next_label += 1
    return labels
