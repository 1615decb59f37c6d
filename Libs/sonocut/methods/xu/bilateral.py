"""The bilateral filter of equations 1 and 2."""

import numpy as np

_FAR = 1e5


def bilateral(grey: np.ndarray, size: int, sigma_space: float, sigma_range: float) -> np.ndarray:
    """Filter levels 0 to 255 over a square window, which shrinks at the image's edge.

    scikit-image's version reads its weights from coarse tables, and takes ten times as long.
    """
    radius = size // 2
    unit = np.float32(sigma_range * np.sqrt(2))
    # The padding is so unlike any grey that it gets no weight. On the flattened array, a neighbour is one offset.
    padded = np.pad(grey.astype(np.float32) / unit, ((0, radius + 1), (0, radius)), constant_values=_FAR)
    flat, length = padded.ravel(), len(grey) * padded.shape[1]
    shift, total = np.zeros_like(flat), np.ones_like(flat)
    difference, weight = np.empty((2, length), np.float32)
    for down in range(radius + 1):
        for across in range(-radius if down else 1, radius + 1):  # each pair of pixels once
            offset = down * padded.shape[1] + across
            other = slice(offset, offset + length)
            np.subtract(flat[other], flat[:length], out=difference)
            np.multiply(difference, difference, out=weight)
            np.subtract(np.float32(-(down**2 + across**2) / (2 * sigma_space**2)), weight, out=weight)
            np.exp(weight, out=weight)
            difference *= weight
            total[:length] += weight
            total[other] += weight
            shift[:length] += difference
            shift[other] -= difference
    return np.asarray(((flat + shift / total) * unit).reshape(padded.shape)[: grey.shape[0], : grey.shape[1]])
