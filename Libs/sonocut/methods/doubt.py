"""Reasons to review an outline that need no network."""

import numpy as np
from scipy import ndimage

from sonocut.calipers import lengths
from sonocut.crop.window import resize

_SIZE = 48
"""Contrast is judged on a grid of this side."""
_RING_CELLS = 4
_RIM_CELLS = 6
_LEAST_CONTRAST = 0.45
_LEAST_AREA_RATIO = 0.6
_GREATEST_AREA_RATIO = 1.6
_LEAST_CALIPER_FILL = 0.78
"""Of the ellipse with the calipers' diameters. Outlines mostly fill 0.82 of it or more."""


def contrast(grey: np.ndarray, mask: np.ndarray) -> float:
    """How far a mask's rim differs from the ring outside it, in standard deviations of the two; negative if darker."""
    small = resize(grey, (_SIZE, _SIZE))
    region = resize(mask, (_SIZE, _SIZE)) > 0.5
    ring = small[ndimage.binary_dilation(region, iterations=_RING_CELLS) & ~region]
    rim = small[region & ~ndimage.binary_erosion(region, iterations=_RIM_CELLS)]
    if not (ring.size and rim.size):
        return 0.0
    spread = np.sqrt((rim.var() + ring.var()) / 2)
    return float((rim.mean() - ring.mean()) / (spread or 1))


def faint_border(grey: np.ndarray, mask: np.ndarray) -> str:
    """A reason to review an outline that the image does not bear out, or ""."""
    if abs(contrast(grey, mask)) < _LEAST_CONTRAST:
        return "The outlined region hardly differs from the tissue round it."
    return ""


def short_of_calipers(area: float, calipers: np.ndarray | None) -> str:
    """A reason to review an outline that falls back between the calipers' ends, as to a core within a rim, or ""."""
    if calipers is None or area >= _LEAST_CALIPER_FILL * np.pi / 4 * lengths(calipers).prod():
        return ""
    return "The outline is small for its calipers, so it may leave out a rim."


def area_mismatch(area: float, expected: tuple[float, ...]) -> str:
    """A reason to review an outline far from the known area, or ""."""
    if not expected:
        return ""
    ratio = area / expected[0]
    if _LEAST_AREA_RATIO < ratio < _GREATEST_AREA_RATIO:
        return ""
    return f"The outline has {ratio:.2g} times the expected area."
