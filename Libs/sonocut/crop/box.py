"""A box of whole pixels, on a frame or in a volume."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np


class Box(tuple[int, ...]):
    """A half-open box in array order: (row0, col0, row1, col1), or six numbers in a volume.

    >>> box = Box((10, 20, 40, 80))
    >>> box.size.tolist()
    [30, 60]
    >>> box.widened(15).clipped((50, 90))
    (0, 5, 50, 90)
    """

    __slots__ = ()

    def __new__(cls, corners: Iterable[int | np.integer]) -> Self:
        return super().__new__(cls, map(int, corners))

    @classmethod
    def from_corners(cls, low: Iterable[int | np.integer], high: Iterable[int | np.integer]) -> Self:
        """The box from its first pixel to just past its last."""
        return cls((*low, *high))

    @classmethod
    def whole(cls, shape: Sequence[int]) -> Self:
        """The box that covers an array."""
        return cls.from_corners([0] * len(shape), shape)

    @classmethod
    def around(cls, mask: np.ndarray) -> Self:
        """The smallest box round a mask that is not empty."""
        low, high = [], []
        for axis in range(mask.ndim):
            other_axes = tuple(other for other in range(mask.ndim) if other != axis)
            occupied = np.flatnonzero(mask.any(other_axes))
            low.append(occupied[0])
            high.append(occupied[-1] + 1)
            # The axes that follow need only look at the occupied part.
            mask = mask[(slice(None),) * axis + (slice(low[-1], high[-1]),)]
        return cls.from_corners(low, high)

    @property
    def ndim(self) -> int:
        """2 on a frame, 3 in a volume."""
        return len(self) // 2

    @property
    def low(self) -> np.ndarray:
        """The first pixel's indices."""
        return np.array(self[: self.ndim])

    @property
    def high(self) -> np.ndarray:
        """The indices just past the last pixel."""
        return np.array(self[self.ndim :])

    @property
    def size(self) -> np.ndarray:
        """The number of pixels along each axis."""
        return np.array([high - low for low, high in zip(self[: self.ndim], self[self.ndim :], strict=True)])

    @property
    def centre(self) -> np.ndarray:
        """The middle, where pixel i reaches from i to i + 1."""
        return np.asarray((self.low + self.high) / 2)

    @property
    def slices(self) -> tuple[slice, ...]:
        """The index that cuts the box out of an array."""
        return tuple(slice(low, high) for low, high in zip(self[: self.ndim], self[self.ndim :], strict=True))

    def widened(self, margin: int | np.ndarray) -> "Box":
        """The box with this many pixels added on every side, or on both sides of each axis."""
        return Box.from_corners(self.low - margin, self.high + margin)

    def clipped(self, shape: Sequence[int]) -> "Box":
        """The part that lies on an array. It has no size if the box misses the array."""
        return Box(min(max(corner, 0), side) for corner, side in zip(self, (*shape, *shape), strict=True))
