"""Any pixel type to grey levels."""

import numpy as np

_LUMA = np.array([299, 587, 114], np.float32)


def to_grey(pixels: np.ndarray, ndim: int = 2) -> np.ndarray:
    """Return float32 luminance. An axis beyond `ndim` is colour; alpha is ignored.

    Pixels that are not finite take the darkest value, as the area outside a sector does.
    """
    if pixels.ndim > ndim:
        pixels = pixels[..., 0] if pixels.shape[-1] < 3 else pixels[..., :3].astype(np.float32) @ _LUMA / 1000
    grey = pixels.astype(np.float32)
    if pixels.dtype.kind == "f":
        finite = np.isfinite(grey)
        if not finite.all():
            grey[~finite] = grey[finite].min() if finite.any() else 0
    return grey


def to_levels(grey: np.ndarray) -> np.ndarray:
    """Stretch to whole grey levels 0 to 255, so that bit depth and gain do not matter."""
    low, high = float(grey.min()), float(grey.max())
    # The small offset keeps values that lie exactly between two levels from rounding either way.
    return np.floor((grey - low) * np.float32(255 / (high - low or 1)) + np.float32(0.501))
