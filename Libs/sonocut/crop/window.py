"""A fixed-size view of a box and its surroundings, and the way back to the image's grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from sonocut.crop.grey import to_grey


def resize(plane: np.ndarray, shape: Sequence[int], part: Sequence[float] | None = None) -> np.ndarray:
    """Resample a plane, or its `part` (row0, col0, row1, col1), with anti-aliasing."""
    area = None if part is None else (part[1], part[0], part[3], part[2])
    picture = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, area))


def resize_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Resample a plane of labels by nearest neighbour."""
    rows, cols = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(labels.shape, shape, strict=True)
    )
    return labels[rows][:, cols]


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
        height, width = (box[2] - box[0]) * widening, (box[3] - box[1]) * widening
        return cls((box[0] + box[2] - height) / 2, (box[1] + box[3] - width) / 2, height, width)

    def _cover(self, shape: Sequence[int], rounding: tuple) -> tuple[slice, slice]:
        low, high = rounding
        return (
            slice(max(low(self.top), 0), min(high(self.top + self.height), shape[0])),
            slice(max(low(self.left), 0), min(high(self.left + self.width), shape[1])),
        )

    def sample(self, image: np.ndarray, size: int) -> np.ndarray:
        """Grey values on a `size` x `size` grid. The image's edge is repeated beyond it."""
        rows, cols = self._cover(image.shape, (math.floor, math.ceil))
        top, left = math.floor(self.top), math.floor(self.left)
        padding = (
            (rows.start - top, math.ceil(self.top + self.height) - rows.stop),
            (cols.start - left, math.ceil(self.left + self.width) - cols.stop),
        )
        grey = np.pad(to_grey(image[rows, cols]), padding, "edge")
        row, col = self.top - top, self.left - left
        part = (row, col, min(row + self.height, grey.shape[0]), min(col + self.width, grey.shape[1]))
        return resize(grey, (size, size), part)

    def in_frame(self, shape: Sequence[int], size: int) -> np.ndarray:
        """Which grid points lie on the image."""
        steps = (np.arange(size) + 0.5) / size
        rows, cols = self.top + steps * self.height, self.left + steps * self.width
        return np.outer((rows >= 0) & (rows < shape[0]), (cols >= 0) & (cols < shape[1]))

    def to_grid(self, points: np.ndarray, size: int) -> np.ndarray:
        """Pixel indices (row, col) of the image as indices of the grid."""
        return (points + 0.5 - (self.top, self.left)) / (self.height, self.width) * size - 0.5

    def restore(self, field: np.ndarray, shape: Sequence[int]) -> tuple[tuple[slice, slice], np.ndarray]:
        """Resample a field on the grid to the image's pixels: their slices, and the values there."""
        rows, cols = self._cover(shape, (math.ceil, math.floor))
        down, across = field.shape[0] / self.height, field.shape[1] / self.width
        part = (
            (rows.start - self.top) * down,
            (cols.start - self.left) * across,
            min((rows.stop - self.top) * down, field.shape[0]),
            min((cols.stop - self.left) * across, field.shape[1]),
        )
        return (rows, cols), resize(field, (rows.stop - rows.start, cols.stop - cols.start), part)
