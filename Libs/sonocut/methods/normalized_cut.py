"""The normalized cut, which both papers use.

Two-way: Shi and Malik 2000. Multiway: Yu and Shi 2003, in the six steps that Xu 2015 lists.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

_SHIFT = 1e-4
_DENSE_BELOW = 48


def eigenvectors(weights: np.ndarray, count: int) -> np.ndarray:
    """The `count` leading solutions of W z = λ D z, as columns. The first F serve any F-way cut."""
    scale = 1 / np.sqrt(weights.sum(1) + 1e-300)
    size = len(weights)
    _, vectors = linalg.eigh(weights * scale * scale[:, None], subset_by_index=(size - count, size - 1))
    return np.asarray(vectors[:, ::-1] * scale[:, None])


def discretise(vectors: np.ndarray) -> np.ndarray:
    """The partition nearest to a continuous optimum: one label a row, and at most one a column."""
    rows = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
    count = rows.shape[1]
    rotation, overlap = np.empty((count, count)), np.zeros(len(rows))
    for column in range(count):  # rows as orthogonal as possible
        rotation[:, column] = rows[overlap.argmin()]
        overlap += np.abs(rows @ rotation[:, column])
    last = 0.0
    for _ in range(30):
        labels = (rows @ rotation).argmax(1)
        left, fit, right = np.linalg.svd(np.eye(count)[labels].T @ rows)
        if abs(fit.sum() - last) < 1e-9:
            break
        last, rotation = fit.sum(), right.T @ left.T
    return np.asarray(labels)


def fiedler(weights: sparse.coo_array, degree: np.ndarray) -> np.ndarray:
    """The second solution of (D - W) y = λ D y, for a graph whose links lie near the diagonal."""
    size = len(degree)
    if size < _DENSE_BELOW:
        return eigenvectors(weights.toarray(), 2)[:, 1]
    root = np.sqrt(degree)
    lower = weights.row >= weights.col
    row, col = weights.row[lower], weights.col[lower]
    bands = np.zeros((int((row - col).max()) + 1, size), order="F")
    bands[row - col, col] = -weights.data[lower] / (root[row] * root[col])
    bands[0] += 1 + _SHIFT
    factor = linalg.cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
    constant = root / np.linalg.norm(root)

    def invert(vector: np.ndarray) -> np.ndarray:
        vector = vector - constant * (constant @ vector)
        return np.asarray(linalg.cho_solve_banded((factor, True), vector, check_finite=False))

    start = np.random.default_rng(0).standard_normal(size)
    _, vectors = eigsh(LinearOperator((size, size), invert, dtype=float), 1, v0=start, ncv=8, tol=1e-3)
    return np.asarray(vectors[:, 0] / root)


def best_split(weights: sparse.coo_array) -> tuple[np.ndarray, float]:
    """One side of the two-way cut, and its Ncut: the best of all thresholds on the Fiedler vector."""
    size = weights.shape[0]
    degree = np.bincount(weights.row, weights.data, size)
    order = np.argsort(fiedler(weights, degree), kind="stable")
    rank = np.empty(size, int)
    rank[order] = np.arange(size)
    volume = np.cumsum(degree[order])
    within = np.cumsum(np.bincount(np.maximum(rank[weights.row], rank[weights.col]), weights.data, size))
    ncut = (volume - within)[:-1] * (1 / volume[:-1] + 1 / (volume[-1] - volume[:-1]))
    return rank <= ncut.argmin(), float(ncut.min())


def cut_recursively(weights: sparse.coo_array, limit: float) -> np.ndarray:
    """Cut in two, again and again, while the cut's Ncut is below `limit`. One label a node."""
    labels = np.zeros(weights.shape[0], int)
    waiting, count = [(np.arange(len(labels)), weights)], 0
    while waiting:
        nodes, graph = waiting.pop()
        side, ncut = best_split(graph) if len(nodes) > 1 else (nodes, np.inf)
        if ncut >= limit:
            labels[nodes], count = count, count + 1
            continue
        for kept in (side, ~side):
            links, renumber = kept[graph.row] & kept[graph.col], np.cumsum(kept) - 1
            ends = (renumber[graph.row[links]], renumber[graph.col[links]])
            waiting.append((nodes[kept], sparse.coo_array((graph.data[links], ends), (int(kept.sum()),) * 2)))
    return labels
