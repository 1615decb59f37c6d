"""How alike two superpixels are (equations 13 to 17)."""

import numpy as np
from scipy.spatial.distance import cdist


def bin_similarity(centres: np.ndarray) -> np.ndarray:
    """Equation 15."""
    apart = cdist(centres, centres)
    return np.asarray(1 - apart / (apart.max() or 1))


def quadratic_chi(histograms: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """Equation 14 for every pair of rows; with the identity as `similarity` it is χ², equation 13.

    A 0/0 term is 0, and so is a negative sum.
    """
    spread = histograms @ similarity
    distances = np.zeros((len(histograms),) * 2)
    for row in range(len(histograms)):
        terms = (histograms[:row] - histograms[row]) / np.sqrt(spread[:row] + spread[row] + 1e-300)
        distances[row, :row] = (terms @ similarity * terms).sum(1)
    return np.asarray(np.maximum(distances + distances.T, 0))


def link_weights(distances: np.ndarray, adjacent: np.ndarray, sigma: float) -> np.ndarray:
    """Equation 17."""
    return np.asarray(np.exp(-distances / (distances.max() or 1) / sigma) * adjacent)
