"""The bilateral filter of equations 1 and 2."""

from collections.abc import Iterator

import numpy as np

_PADDING_GREY = 1e5
"""So unlike any real grey that the padding gets no weight."""


def _half_window(radius: int) -> Iterator[tuple[int, int]]:
    """The steps (down, across) to the neighbours that come after a pixel. They reach each pair of pixels once."""
    for across in range(1, radius + 1):
        yield 0, across
    for down in range(1, radius + 1):
        for across in range(-radius, radius + 1):
            yield down, across


def _log_closeness(down: int, across: int, sigma_space: float) -> np.float32:
    """The spatial term in the exponent of equation 2."""
    return np.float32(-(down**2 + across**2) / (2 * sigma_space**2))


def _pair_weights(difference: np.ndarray, log_closeness: np.float32, out: np.ndarray) -> None:
    """Equation 2, for grey differences in units of √2 times the range's sigma. It fills `out`, to allocate nothing."""
    np.multiply(difference, difference, out=out)
    np.subtract(log_closeness, out, out=out)
    np.exp(out, out=out)


def bilateral(grey: np.ndarray, size: int, sigma_space: float, sigma_range: float) -> np.ndarray:
    """Replace each pixel by a mean of its window, weighted by nearness in place and in grey.

    scikit-image's version reads its weights from coarse tables, and takes ten times as long.

    Parameters
    ----------
    grey : (rows, cols) array of levels from 0 to 255.
    size : The side of the square window, which shrinks at the image's edge.
    sigma_space, sigma_range : The widths of the two Gaussians, in pixels and in grey levels.
    """
    rows, cols = grey.shape
    radius = size // 2
    grey_unit = np.float32(sigma_range * np.sqrt(2))
    scaled = grey.astype(np.float32) / grey_unit
    padded = np.pad(scaled, ((0, radius + 1), (0, radius)), constant_values=_PADDING_GREY)

    # In the flattened image, the same neighbour of every pixel is one slice.
    flat = padded.ravel()
    width = padded.shape[1]
    length = rows * width
    own = slice(0, length)
    weighted_differences = np.zeros_like(flat)
    total_weight = np.ones_like(flat)
    difference = np.empty(length, np.float32)
    weight = np.empty(length, np.float32)
    for down, across in _half_window(radius):
        offset = down * width + across
        neighbour = slice(offset, offset + length)
        np.subtract(flat[neighbour], flat[own], out=difference)
        _pair_weights(difference, _log_closeness(down, across, sigma_space), out=weight)
        difference *= weight
        total_weight[own] += weight
        total_weight[neighbour] += weight
        weighted_differences[own] += difference
        weighted_differences[neighbour] -= difference

    filtered = (flat + weighted_differences / total_weight) * grey_unit  # equation 1
    return np.asarray(filtered.reshape(padded.shape)[:rows, :cols])
