"""How alike two superpixels are (equations 13 to 17)."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

_TINY = 1e-300
"""Makes a 0/0 term 0, and changes no other."""


def bin_similarity(centres: np.ndarray) -> np.ndarray:
    """Equation 15: how alike each two textons are, from 0 to 1, with shape (textons, textons)."""
    distances = cdist(centres, centres)
    return np.asarray(1 - distances / (distances.max() or 1))


def no_bin_similarity(centres: np.ndarray) -> np.ndarray:
    """Each texton is like itself alone. This turns equation 14 into χ², equation 13."""
    return np.eye(len(centres))


BIN_SIMILARITIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "quadratic-chi": bin_similarity,
    "chi-squared": no_bin_similarity,
}
"""For each choice of the setting `distance`."""


def quadratic_chi(histograms: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """Equation 14 for every pair of histograms. A 0/0 term is 0, and so is a negative sum.

    Parameters
    ----------
    histograms : (superpixels, textons) array.
    similarity : (textons, textons) array.

    Returns
    -------
    (superpixels, superpixels) array of distances.
    """
    count = len(histograms)
    spread = histograms @ similarity
    lower_half = np.zeros((count, count))
    for row in range(count):
        differences = histograms[:row] - histograms[row]
        normalisers = np.sqrt(spread[:row] + spread[row] + _TINY)
        terms = differences / normalisers
        lower_half[row, :row] = (terms @ similarity * terms).sum(1)
    return np.asarray(np.maximum(lower_half + lower_half.T, 0))


def link_weights(distances: np.ndarray, is_adjacent: np.ndarray, sigma: float) -> np.ndarray:
    """Equation 17: adjacent superpixels are linked, the more strongly the more alike they are."""
    relative = distances / (distances.max() or 1)
    return np.asarray(np.exp(-relative / sigma) * is_adjacent)
