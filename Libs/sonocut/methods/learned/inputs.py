"""What the network reads. Training and inference both prepare it here, from the prompt alone."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.calipers import arcs
from sonocut.crop.window import Window
from sonocut.methods.learned.guide import Cue, Guide

SIZE = 160
"""Side of the network's input."""
GRID = SIZE // 4
"""Side of its output, and of its hints."""
WIDENING = 1.25
"""The window is this many times the box."""
PICTURE_CHANNELS = 4
HINT_CHANNELS = 9
POINT_CHANNELS = 4

_GREY_LIMIT = 4.0
"""Standardised grey is clipped to this many standard deviations."""
_BOX_RADIUS = GRID / WIDENING / 2
"""Half the box's side, in cells of the grid."""
_BORDER_SHARPNESS = 8.0
_CALIPER_SPOT_CELLS = 3
_POINT_SPOT_CELLS = 5
_CELLS = np.arange(GRID, dtype=np.float32)
_FAR = 1e4
"""The squared distance, in cells, to a point that does not exist."""


def _across_box(size: int) -> np.ndarray:
    """Positions along one side of the window: -1 and 1 are the sides of the box."""
    shares = (np.arange(size, dtype=np.float32) + 0.5) / size
    return (shares * 2 - 1) * WIDENING


def _ellipse_depth(size: int) -> np.ndarray:
    """From 1 at the centre of the box to 0 on the ellipse that fills it, and negative beyond."""
    axis = _across_box(size)
    return np.asarray(1 - np.hypot.outer(axis, axis))


def _fixed_channels() -> np.ndarray:
    """The picture's channels, with the two filled in that never change: the box, and the distance from its centre."""
    from_middle = np.abs(_across_box(SIZE))
    channels = np.zeros((SIZE, SIZE, PICTURE_CHANNELS), np.float32)
    channels[..., 2] = np.maximum.outer(from_middle, from_middle) < 1
    channels[..., 3] = -_ellipse_depth(SIZE)
    return channels


_ELLIPSE_DEPTH = _ellipse_depth(GRID)
_FIXED_CHANNELS = _fixed_channels()


def look(image: np.ndarray, box: Sequence[float]) -> tuple[Window, np.ndarray, np.ndarray]:
    """The window round a box, its grey values, and which of them lie on the image."""
    window = Window.around(box, WIDENING)
    return window, window.sample(image, SIZE), window.in_frame(image.shape, SIZE)


def picture_channels(grey: np.ndarray, in_frame: np.ndarray) -> np.ndarray:
    """Stack standardised grey, the area off the image, the box and the distance from its centre."""
    seen = grey[in_frame]
    standard = (grey - seen.mean()) / (seen.std() or 1)
    channels = _FIXED_CHANNELS.copy()
    channels[..., 0] = np.clip(standard, -_GREY_LIMIT, _GREY_LIMIT) * in_frame
    channels[..., 1] = ~in_frame
    return channels


def squared_distances(points: np.ndarray) -> np.ndarray:
    """From each cell of the grid to the nearest of the points, which are indices of the grid."""
    squared = np.full((GRID, GRID), _FAR, np.float32)
    for row, col in points:
        squared = np.minimum(squared, np.add.outer((_CELLS - row) ** 2, (_CELLS - col) ** 2))
    return squared


def _wide_spots(points: np.ndarray, width: float) -> np.ndarray:
    """1 at each point, fading over `width` cells."""
    return np.asarray(np.exp(-np.sqrt(squared_distances(points)) / width))


def _arcs_depth(curve: np.ndarray) -> np.ndarray:
    """From 1 at the middle of a convex curve, given in indices of the grid, to 0 on it."""
    centre = curve.mean(axis=0)
    curve_rows, curve_cols = (curve - centre).T
    rows = _CELLS[:, None] - centre[0]
    cols = _CELLS[None, :] - centre[1]
    curve_angles = np.arctan2(curve_rows, curve_cols)
    reach = np.interp(np.arctan2(rows, cols), curve_angles, np.hypot(curve_rows, curve_cols), period=2 * np.pi)
    return np.asarray(1 - np.hypot(rows, cols) / np.maximum(reach, 1))


def outline_depth(cover: np.ndarray) -> np.ndarray:
    """How deep each cell lies in an outline, in halves of the box's side, given the share of it that is covered."""
    inside = cover > 0.5
    if inside.all() or not inside.any():
        return cover - 0.5
    cells_within = np.maximum(ndimage.distance_transform_edt(inside) - 1, 0)
    cells_beyond = np.maximum(ndimage.distance_transform_edt(~inside) - 1, 0)
    return np.asarray((cells_within - cells_beyond + cover - 0.5) / _BOX_RADIUS, np.float32)


def cover_of(field: np.ndarray) -> np.ndarray:
    """The share of each cell in which a field on the grid is positive."""
    slope = np.hypot(*np.gradient(field))
    return np.asarray(np.clip(0.5 + field / (slope + 1e-6), 0, 1))


def caliper_cells(calipers: np.ndarray, window: Window) -> np.ndarray:
    """A guide's calipers as indices of the output grid."""
    return window.to_grid(calipers - 0.5, GRID)


def shape_depth(guide: Guide, window: Window) -> np.ndarray:
    """How deep each cell lies in the prompt's own shape: the calipers' arcs, the outline or the box's ellipse."""
    if guide.calipers is not None:
        return _arcs_depth(arcs(caliper_cells(guide.calipers, window)))
    if guide.outline is not None:
        return outline_depth(window.cover(guide.outline, GRID))
    return _ELLIPSE_DEPTH


def hint_channels(guide: Guide, window: Window) -> np.ndarray:
    """The prompt on the output grid: its shape, the calipers' ends, its kind, its slack and the window's aspect.

    Each channel is scaled to spread about as widely as the others.
    """
    hints = np.zeros((GRID, GRID, HINT_CHANNELS), np.float32)
    depth = shape_depth(guide, window)
    if guide.calipers is not None:
        ends = caliper_cells(guide.calipers, window)
        hints[..., 2] = 2 * _wide_spots(ends[:2], _CALIPER_SPOT_CELLS)
        hints[..., 3] = 2 * _wide_spots(ends[2:], _CALIPER_SPOT_CELLS)
    hints[..., 0] = 2 * np.maximum(depth, -1)
    hints[..., 1] = np.tanh(_BORDER_SHARPNESS * depth)
    hints[..., 4:7] = [guide.cue is cue for cue in (Cue.TIGHT_BOX, Cue.CALIPERS, Cue.OUTLINE)]
    hints[..., 7] = 2 * guide.slack
    hints[..., 8] = np.clip(np.log(window.height / window.width), -1, 1)
    return hints


def point_channels(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """A narrow and a wide spot at each correction point, given in indices of the output grid."""
    planes = []
    for points in (inside, outside):
        planes.append(np.exp(-squared_distances(points) / 2))
        planes.append(_wide_spots(points, _POINT_SPOT_CELLS))
    return np.stack(planes, axis=-1, dtype=np.float32)
