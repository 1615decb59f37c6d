"""Textons, and each superpixel's histogram of them (equations 6 and 7)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_SAMPLE = 2000
_ROUNDS = 10
_ROWS_AT_ONCE = 32


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    scores = vectors @ centres.T
    scores -= (centres**2).sum(1) / 2
    return np.asarray(scores.argmax(1))


def textons(grey: np.ndarray, radius: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's texton, and the textons: K-means centres of a seeded sample of the pixels' windows."""
    side = 2 * radius + 1
    windows = sliding_window_view(np.pad(grey - np.float32(128), radius, "symmetric"), (side, side))
    chosen = np.random.default_rng(0).integers(grey.size, size=_SAMPLE)
    sample = windows[np.unravel_index(chosen, grey.shape)].reshape(_SAMPLE, -1)
    by_brightness = np.argsort(sample.sum(1), kind="stable")
    centres = sample[by_brightness[(np.arange(count) * 2 + 1) * _SAMPLE // (2 * count)]]
    for _ in range(_ROUNDS):
        members = np.eye(count, dtype=np.float32)[_nearest(sample, centres)]
        sizes = members.sum(0)[:, None]
        centres = np.where(sizes > 0, members.T @ sample / np.maximum(sizes, 1), centres)
    strips = (windows[row : row + _ROWS_AT_ONCE].reshape(-1, side**2) for row in range(0, len(grey), _ROWS_AT_ONCE))
    return np.concatenate([_nearest(strip, centres) for strip in strips]).reshape(grey.shape), centres + 128


def _whole_windows(labels: np.ndarray, radius: int) -> np.ndarray:
    """Which pixels have a window inside one superpixel."""
    height, width = labels.shape
    padded = np.pad(labels.astype(np.int16), radius, "edge")
    middle = padded[:, radius : radius + width]
    level = np.logical_and.reduce([padded[:, col : col + width] == middle for col in range(2 * radius + 1)])
    rows = [slice(row, row + height) for row in range(2 * radius + 1)]
    return np.asarray(np.logical_and.reduce([level[row] & (middle[row] == middle[rows[radius]]) for row in rows]))


def histograms(labels: np.ndarray, texton_of: np.ndarray, radius: int, count: int) -> np.ndarray:
    """One row of sum 1 a superpixel. One with fewer whole windows than bins counts all its pixels."""
    bins, size = labels * count + texton_of, (labels.max() + 1) * count
    whole = np.bincount(bins[_whole_windows(labels, radius)], minlength=size).reshape(-1, count)
    every = np.bincount(bins.ravel(), minlength=size).reshape(-1, count)
    counts = np.where(whole.sum(1, keepdims=True) >= count, whole, every)
    return np.asarray(counts / counts.sum(1, keepdims=True))
