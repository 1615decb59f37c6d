"""Telling tissue from the rest of a scanner's screen.

Tissue is a wide patch of speckle. A margin or a banner is one flat shade, and text is thin strokes on it.
"""

import functools
import math

import numpy as np
from scipy import ndimage

from sonocut.crop.grey import to_grey, to_levels

_FLAT_RUN = 9
"""Pixels of one shade side by side, which speckle does not have."""
_FLAT_SHARE = 0.004
"""A shade is a background if its flat runs cover this much of the frame."""
_MIN_IN_RUNS = 1 / 3
ROW_STEP = 3
"""Backgrounds and seams are looked for in every third row."""
_SHADE_TOLERANCE = 2
"""Grey levels that lossy compression adds to a background."""
_NOISY_BLACK, _NOISE, _RIM_SHARE = 24, 5, 0.7
"""A video grabber leaves no flat runs. Its margin is a shade up to this, give or take this, on this much of the rim."""
PATCH = 11
"""The side of the window that tells speckle from text, in working pixels."""
_DENSE_SHARE = 0.8
"""How much of that window tissue fills. Text fills less, even with the halo that compression gives it."""
_MIN_THICKNESS = 13
"""A dense patch thinner than this, in working pixels, is a line of bold text or a grey bar."""


def _along_rows(values: np.ndarray, length: int, join: np.ufunc) -> np.ndarray:
    """Each run of this many rows, joined. Doubling the run takes a few passes, where scipy's filters are far slower."""
    done = 1
    while done < length:
        step = min(done, length - done)
        values = join(values[step:], values[:-step])
        done += step
    return values


def in_squares(mask: np.ndarray, side: int, join: np.ufunc) -> np.ndarray:
    """Whether all, or any, of the square round each pixel is set."""
    padded = np.pad(mask, side // 2, mode="edge")
    return _along_rows(_along_rows(padded, side, join).T, side, join).T


def _count_in_squares(mask: np.ndarray, side: int) -> np.ndarray:
    counts = np.pad(mask, side // 2, mode="symmetric").view(np.uint8)
    for _ in range(2):
        length = len(counts) - side + 1
        counts = functools.reduce(np.add, (counts[start : start + length] for start in range(side))).T
    return counts


def _levels(pixels: np.ndarray) -> np.ndarray:
    """Grey levels from 0 to 255. Green stands for the brightness of 8-bit colour, which saves converting it."""
    if pixels.dtype != np.uint8:
        return to_levels(to_grey(pixels)).astype(np.uint8)
    if pixels.ndim == 3:
        return np.ascontiguousarray(pixels[..., 1 if pixels.shape[-1] >= 3 else 0])
    return np.ascontiguousarray(pixels)


def _backgrounds(levels: np.ndarray) -> np.ndarray:
    """Which of the 256 grey levels are margins or banners."""
    sampled = levels[::ROW_STEP]
    is_as_next = sampled[:, 1:] == sampled[:, :-1]
    starts_flat_run = _along_rows(is_as_next.T, _FLAT_RUN - 1, np.logical_and).T
    flat_counts = np.bincount(sampled[:, : starts_flat_run.shape[1]][starts_flat_run], minlength=256)
    all_counts = np.bincount(sampled.ravel(), minlength=256)
    # Smooth tissue has flat runs too, but most pixels of its shades lie outside them.
    is_background = (flat_counts > _FLAT_SHARE * sampled.size) & (flat_counts > _MIN_IN_RUNS * all_counts)
    is_background = ndimage.maximum_filter1d(is_background, 2 * _SHADE_TOLERANCE + 1)

    rim = np.concatenate([levels[0], levels[-1], levels[:, 0], levels[:, -1]])
    black = int(np.median(rim))
    is_noisy_margin = black <= _NOISY_BLACK and np.mean(rim <= black + _NOISE) > _RIM_SHARE
    if is_noisy_margin and np.mean(is_background[rim]) < 1 / 2:
        is_background[: black + _NOISE + 1] = True
    return np.asarray(is_background)


def tissue_in(pixels: np.ndarray) -> np.ndarray:
    """The wide patches of speckle in a frame of some 400 to 800 pixels across."""
    levels = _levels(pixels)
    is_drawn = np.ones(levels.shape, bool)
    edges = np.flatnonzero(np.diff(_backgrounds(levels), prepend=False, append=False)).tolist()
    if not edges:
        return is_drawn
    for darkest, past_brightest in zip(edges[::2], edges[1::2], strict=True):
        is_drawn &= (levels < darkest) | (levels > past_brightest - 1)
    is_dense = _count_in_squares(is_drawn, PATCH) >= math.ceil(_DENSE_SHARE * PATCH**2)
    cores = in_squares(is_dense, _MIN_THICKNESS, np.logical_and)
    is_dense = in_squares(cores, _MIN_THICKNESS, np.logical_or)
    # The window stops short of a patch's edge, so grow back to it.
    return np.asarray(is_dense | (in_squares(is_dense, PATCH - 2, np.logical_or) & is_drawn))
