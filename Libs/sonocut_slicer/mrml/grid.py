"""Where a volume node's voxels lie."""

import functools
from dataclasses import dataclass

import numpy as np
import slicer
from slicer import vtkMRMLVolumeNode

from sonocut.calibration import spacing_of
from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut_slicer.mrml.geometry import filledBy

REVERSED_AXES = [2, 1, 0, 3]
"""Picks a matrix's columns so that one that takes (i, j, k) takes array indices (k, j, i), or the reverse."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A volume's voxels, indexed (slice, row, col). A frame's thin axis comes first, wherever its node has it."""

    volume: vtkMRMLVolumeNode
    above: np.ndarray
    """The transforms between the node's own space and the world."""

    @functools.cached_property
    def _storedShape(self) -> tuple[int, ...]:
        data = self.volume.GetImageData()
        if data is None or not data.GetNumberOfPoints():
            raise SonoCutError(f"The image {self.volume.GetName()} is empty.")
        shape = tuple(data.GetDimensions()[::-1])
        check_size(shape)
        return shape

    @functools.cached_property
    def order(self) -> tuple[int, ...]:
        """The axes of the node's own array, in the grid's order."""
        thinAxis = self._storedShape.index(1) if 1 in self._storedShape else 0
        return (thinAxis, *(axis for axis in range(3) if axis != thinAxis))

    @property
    def shape(self) -> tuple[int, ...]:
        """Slices, rows and columns."""
        return tuple(self._storedShape[axis] for axis in self.order)

    @functools.cached_property
    def ijkToWorld(self) -> np.ndarray:
        """From the node's own (i, j, k) to RAS."""
        return np.asarray(self.above @ filledBy(self.volume.GetIJKToRASMatrix))

    @functools.cached_property
    def toWorld(self) -> np.ndarray:
        """From (slice, row, col) to RAS."""
        return np.asarray(self.ijkToWorld[:, REVERSED_AXES][:, [*self.order, 3]])

    @property
    def placement(self) -> np.ndarray:
        """From (col, row, slice) to RAS: the order in which VTK and `Scan` place an array."""
        return np.asarray(self.toWorld[:, REVERSED_AXES])

    @functools.cached_property
    def toIndex(self) -> np.ndarray:
        """From RAS to (slice, row, col)."""
        return np.linalg.inv(self.toWorld)

    @property
    def spacing(self) -> tuple[float, ...]:
        """What Slicer takes the steps between slices, rows and columns to be. They need not be true."""
        return tuple(spacing_of(self.placement).tolist())

    @property
    def pixels(self) -> np.ndarray:
        """The node's pixels, without a copy; a further last axis is colour."""
        stored = slicer.util.arrayFromVolume(self.volume)
        return np.asarray(stored.transpose(*self.order, *range(3, stored.ndim)))
