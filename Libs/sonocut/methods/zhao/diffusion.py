"""Anisotropic diffusion with edge enhancement (equations 12 to 15)."""

import numpy as np
from scipy import ndimage
from scipy.linalg.blas import sgemm

from sonocut.settings import Zhao

_STABLE_STEP = 0.25


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` in scipy's BLAS, which the cut uses next. numpy's idle threads would spin and slow that."""
    return np.asarray(sgemm(1.0, right.T, left.T).T)


def _derivatives(image: np.ndarray) -> tuple[np.ndarray, ...]:
    """Central differences x, y, xx, yy and xy of an image whose outermost pixels are padding, flattened."""
    width, flat = image.shape[1], image.ravel()

    def at(down: int, across: int) -> np.ndarray:
        start = (1 + down) * width + 1 + across
        return flat[start : start + flat.size - 2 * width - 2]

    twice = 2 * at(0, 0)
    return (
        (at(0, 1) - at(0, -1)) * 0.5,
        (at(1, 0) - at(-1, 0)) * 0.5,
        at(0, 1) + at(0, -1) - twice,
        at(1, 0) + at(-1, 0) - twice,
        (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) * 0.25,
    )


def diffuse(levels: np.ndarray, settings: Zhao) -> np.ndarray:
    """Run the explicit scheme. M is the smoothed gradient's direction, and N runs along the edge.

    A time step above 0.25 would be unstable, so it is taken in two halves.
    """
    halves = 2 if settings.time_step > _STABLE_STEP else 1
    step = settings.time_step / halves
    blur_rows, blur_cols = (
        np.pad(
            ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), settings.gradient_scale, 0),
            ((1, 1), (0, 0)),
            "edge",
        )
        for side in levels.shape
    )
    u = np.pad(levels.astype(np.float32), 1, "edge")
    inner = u.ravel()[u.shape[1] + 1 : -u.shape[1] - 1]
    for _ in range(settings.iterations * halves):
        vx, vy, vxx, vyy, vxy = _derivatives(_product(_product(blur_rows, u[1:-1, 1:-1]), blur_cols.T))
        ux, uy, uxx, uyy, uxy = _derivatives(u)
        squared = vx * vx + vy * vy
        inverse = 1 / np.sqrt(squared + 1e-12)
        mx, my = vx * inverse, vy * inverse
        xx, yy, xy = mx * mx, my * my, 2 * mx * my
        v_mm, u_mm = xx * vxx + xy * vxy + yy * vyy, xx * uxx + xy * uxy + yy * uyy
        f1 = 1 / (1 + settings.edge_keeping * squared + settings.line_keeping * v_mm * v_mm)  # equation 13
        f2 = np.sqrt(f1)  # equation 14
        f3 = 1 - 1 / (1 + settings.edge_selection * squared)  # equation 15
        smoothing = f1 * u_mm + f2 * (uxx + uyy - u_mm)
        sharpening = f3 * np.tanh(settings.edge_slope * v_mm) * np.abs(mx * ux + my * uy)
        inner += step * settings.diffusion_weight * smoothing - step * settings.sharpening_weight * sharpening
        u[0], u[-1] = u[1], u[-2]
        u[:, 0], u[:, -1] = u[:, 1], u[:, -2]
    return u[1:-1, 1:-1]
