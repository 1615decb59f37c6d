"""What the network reads. Training and inference both prepare it here, from the box alone."""

from collections.abc import Sequence

import numpy as np

from sonocut.crop.window import Window

SIZE = 160
"""Side of the network's input."""
GRID = SIZE // 4
"""Side of its output."""
WIDENING = 1.25
"""The window is this many times the box."""

_AXIS = ((np.arange(SIZE, dtype=np.float32) + 0.5) / SIZE * 2 - 1) * WIDENING
_BOX = (np.maximum.outer(abs(_AXIS), abs(_AXIS)) < 1).astype(np.float32)
FROM_CENTRE = np.hypot.outer(_AXIS, _AXIS) - 1
"""From -1 at the centre of the box to 0 on the ellipse that fills it."""


def look(image: np.ndarray, box: Sequence[float]) -> tuple[Window, np.ndarray, np.ndarray]:
    """The window round a box, its grey values, and which of them lie on the image."""
    window = Window.around(box, WIDENING)
    return window, window.sample(image, SIZE), window.in_frame(image.shape, SIZE)


def channels(grey: np.ndarray, in_frame: np.ndarray) -> np.ndarray:
    """Stack standardised grey, the area off the image, the box and the distance from its centre."""
    seen = grey[in_frame]
    standard = (grey - seen.mean()) / (seen.std() or 1)
    return np.stack([np.clip(standard, -4, 4) * in_frame, ~in_frame, _BOX, FROM_CENTRE], -1, dtype=np.float32)


def point_channels(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """A narrow and a wide spot at each correction point, given in indices of the output grid."""
    steps = np.arange(GRID, dtype=np.float32)
    planes = []
    for points in (inside, outside):
        squared = np.full((GRID, GRID), 1e4, np.float32)
        for row, col in points:
            squared = np.minimum(squared, np.add.outer((steps - row) ** 2, (steps - col) ** 2))
        planes += [np.exp(-squared / 2), np.exp(-np.sqrt(squared) / 5)]
    return np.stack(planes, -1, dtype=np.float32)
