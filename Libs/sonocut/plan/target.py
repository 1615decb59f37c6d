"""Where to aim a biopsy needle: the point deepest inside the nodule's solid part."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.measurement.brightness import Neighbourhood
from sonocut.measurement.pieces import Body

_FLUID_BELOW = 0.25
"""Of the surrounding tissue's brightness above black."""
_SMOOTHING_SHARE = 1 / 8
"""Speckle is averaged over this share of the nodule's radius, to each side."""
_LEAST_SOLID_SHARE = 0.2
"""Of the nodule's radius. A solid part that is thinner is only the blurred wall of a cyst."""
_LEAST_WEIGHT = 0.05
"""Where less of the neighbourhood than this is an echo, the grey is not known."""
_TIE_BREAK = 1e-3
"""Of points equally deep in the solid part, the one deepest in the nodule wins."""
_DEPTH_DECIMALS = 9
"""Depths are compared to this many decimals, so that rounding in the spacing does not decide a tie."""
_GLANCE = 64
"""The image's black is sought among about this many pixels along each axis."""


@dataclass(frozen=True, eq=False)
class Target:
    """A pixel's indices, and whether it is in a solid part; None if the image does not tell."""

    index: np.ndarray
    in_solid_part: bool | None


def _depths_inside(mask: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest that is not in the mask, less half a pixel."""
    depths = np.zeros(mask.shape)
    if mask.any():
        part = Box.around(mask).slices
        distances = ndimage.distance_transform_edt(np.pad(mask[part], 1), steps)[(slice(1, -1),) * mask.ndim]
        depths[part] = np.maximum(distances - steps.min() / 2, 0)
    return depths


def _smoothed(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    once = ndimage.uniform_filter(values.astype(np.float32), widths)
    return np.asarray(ndimage.uniform_filter(once, widths))


def _black(image: np.ndarray, scanned: np.ndarray) -> float:
    """The grey of no echo."""
    glance = tuple(slice(None, None, side // _GLANCE + 1) for side in scanned.shape)
    grey = to_grey(image[glance], scanned.ndim)
    if scanned[glance].any():
        grey = grey[scanned[glance]]
    return float(grey.min())


@dataclass(frozen=True, eq=False)
class _Contents:
    """Masks within the nodule. What is in neither is fluid."""

    solid: np.ndarray
    hidden: np.ndarray
    """Under a wide patch of Doppler colour. Under a caliper or a speck of colour, the neighbours' grey decides."""


def _contents(around: Neighbourhood, image: np.ndarray, scanned: np.ndarray, widths: np.ndarray) -> _Contents | None:
    grey, is_echo = around.echoes(image, scanned)
    if not (around.band & is_echo).any() or not (around.lesion & is_echo).any():
        return None
    if is_echo.all():
        smooth = _smoothed(grey, widths)
        is_known = is_echo
    else:
        weights = _smoothed(is_echo, widths)
        smooth = _smoothed(grey * is_echo, widths) / np.maximum(weights, _LEAST_WEIGHT)
        is_known = weights >= _LEAST_WEIGHT
    black = _black(image, scanned)
    tissue = np.median(smooth[around.band & is_echo])
    is_bright = smooth - black > _FLUID_BELOW * (tissue - black)
    return _Contents(around.lesion & is_known & is_bright, around.lesion & ~is_known)


def find_target(body: Body, steps: np.ndarray, image: np.ndarray | None, scanned: np.ndarray) -> Target:
    """The target in a nodule. Without the image, or without a solid part, it is the point deepest in the nodule."""
    around = Neighbourhood.of(body, scanned.shape)
    grid_steps = steps * around.strides
    depths = _depths_inside(around.lesion, grid_steps)
    least_solid_depth = _LEAST_SOLID_SHARE * depths.max()

    def deepest(room: np.ndarray) -> np.ndarray:
        scores = np.round(room + _TIE_BREAK * depths, _DEPTH_DECIMALS)
        best = np.unravel_index(scores.argmax(), room.shape)
        return np.asarray(around.origin + np.array(best) * around.strides, float)

    widths = 2 * (_SMOOTHING_SHARE * depths.max() / grid_steps).astype(int) + 1
    contents = None if image is None else _contents(around, image, scanned, widths)
    if contents is None:
        return Target(deepest(depths), in_solid_part=None)
    is_all_solid = np.array_equal(contents.solid, around.lesion)
    solid_depths = depths if is_all_solid else _depths_inside(contents.solid, grid_steps)
    if solid_depths.max() > least_solid_depth:
        return Target(deepest(solid_depths), in_solid_part=True)
    may_hide_solid_part = _depths_inside(contents.solid | contents.hidden, grid_steps).max() > least_solid_depth
    return Target(deepest(depths), in_solid_part=None if may_hide_solid_part else False)
