"""The homomorphic filter, which evens out shading."""

import numpy as np
from scipy import fft

_BLACK = 32
"""Added before the logarithm, so that noise in nearly black areas is not blown up."""


def _high_emphasis(shape: tuple[int, ...], low_gain: float, high_gain: float, cutoff: float) -> np.ndarray:
    """The gain for each coefficient of the cosine transform. Coefficient k has k / 2 cycles a crop."""
    cycles_down = np.arange(shape[0], dtype=np.float32) / 2
    cycles_across = np.arange(shape[1], dtype=np.float32) / 2
    squared_frequency = np.add.outer(cycles_down**2, cycles_across**2)
    gain = high_gain + (low_gain - high_gain) * np.exp(-squared_frequency / (2 * cutoff**2))
    gain[0, 0] = 1  # the mean grey stays
    return np.asarray(gain)


def homomorphic(levels: np.ndarray, low_gain: float, high_gain: float, cutoff: float) -> np.ndarray:
    """Weight the frequencies of an image's logarithm by a Gaussian high-emphasis.

    The cosine transform mirrors the crop, where the Fourier transform would wrap its edges round.

    Parameters
    ----------
    levels : (rows, cols) array of levels from 0 to 255.
    low_gain, high_gain : The gains on slow changes and on detail.
    cutoff : The Gaussian's width, in cycles a crop.
    """
    spectrum = fft.dctn(np.log(levels + _BLACK))
    gain = _high_emphasis(levels.shape, low_gain, high_gain, cutoff)
    return np.asarray(np.exp(fft.idctn(spectrum * gain)) - _BLACK)
