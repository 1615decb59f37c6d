"""Gives a lesion a dark core and a bright rim, as a treated fibroid has on a contrast frame."""

import numpy as np
from scipy import ndimage

from sonocut.crop.window import resize

_RIM_DEPTHS = (0.1, 0.45)
"""How far the rim reaches in, as a share of the lesion's greatest depth."""
_RIM_UNEVENNESS = 0.25
_RIM_KNOTS = (4, 4)
_CORE_GAINS = (0.1, 0.5)
_RIM_BRIGHTENINGS = (30, 80)
"""In grey levels above the surroundings. A rim that did not show would teach the network to overshoot any dark edge."""
_BLURS_PX = (1.0, 2.5)


def with_dark_core(levels: np.ndarray, cover: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A window's grey levels, changed within the lesion. `cover` is the lesion on any grid over that window."""
    is_lesion = resize(cover, levels.shape) > 0.5
    depth = ndimage.distance_transform_edt(is_lesion)
    unevenness = resize(np.exp(rng.normal(0, _RIM_UNEVENNESS, _RIM_KNOTS)), levels.shape)
    is_core = depth > rng.uniform(*_RIM_DEPTHS) * depth.max() * unevenness
    core = ndimage.gaussian_filter(is_core.astype(np.float32), rng.uniform(*_BLURS_PX))
    lesion = ndimage.gaussian_filter(is_lesion.astype(np.float32), rng.uniform(*_BLURS_PX))
    is_rim = is_lesion & ~is_core
    if not is_rim.any() or is_lesion.all():
        return levels
    shortfall = levels[~is_lesion].mean() - levels[is_rim].mean()
    brightened = levels + lesion * (1 - core) * (shortfall + rng.uniform(*_RIM_BRIGHTENINGS))
    return np.asarray(brightened * (1 - core * (1 - rng.uniform(*_CORE_GAINS))), np.float32)
