"""The fractional differential (equations 16 and 17, and Table 1)."""

import numpy as np
from scipy import ndimage


def masks(order: float) -> list[np.ndarray]:
    """The masks along x, y and the two diagonals. Their sum is Table 1."""
    line = np.array([(order**2 - order) / 2, -order, 2, -order, (order**2 - order) / 2])
    across = np.outer([0, 0, 1, 0, 0], line)
    return [across, across.T, np.diag(line), np.diag(line)[::-1]]


def add_fractional_differential(grey: np.ndarray, order: float) -> np.ndarray:
    """The image plus the greatest of its four directional differentials."""
    return np.asarray(grey + np.max([ndimage.correlate(grey, mask, mode="nearest") for mask in masks(order)], axis=0))
