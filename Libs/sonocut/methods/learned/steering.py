"""Holds the network's field, on its output grid, to what the user has said: calipers, a tight box or a known area."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from sonocut.calipers import lengths
from sonocut.crop.window import Window
from sonocut.methods.learned import inputs

_CALIPER_TOLERANCE = 0.025
"""The border passes each end within this share of the longer diameter."""
_BUMP_CELLS = 3.5
"""The width of the bump that brings it there."""
_CLEARLY = 0.2
"""A logit that is safely on one side of the border."""

_FAR_SHORT = 0.75
_FILLS = 0.96
"""Shares of a tight box's side."""
_PULLS = 2.0 ** np.arange(2, 10)
"""The logits that a depth of 1 in the ellipse may add."""

_SHIFTS = np.linspace(-4, 4, 81, dtype=np.float32)
"""The changes of threshold that a known area may choose from, in logits."""
_SHIFT_SPREAD = 1.6
"""How far the network's threshold is taken to be from the best one, in logits."""
_AREA_SPREAD = 0.12
"""How far, as a log ratio, a known area is taken to be from the truth."""
_AREA_FREEDOM = 4
"""The degrees of freedom of that error's t-distribution. Its tails are heavy, since a size can be mistyped."""
_EDGE_SHARPNESS = 4


def _held(field: np.ndarray, cell: np.ndarray, sign: int) -> np.ndarray:
    """The field, with the least bump that gives it this sign at a place on the grid."""
    value = ndimage.map_coordinates(field, cell[:, None], order=1, mode="nearest")[0]
    shortfall = _CLEARLY - sign * value
    if shortfall <= 0:
        return field
    bump = np.exp(-inputs.squared_distances(cell[None]) / (2 * _BUMP_CELLS**2))
    return np.asarray(field + sign * shortfall * bump, np.float32)


def through_calipers(field: np.ndarray, calipers: np.ndarray, window: Window) -> np.ndarray:
    """Bend the border where it strays from a caliper's end. It may stray as far as a careful hand does."""
    diameters = lengths(calipers)
    opposite_ends = calipers[[1, 0, 3, 2]]
    outwards = (calipers - opposite_ends) / diameters.repeat(2)[:, None]
    allowance = outwards * _CALIPER_TOLERANCE * diameters.max()
    for cell in inputs.caliper_cells(calipers + allowance, window):
        field = _held(field, cell, sign=-1)
    for cell in inputs.caliper_cells(calipers - allowance, window):
        field = _held(field, cell, sign=1)
    return field


def _share_of_box(field: np.ndarray) -> float:
    """How much of the box's height or width, whichever is less, the outline spans."""
    is_lesion = field > 0
    cells = min(is_lesion.any(axis=0).sum(), is_lesion.any(axis=1).sum())
    return float(cells * inputs.WIDENING / inputs.GRID)


def filling_box(field: np.ndarray, ellipse_depth: np.ndarray) -> np.ndarray:
    """An outline far short of a tight box's sides is only a part of the lesion: pull it towards the box's ellipse."""
    if _share_of_box(field) >= _FAR_SHORT:
        return field
    for pull in _PULLS:
        pulled = field + np.float32(pull) * ellipse_depth
        if _share_of_box(pulled) >= _FILLS:
            break
    return np.asarray(pulled)


def towards_area(field: np.ndarray, cells: float) -> np.ndarray:
    """Move the threshold to the likeliest level given a known area. Only uncertain borders move far."""
    areas = expit(_EDGE_SHARPNESS * (field.ravel() + _SHIFTS[:, None])).sum(axis=1)
    area_errors = np.log(areas / cells + 1e-9) / _AREA_SPREAD
    area_costs = (_AREA_FREEDOM + 1) * np.log1p(area_errors**2 / _AREA_FREEDOM)
    shift_costs = (_SHIFTS / _SHIFT_SPREAD) ** 2
    return np.asarray(field + _SHIFTS[(area_costs + shift_costs).argmin()])
