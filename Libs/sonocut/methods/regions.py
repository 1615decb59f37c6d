"""Facts about the regions of a label image. Regions are numbered from 0."""

import numpy as np


def neighbours(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two labels at every pixel edge between regions. Each edge is listed in both orders.

    >>> neighbours(np.array([[0, 0, 1]]))
    (array([0, 1]), array([1, 0]))
    """
    width = labels.shape[1]
    flat = labels.ravel()
    differs_from_right = np.pad(labels[:, 1:] != labels[:, :-1], ((0, 0), (0, 1)))
    left_of_edge = np.flatnonzero(differs_from_right)
    above_edge = np.flatnonzero(flat[width:] != flat[:-width])
    before = flat[np.concatenate([left_of_edge, above_edge])]
    after = flat[np.concatenate([left_of_edge + 1, above_edge + width])]
    return np.concatenate([before, after]), np.concatenate([after, before])


def adjacency(labels: np.ndarray) -> np.ndarray:
    """Which regions share an edge, as flags of shape (regions, regions). This is equation 16 of Xu et al. 2015."""
    count = labels.max() + 1
    is_touching = np.zeros((count, count), bool)
    is_touching[neighbours(labels)] = True
    return is_touching


def areas(labels: np.ndarray) -> np.ndarray:
    """The number of pixels in each region."""
    return np.bincount(labels.ravel())


def totals(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sum of an image's values in each region."""
    return np.bincount(labels.ravel(), values.ravel())


def border_lengths(labels: np.ndarray) -> np.ndarray:
    """How many pixels of the image's border each region holds."""
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return np.bincount(border, minlength=labels.max() + 1)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same regions, numbered without gaps.

    >>> renumbered(np.array([5, 2, 5]))
    array([1, 0, 1])
    """
    is_used = areas(labels) > 0
    new_number = np.cumsum(is_used) - 1
    return np.asarray(new_number[labels])
