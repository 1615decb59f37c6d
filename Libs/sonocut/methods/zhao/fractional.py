"""The fractional differential (equations 16 and 17, and Table 1)."""

import numpy as np
from scipy import ndimage


def _coefficients(order: float) -> np.ndarray:
    """The first three terms of equation 16, run both ways from a pixel."""
    own = 1
    nearest = -order
    second = (order**2 - order) / 2
    return np.array([second, nearest, 2 * own, nearest, second])


def masks(order: float) -> list[np.ndarray]:
    """The four 5 x 5 masks along x, y and the two diagonals. Their sum is Table 1."""
    line = _coefficients(order)
    along_x = np.zeros((len(line), len(line)))
    along_x[len(line) // 2] = line
    diagonal = np.diag(line)
    return [along_x, along_x.T, diagonal, diagonal[::-1]]


def add_fractional_differential(grey: np.ndarray, order: float) -> np.ndarray:
    """A (rows, cols) image plus the greatest of its four directional differentials."""
    differentials = [ndimage.correlate(grey, mask, mode="nearest") for mask in masks(order)]
    return np.asarray(grey + np.max(differentials, axis=0))
