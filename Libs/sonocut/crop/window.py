"""A fixed-size view of a box and its surroundings, and the way back to the image's grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey


def resize(plane: np.ndarray, shape: Sequence[int], part: Sequence[float] | None = None) -> np.ndarray:
    """Resample a plane, or its `part` (row0, col0, row1, col1), with anti-aliasing."""
    area = None if part is None else (part[1], part[0], part[3], part[2])
    picture = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, area))


def _nearest_indices(old_length: int, new_length: int) -> np.ndarray:
    return ((np.arange(new_length) + 0.5) * old_length / new_length).astype(int)


def resize_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Resample a plane of labels by nearest neighbour."""
    rows = _nearest_indices(labels.shape[0], shape[0])
    cols = _nearest_indices(labels.shape[1], shape[1])
    return labels[rows][:, cols]


def _resize_part(plane: np.ndarray, low: np.ndarray, high: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Resample the grey between two corners. Where they lie off the plane, its edge is repeated."""
    wanted = Box.from_corners(np.floor(low), np.ceil(high))
    last_pixel = np.subtract(plane.shape[:2], 1)
    held = Box.from_corners(np.clip(wanted.low, 0, last_pixel), np.clip(wanted.high, 1, last_pixel + 1))
    grey = to_grey(plane[held.slices])
    if held != wanted:
        before = (held.low - wanted.low).clip(0)
        after = (wanted.size - held.size - before).clip(0)
        grey = np.pad(grey, np.stack([before, after], axis=1), "edge")
    part = np.r_[low - wanted.low, np.minimum(high - wanted.low, grey.shape)]
    return resize(grey, shape, part.tolist())


@dataclass(frozen=True)
class Window:
    """A rectangle of the image, which may reach past its edge, sampled on a square grid."""

    top: float
    left: float
    height: float
    width: float

    @classmethod
    def around(cls, box: Sequence[float], widening: float) -> "Window":
        """The box, widened about its centre."""
        top, left, bottom, right = box
        height = (bottom - top) * widening
        width = (right - left) * widening
        return cls((top + bottom - height) / 2, (left + right - width) / 2, height, width)

    @property
    def corner(self) -> np.ndarray:
        """Its top and left."""
        return np.array([self.top, self.left])

    @property
    def size(self) -> np.ndarray:
        """Its height and width."""
        return np.array([self.height, self.width])

    def pixels(self, shape: Sequence[int]) -> Box:
        """The pixels of an image that lie wholly in the window."""
        return Box.from_corners(np.ceil(self.corner), np.floor(self.corner + self.size)).clipped(shape[:2])

    def part(self, cells: Box, size: int) -> "Window":
        """The window that some cells of a `size` x `size` grid cover."""
        cell_size = self.size / size
        return Window(*(self.corner + cells.low * cell_size), *(cells.size * cell_size))

    def sample(self, image: np.ndarray, size: int) -> np.ndarray:
        """Grey values on a `size` x `size` grid. The image's edge is repeated beyond it."""
        return _resize_part(image, self.corner, self.corner + self.size, (size, size))

    def cover(self, mask: np.ndarray, size: int) -> np.ndarray:
        """The share of each cell of a `size` x `size` grid that a mask of the image covers."""
        return np.asarray(self.sample(mask, size) * self.in_frame(mask.shape, size))

    def in_frame(self, shape: Sequence[int], size: int) -> np.ndarray:
        """Which grid points lie on the image."""
        shares = (np.arange(size) + 0.5) / size
        rows = self.top + shares * self.height
        cols = self.left + shares * self.width
        return np.outer((rows >= 0) & (rows < shape[0]), (cols >= 0) & (cols < shape[1]))

    def to_grid(self, points: np.ndarray, size: int) -> np.ndarray:
        """Pixel indices (row, col) of the image as indices of the grid."""
        return np.asarray((points + 0.5 - self.corner) / self.size * size - 0.5)

    def restore(self, field: np.ndarray, box: Box) -> np.ndarray:
        """Resample a field on the grid to the pixels of a box. The field's edge is repeated beyond the window."""
        cells_a_pixel = field.shape / self.size
        low = (box.low - self.corner) * cells_a_pixel
        high = (box.high - self.corner) * cells_a_pixel
        return _resize_part(field, low, high, box.size.tolist())
