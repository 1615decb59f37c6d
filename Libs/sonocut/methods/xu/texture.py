"""Textons, and each superpixel's histogram of them (equations 6 and 7)."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.vq import kmeans2

_SAMPLE_SIZE = 2000
_K_MEANS_ROUNDS = 10
_MID_GREY = np.float32(128)
"""Taken off the windows, so that their products stay small enough for single precision."""
_ROWS_AT_ONCE = 32
"""The windows of this many rows fit the processor's cache."""


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The number of each vector's nearest centre. scipy's `vq` is slower, since it also gives the distances."""
    scores = vectors @ centres.T
    scores -= (centres**2).sum(1) / 2
    return np.asarray(scores.argmax(1))


def _first_centres(sample: np.ndarray, count: int) -> np.ndarray:
    """Windows of the sample, evenly spread from dark to bright."""
    by_brightness = np.argsort(sample.sum(1), kind="stable")
    middle_of_each_share = (2 * np.arange(count) + 1) * len(sample) // (2 * count)
    return np.asarray(sample[by_brightness[middle_of_each_share]])


def _k_means(sample: np.ndarray, count: int) -> np.ndarray:
    """The centres of `count` clusters of the sample's rows."""
    start = _first_centres(sample, count)
    with warnings.catch_warnings():
        # A flat image has fewer textures than textons. The spare ones stay where they started, which does no harm.
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, _ = kmeans2(sample, start, _K_MEANS_ROUNDS, minit="matrix", check_finite=False)
    return np.asarray(centres)


def textons(grey: np.ndarray, radius: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Cluster the windows round the pixels into `count` textons, by K-means on a seeded sample of them.

    Returns
    -------
    texton_of : (rows, cols) array, the number of each pixel's nearest texton.
    centres : (count, pixels in a window) array, the textons.
    """
    side = 2 * radius + 1
    padded = np.pad(grey - _MID_GREY, radius, "symmetric")
    windows = sliding_window_view(padded, (side, side))

    sampled_pixels = np.random.default_rng(0).integers(grey.size, size=_SAMPLE_SIZE)
    sample = windows[np.unravel_index(sampled_pixels, grey.shape)].reshape(_SAMPLE_SIZE, side**2)
    centres = _k_means(sample, count)

    texton_of = np.empty(grey.shape, int)
    for row in range(0, len(grey), _ROWS_AT_ONCE):
        strip = slice(row, row + _ROWS_AT_ONCE)
        nearest = _nearest(windows[strip].reshape(-1, side**2), centres)
        texton_of[strip] = nearest.reshape(-1, grey.shape[1])
    return texton_of, centres + _MID_GREY


def _has_whole_window(labels: np.ndarray, radius: int) -> np.ndarray:
    """Which pixels have a window that lies in one superpixel. It checks each row of the window, then its middle."""
    rows, cols = labels.shape
    side = 2 * radius + 1
    padded = np.pad(labels.astype(np.int16), radius, "edge")
    middle = padded[:, radius : radius + cols]
    is_row_even = np.ones(middle.shape, bool)
    for left in range(side):
        is_row_even &= padded[:, left : left + cols] == middle

    own_label = middle[radius : radius + rows]
    is_whole = np.ones(labels.shape, bool)
    for top in range(side):
        window_row = slice(top, top + rows)
        is_whole &= is_row_even[window_row] & (middle[window_row] == own_label)
    return is_whole


def histograms(labels: np.ndarray, texton_of: np.ndarray, radius: int, count: int) -> np.ndarray:
    """Each superpixel's shares of the textons, with shape (superpixels, count).

    A pixel whose window spans two superpixels is left out, unless its superpixel is left with fewer pixels than bins.
    """
    bin_of = labels * count + texton_of
    bins = (labels.max() + 1) * count
    of_whole_windows = np.bincount(bin_of[_has_whole_window(labels, radius)], minlength=bins).reshape(-1, count)
    of_all_pixels = np.bincount(bin_of.ravel(), minlength=bins).reshape(-1, count)
    has_enough = of_whole_windows.sum(1, keepdims=True) >= count
    counts = np.where(has_enough, of_whole_windows, of_all_pixels)
    return np.asarray(counts / counts.sum(1, keepdims=True))
