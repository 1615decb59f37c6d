"""Facts about the regions of a label image, numbered from 0."""

import numpy as np


def neighbours(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two labels at every pixel edge between regions, in both orders."""
    flat, width = labels.ravel(), labels.shape[1]
    across = np.flatnonzero(np.pad(labels[:, 1:] != labels[:, :-1], ((0, 0), (0, 1))))
    down = np.flatnonzero(flat[width:] != flat[:-width])
    first, second = flat[np.r_[across, down]], flat[np.r_[across + 1, down + width]]
    return np.concatenate([first, second]), np.concatenate([second, first])


def adjacency(labels: np.ndarray) -> np.ndarray:
    """Xu's equation 16: which regions share an edge."""
    touching = np.zeros((labels.max() + 1,) * 2, bool)
    touching[neighbours(labels)] = True
    return touching


def totals(labels: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """The sum of `values` in each region, or its area."""
    return np.bincount(labels.ravel(), None if values is None else values.ravel())


def border_lengths(labels: np.ndarray) -> np.ndarray:
    """How many pixels of the image's border each region holds."""
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return np.bincount(border, minlength=labels.max() + 1)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same regions, numbered without gaps."""
    return np.asarray((np.cumsum(totals(labels) > 0) - 1)[labels])
