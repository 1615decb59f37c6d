"""The flat rectangle of a frame or a volume that a picture shows."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box

_MAX_SAMPLES = 500
"""Along each side of a cut through a volume."""
_END_ON_COSINE = 0.95
"""A line that is this near to the normal shows with less than a third of its length."""


@dataclass(frozen=True, eq=False)
class Section:
    """A grid of pixels. Its places are in true space, or in pixel widths on an uncalibrated image."""

    corner: np.ndarray
    """Where its first pixel's centre lies."""
    axes: np.ndarray
    """The unit vectors down it and to its right, as rows."""
    pixel: np.ndarray
    """A pixel's height and width."""
    shape: tuple[int, int]
    steps: np.ndarray
    """The image's own spacing."""

    @classmethod
    def of_frame(cls, box: Box, steps: np.ndarray) -> "Section":
        """A part of a frame, pixel for pixel."""
        rows, cols = box.size.tolist()
        return cls(box.low * steps, np.eye(2), steps, (rows, cols), steps)

    @classmethod
    def of_volume(cls, through: np.ndarray, axes: np.ndarray, limits: np.ndarray, steps: np.ndarray) -> "Section":
        """A cut through a place. `limits` holds the lowest and the highest coordinates to show, along its axes."""
        low, high = limits
        size = max(float(steps.min()), float((high - low).max()) / _MAX_SAMPLES)
        rows, cols = np.maximum(np.ceil((high - low) / size), 1).astype(int).tolist()
        corner = through + (low + size / 2 - axes @ through) @ axes
        return cls(corner, axes, np.array([size, size]), (rows, cols), steps)

    @property
    def extent(self) -> np.ndarray:
        """Its height and width."""
        return np.asarray(self.pixel * self.shape)

    @property
    def normal(self) -> np.ndarray:
        """The unit vector out of it; zeros on a frame, which nothing is out of."""
        return np.cross(*self.axes) if len(self.steps) == 3 else np.zeros(2)

    def project(self, indices: np.ndarray) -> np.ndarray:
        """Points of the image as shares of its height and width."""
        return np.asarray(((indices * self.steps - self.corner) @ self.axes.T + self.pixel / 2) / self.extent)

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        """How far points of the image lie out of it."""
        return np.asarray((indices * self.steps - self.corner) @ self.normal)

    def shows_end_on(self, ends: np.ndarray) -> bool:
        """Whether a line between two points of the image runs nearly straight out of it."""
        line = (ends[1] - ends[0]) * self.steps
        return bool(abs(line @ self.normal) > _END_ON_COSINE * np.linalg.norm(line))

    def cut(self, array: np.ndarray) -> np.ndarray:
        """Its pixels from an image or a mask, with any axis of colour."""
        if len(self.steps) == 2:
            low = np.round(self.corner / self.steps).astype(int)
            return array[Box.from_corners(low, low + self.shape).slices]
        if array.ndim > 3:
            return np.stack([self.cut(channel) for channel in np.moveaxis(array, -1, 0)], -1)
        if array.dtype == bool:
            return np.asarray(self.shares(array) > 0.5)
        return self._sampled(array, array.dtype)

    def shares(self, mask: np.ndarray) -> np.ndarray:
        """How much of each of its pixels comes from within a mask."""
        return self.cut(mask) if len(self.steps) == 2 else self._sampled(mask.view(np.uint8), np.dtype(np.float32))

    def _sampled(self, volume: np.ndarray, kind: np.dtype) -> np.ndarray:
        grid = np.moveaxis(np.indices(self.shape), 0, -1) * self.pixel
        indices = (self.corner + grid @ self.axes) / self.steps
        samples = ndimage.map_coordinates(volume, np.moveaxis(indices, -1, 0), kind, order=1, mode="nearest")
        samples[((indices < -0.5) | (indices > np.array(volume.shape) - 0.5)).any(-1)] = 0
        return np.asarray(samples)
