"""Any pixel type to grey levels."""

import numpy as np

_LUMA_PER_MILLE = np.array([299, 587, 114], np.float32)
"""The weights of red, green and blue. As whole numbers, they give a grey pixel exactly its own level."""
_ROUNDING = np.float32(0.501)
"""A little over a half, so that values that lie exactly between two levels do not round either way."""


def to_grey(pixels: np.ndarray, ndim: int = 2) -> np.ndarray:
    """Return float32 luminance. An axis beyond `ndim` is colour; alpha is ignored.

    Pixels that are not finite take the darkest value, as the area outside a sector does.
    """
    if pixels.ndim > ndim:
        is_colour = pixels.shape[-1] >= len(_LUMA_PER_MILLE)
        pixels = pixels[..., :3].astype(np.float32) @ _LUMA_PER_MILLE / 1000 if is_colour else pixels[..., 0]
    grey = pixels.astype(np.float32)
    if pixels.dtype.kind == "f":
        finite = np.isfinite(grey)
        if not finite.all():
            grey[~finite] = grey[finite].min() if finite.any() else 0
    return grey


def to_levels(grey: np.ndarray) -> np.ndarray:
    """Stretch to whole grey levels 0 to 255, so that bit depth and gain do not matter."""
    darkest = float(grey.min())
    span = float(grey.max()) - darkest
    gain = np.float32(255 / (span or 1))
    return np.floor((grey - darkest) * gain + _ROUNDING)
