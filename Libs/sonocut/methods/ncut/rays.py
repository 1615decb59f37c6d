"""The square view of a box that the method works on, and the rays from its centre.

A place in the view is in box units: 0 at the box's centre, and -1 or 1 on its sides.
"""

import numpy as np
from scipy import ndimage

SIZE = 120
"""The view's side, in cells. The box takes up about half of Xu's size."""
WIDENING = 1.25
"""The view is this many times the box."""
_MARGIN = round(SIZE * (1 - 1 / WIDENING) / 2)
IN_BOX = (slice(_MARGIN, SIZE - _MARGIN),) * 2
"""The index that cuts the box out of the view."""

RAYS = 48
STEPS = 44
_REACH = 1.3
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
"""From the direction of the columns towards that of the rows."""
RADII = (np.arange(STEPS) + 0.5) * _REACH / STEPS

_CELL_PLACES = ((np.arange(SIZE) + 0.5) / SIZE * 2 - 1) * WIDENING
_CELL_RAY = np.arctan2(_CELL_PLACES[:, None], _CELL_PLACES) % (2 * np.pi) / ANGLES[1]
_CELL_STEP = np.hypot.outer(_CELL_PLACES, _CELL_PLACES) / _REACH * STEPS - 0.5
_RAY_PLACES = np.array([np.outer(np.sin(ANGLES), RADII), np.outer(np.cos(ANGLES), RADII)])
_RAY_CELLS = (_RAY_PLACES / WIDENING + 1) * SIZE / 2 - 0.5


def places_of(cells: np.ndarray) -> np.ndarray:
    """Fractional indices of the view's cells, in box units."""
    return np.asarray(((cells + 0.5) / SIZE * 2 - 1) * WIDENING)


def to_rays(view: np.ndarray) -> np.ndarray:
    """Values on the view, read at each step of each ray. The result has shape (RAYS, STEPS)."""
    return np.asarray(ndimage.map_coordinates(view.astype(np.float32), _RAY_CELLS, order=1, mode="nearest"))


def to_view(on_rays: np.ndarray) -> np.ndarray:
    """Values on the rays, read at each cell of the view. They are 0 beyond the rays' ends."""
    closed = np.concatenate([on_rays, on_rays[:1]])
    ended = np.pad(closed, ((0, 0), (0, 1)))
    return np.asarray(ndimage.map_coordinates(ended, [_CELL_RAY, _CELL_STEP], order=1, mode="nearest"))
