"""The homomorphic filter."""

import numpy as np
from scipy import fft

_BLACK = 32
"""Added before the logarithm, so that noise in nearly black areas is not blown up."""


def homomorphic(levels: np.ndarray, low_gain: float, high_gain: float, cutoff: float) -> np.ndarray:
    """Weight the log image's frequencies by a Gaussian high-emphasis; `cutoff` is in cycles a crop.

    The cosine transform mirrors the crop, where the Fourier transform would wrap its edges round.
    """
    squared = np.add.outer(*((np.arange(side, dtype=np.float32) / 2) ** 2 for side in levels.shape))
    gain = high_gain + (low_gain - high_gain) * np.exp(-squared / (2 * cutoff**2))
    gain[0, 0] = 1
    return np.asarray(np.exp(fft.idctn(fft.dctn(np.log(levels + _BLACK)) * gain)) - _BLACK)
