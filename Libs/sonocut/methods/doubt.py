"""Reasons to review an outline that need no network."""

import numpy as np
from scipy import ndimage

from sonocut.crop.window import resize

_SIZE = 48
_LEAST_CONTRAST = 0.45


def contrast(grey: np.ndarray, mask: np.ndarray) -> float:
    """How far a mask's rim differs from the ring outside it, in standard deviations of the two; negative if darker."""
    small, region = resize(grey, (_SIZE, _SIZE)), resize(mask, (_SIZE, _SIZE)) > 0.5
    ring = small[ndimage.binary_dilation(region, iterations=4) & ~region]
    rim = small[region & ~ndimage.binary_erosion(region, iterations=6)]
    if not (ring.size and rim.size):
        return 0.0
    return float((rim.mean() - ring.mean()) / (np.sqrt((rim.var() + ring.var()) / 2) or 1))


def faint_border(grey: np.ndarray, mask: np.ndarray) -> str:
    """A reason to review an outline that the image does not bear out, or ""."""
    return (
        "The outlined region hardly differs from the tissue round it."
        if abs(contrast(grey, mask)) < _LEAST_CONTRAST
        else ""
    )


def area_mismatch(area: float, expected: tuple[float, ...]) -> str:
    """A reason to review an outline far from the known area, or ""."""
    if expected and not 0.6 < area / expected[0] < 1.6:
        return f"The outline has {area / expected[0]:.2g} times the expected area."
    return ""
