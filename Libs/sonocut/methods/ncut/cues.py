"""What the image says about where the border crosses each ray, before any weight is put on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from sonocut.methods.ncut.rays import ANGLES, RADII, RAYS, STEPS, to_rays

_EDGE_BLUR = np.array([0.6, 0.5])
"""Across the rays and along them, in rays and steps."""
_BROAD = 2.5
"""A broad edge is looked for at this many times that blur."""
_EDGE_CAP = 2.3
"""An edge counts little more once it is this many times as steep as the average."""
_ROUGHNESS_BLUR = (1.5, 2.5)
_RIDGE_BLUR = (1.0, 1.0)
_RING = 0.3
"""The tissue round a lesion is read this far beyond it, in box units."""
_ROUGHNESS_GAIN, _RIDGE_GAIN, _REGION_GAIN = 10, 3, 0.2
"""These bring the cues to a like size, which helps the fitting."""
_POINT_ODDS = 25
_POINT_SOFTNESS = 0.1
_POINT_CLEARANCE = 0.9
"""The border keeps this many softnesses from a point. Nearer or beyond, its log-odds fall by up to `_POINT_ODDS`."""
_CURVE_SPREAD = 0.12
"""How far, in box units, a border is taken to stray from the curve through the calipers."""

_SIDEWAYS = np.cos(2 * ANGLES)[:, None]
"""1 on the rays that run across the beam, and -1 on those along it."""
_DOWNWARDS = np.sin(ANGLES)[:, None]


@dataclass(frozen=True)
class Cues:
    """Arrays that may have a further first axis of cases. They are numpy's in use, and torch's in fitting."""

    edges: Any
    """(RAYS, STEPS, 5): a fine edge, a broad edge, rising roughness, a fine edge on a sideways ray, and a dark line."""
    rises: Any
    """(RAYS, STEPS, 4): a fine and a broad rise in grey outwards, and the broad one on a sideways or downward ray."""
    regions: Any
    """(sizes, RAYS, STEPS): how much more the ray so far is like a lesion of each size than like its ring."""
    limits: Any
    """(RAYS, STEPS): log-odds that keep the border beyond each inside point and short of each outside point."""


def _derivative(on_rays: np.ndarray, blur: np.ndarray | tuple[float, float], order: int = 1) -> np.ndarray:
    """A blurred derivative along the rays."""
    return np.asarray(ndimage.gaussian_filter(on_rays, blur, (0, order), mode=("wrap", "nearest")))


def _regions(grey: np.ndarray, sizes: tuple[float, ...]) -> np.ndarray:
    profile = grey.mean(0)
    sums = []
    for size in sizes:
        inside = np.average(profile, weights=RADII * (size > RADII))
        ring = np.average(profile, weights=RADII * (size <= RADII) * (size + _RING > RADII))
        likeness = np.tanh((ring - inside) * ((ring + inside) / 2 - grey))
        sums.append(np.cumsum(likeness, axis=-1))
    return _REGION_GAIN * np.array(sums, np.float32)


def _limits(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    limits = np.zeros((RAYS, STEPS), np.float32)
    for sign, points in ((1, inside), (-1, outside)):
        for down, across in points:
            ray = round(np.arctan2(down, across) / ANGLES[1]) % RAYS
            on_wrong_side = sign * (np.hypot(down, across) - RADII) / _POINT_SOFTNESS
            limits[ray] -= _POINT_ODDS * np.clip(on_wrong_side + _POINT_CLEARANCE, 0, 1) ** 2
    return limits


def towards_curve(curve: np.ndarray) -> np.ndarray:
    """Log-odds (RAYS, STEPS) that keep the border near a closed curve of points (down, across) in box units."""
    down, across = curve.T
    radii = np.interp(ANGLES, np.arctan2(down, across), np.hypot(down, across), period=2 * np.pi)
    return np.asarray(-(((RADII - radii[:, None]) / _CURVE_SPREAD) ** 2), np.float32)


def cues_of(view: np.ndarray, sizes: tuple[float, ...], inside: np.ndarray, outside: np.ndarray) -> Cues:
    """The cues of a filtered view. The possible radii `sizes` and the points (down, across) are in box units."""
    grey = to_rays(view)
    grey = (grey - grey.mean()) / (grey.std() or 1)
    fine_slope = _derivative(grey, _EDGE_BLUR)
    broad_slope = _derivative(grey, _BROAD * _EDGE_BLUR) * _BROAD / 2
    steep = _EDGE_CAP * (np.abs(fine_slope).mean() or 1)
    fine_rise = np.tanh(fine_slope / steep)
    broad_rise = np.tanh(broad_slope / steep)

    fine_edge = np.abs(fine_rise)
    roughening = _ROUGHNESS_GAIN * _derivative(fine_edge, _ROUGHNESS_BLUR)
    dark_line = _RIDGE_GAIN * _derivative(grey, _RIDGE_BLUR, order=2)
    edges = [fine_edge, np.abs(broad_rise), roughening, fine_edge * _SIDEWAYS, dark_line]
    rises = [fine_rise, broad_rise, broad_rise * _SIDEWAYS, broad_rise * _DOWNWARDS]
    return Cues(
        edges=np.stack(edges, axis=-1, dtype=np.float32),
        rises=np.stack(rises, axis=-1, dtype=np.float32),
        regions=_regions(grey, sizes),
        limits=_limits(inside, outside),
    )
