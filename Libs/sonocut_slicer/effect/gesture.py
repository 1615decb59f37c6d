"""From presses, moves and releases of the mouse button to a finished mark.

A drag gives two points and a click one. A click corrects instead, if there is an outline and no mark is under way.
"""

import enum
import math
from dataclasses import dataclass

import numpy as np
from slicer import vtkMRMLSliceNode

from sonocut_slicer.mrml.geometry import toArray, transformed

Pixel = tuple[int, int]
"""A place in a view."""

_LEAST_DRAG_PIXELS = 5
"""A hand that clicks moves the mouse a little."""
_SAME_PLANE = 1e-4


class Shape(enum.StrEnum):
    """What a mark is."""

    BOX = "box"
    CALIPERS = "calipers"
    CLICK = "click"


_POINTS_NEEDED = {Shape.BOX: 2, Shape.CALIPERS: 4}


@dataclass(frozen=True, eq=False)
class Mark:
    """What the user has drawn in one slice view."""

    shape: Shape
    view: vtkMRMLSliceNode
    world: np.ndarray
    """Rows: two opposite corners, the ends of two diameters, or the one point."""


def _planeOf(view: vtkMRMLSliceNode) -> np.ndarray:
    """A view's normal, and its distance from the origin. Neither changes with a zoom or a pan."""
    normal, origin = toArray(view.GetSliceToRAS())[:3, 2:].T
    return np.append(normal, normal @ origin)


class Gesture:
    """One box or pair of calipers in the making. Points are kept in the world, so that the view may be zoomed."""

    def __init__(self, shape: Shape, view: vtkMRMLSliceNode) -> None:
        self.shape = shape
        self.view = view
        self.placed: list[np.ndarray] = []
        self._plane = _planeOf(view)
        self._pressedAt: Pixel | None = None
        self._mouseAt: Pixel | None = None

    @property
    def isPressed(self) -> bool:
        """Whether the button is down."""
        return self._pressedAt is not None

    @property
    def isOnItsPlane(self) -> bool:
        """Whether the view still shows the slice that the gesture began on."""
        return np.allclose(_planeOf(self.view), self._plane, rtol=0, atol=_SAME_PLANE)

    @property
    def _isHalfPlaced(self) -> bool:
        """Whether a box or a diameter has its first point only."""
        return len(self.placed) % 2 == 1

    def _toWorld(self, pixel: Pixel) -> np.ndarray:
        return transformed(toArray(self.view.GetXYToRAS()), np.array([*pixel, 0]))

    def press(self, pixel: Pixel) -> None:
        """The button went down."""
        self._pressedAt = self._mouseAt = pixel

    def move(self, pixel: Pixel) -> None:
        """The mouse moved, with the button up or down."""
        self._mouseAt = pixel

    def release(self, pixel: Pixel, canCorrect: bool) -> Mark | None:
        """The button came up. Returns the mark if that finishes it."""
        start, self._pressedAt, self._mouseAt = self._pressedAt or pixel, None, pixel
        isDrag = math.dist(start, pixel) >= _LEAST_DRAG_PIXELS
        if canCorrect and not isDrag and not self.placed:
            return Mark(Shape.CLICK, self.view, self._toWorld(start)[None])
        if isDrag:
            # A drag is a whole box or diameter, so a stray click before it does not count.
            whole = self.placed[:-1] if self._isHalfPlaced else self.placed
            self.placed = [*whole, self._toWorld(start), self._toWorld(pixel)]
        else:
            self.placed.append(self._toWorld(start))
        if len(self.placed) < _POINTS_NEEDED[self.shape]:
            return None
        return Mark(self.shape, self.view, np.array(self.placed))

    def lines(self) -> np.ndarray:
        """What to draw, in the view's pixels: a start and an end for each line."""
        toPixels = np.linalg.inv(toArray(self.view.GetXYToRAS()))
        points = [tuple(transformed(toPixels, point)[:2]) for point in self.placed]
        if self._pressedAt and self._mouseAt and math.dist(self._pressedAt, self._mouseAt) >= _LEAST_DRAG_PIXELS:
            whole = points[:-1] if self._isHalfPlaced else points
            points = [*whole, self._pressedAt, self._mouseAt]
        elif self._isHalfPlaced and self._mouseAt:
            points.append(self._mouseAt)
        if self.shape is Shape.BOX and points:
            (left, top), (right, bottom) = points
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
            return np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
        return np.array(points, float).reshape(-1, 2, 2)
