"""Anisotropic diffusion with edge enhancement (equations 12 to 15).

As in the paper, u is the image and v its Gaussian blur. M is the direction of v's gradient, and N runs along the edge.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.linalg.blas import sgemm

from sonocut.settings import Zhao

_STABLE_STEP = 0.25
"""The explicit scheme is unstable on flat areas above this time step."""
_TINY = 1e-12


class _Derivatives(NamedTuple):
    """An image's central differences, flattened."""

    x: np.ndarray
    y: np.ndarray
    xx: np.ndarray
    yy: np.ndarray
    xy: np.ndarray


def _shifted(padded: np.ndarray, down: int, across: int) -> np.ndarray:
    """A flat view of one neighbour of each pixel, in an image with one pixel of padding all round.

    It runs through the padding between rows too, since numpy is far faster on one unbroken slice.
    """
    width = padded.shape[1]
    start = (1 + down) * width + 1 + across
    length = padded.size - 2 * (width + 1)
    return padded.ravel()[start : start + length]


def _derivatives(padded: np.ndarray) -> _Derivatives:
    left, right = _shifted(padded, 0, -1), _shifted(padded, 0, 1)
    above, below = _shifted(padded, -1, 0), _shifted(padded, 1, 0)
    twice_own = 2 * _shifted(padded, 0, 0)
    corners = _shifted(padded, 1, 1) + _shifted(padded, -1, -1) - _shifted(padded, 1, -1) - _shifted(padded, -1, 1)
    return _Derivatives(
        x=(right - left) * 0.5,
        y=(below - above) * 0.5,
        xx=right + left - twice_own,
        yy=below + above - twice_own,
        xy=corners * 0.25,
    )


class _Direction:
    """A unit vector at each pixel, along which derivatives are taken."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self._x, self._y = x, y
        self._xx, self._yy, self._twice_xy = x * x, y * y, 2 * x * y

    def slope(self, image: _Derivatives) -> np.ndarray:
        """The first derivative."""
        return np.asarray(self._x * image.x + self._y * image.y)

    def curvature(self, image: _Derivatives) -> np.ndarray:
        """The second derivative."""
        return np.asarray(self._xx * image.xx + self._twice_xy * image.xy + self._yy * image.yy)


def _conductance_across(v_m_squared: np.ndarray, v_mm: np.ndarray, settings: Zhao) -> np.ndarray:
    """f1 of equation 13: little flows across an edge or a thin line."""
    return np.asarray(1 / (1 + settings.edge_keeping * v_m_squared + settings.line_keeping * v_mm * v_mm))


def _conductance_along(conductance_across: np.ndarray) -> np.ndarray:
    """f2 of equation 14: more flows along it."""
    return np.asarray(np.sqrt(conductance_across))


def _edge_strength(v_m_squared: np.ndarray, settings: Zhao) -> np.ndarray:
    """f3 of equation 15: from 0 on flat tissue to 1 on an edge."""
    return np.asarray(1 - 1 / (1 + settings.edge_selection * v_m_squared))


def _change(u: _Derivatives, v: _Derivatives, time_step: float, settings: Zhao) -> np.ndarray:
    """Equation 12: what one time step adds to u."""
    v_m_squared = v.x * v.x + v.y * v.y
    inverse_length = 1 / np.sqrt(v_m_squared + _TINY)
    m = _Direction(v.x * inverse_length, v.y * inverse_length)
    v_mm = m.curvature(v)
    u_mm = m.curvature(u)
    u_nn = u.xx + u.yy - u_mm

    f1 = _conductance_across(v_m_squared, v_mm, settings)
    f2 = _conductance_along(f1)
    f3 = _edge_strength(v_m_squared, settings)
    smoothing = f1 * u_mm + f2 * u_nn
    sharpening = f3 * np.tanh(settings.edge_slope * v_mm) * np.abs(m.slope(u))
    gained = time_step * settings.diffusion_weight * smoothing
    lost = time_step * settings.sharpening_weight * sharpening
    return np.asarray(gained - lost)


def _blur_matrix(side: int, sigma: float) -> np.ndarray:
    """The matrix (side + 2, side) that blurs a line of pixels and pads it. It is faster than filtering each time."""
    blur = ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0)
    return np.pad(blur, ((1, 1), (0, 0)), "edge")


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` in scipy's BLAS, which the cut uses next. numpy's idle threads would spin and slow that."""
    return np.asarray(sgemm(1.0, right.T, left.T).T)


def _repeat_edges(padded: np.ndarray) -> None:
    """Fill an image's padding anew, so that nothing flows over its border."""
    padded[0] = padded[1]
    padded[-1] = padded[-2]
    padded[:, 0] = padded[:, 1]
    padded[:, -1] = padded[:, -2]


def diffuse(levels: np.ndarray, settings: Zhao) -> np.ndarray:
    """Smooth the speckle of a (rows, cols) image and sharpen its edges, by the explicit scheme.

    A time step that would be unstable is taken in two halves.
    """
    parts = 2 if settings.time_step > _STABLE_STEP else 1
    time_step = settings.time_step / parts
    blur_down = _blur_matrix(levels.shape[0], settings.gradient_scale)
    blur_across = _blur_matrix(levels.shape[1], settings.gradient_scale)

    u = np.pad(levels.astype(np.float32), 1, "edge")
    image = u[1:-1, 1:-1]
    flat_image = _shifted(u, 0, 0)
    for _ in range(settings.iterations * parts):
        v = _product(_product(blur_down, image), blur_across.T)
        flat_image += _change(_derivatives(u), _derivatives(v), time_step, settings)
        _repeat_edges(u)
    return image
