"""A volume node as the arrays that `sonocut` takes."""

import numpy as np
import slicer

from sonocut.calibration import Calibration
from sonocut.crop.box import Box
from sonocut.crop.checks import check_size
from sonocut.crop.roi import roi_box
from sonocut.errors import SonoCutError
from sonocut_slicer.cine import Cine
from sonocut_slicer.geometry import apply, filledBy, parentToWorld, swapped, toArray
from sonocut_slicer.nodes import Node, recall
from sonocut_slicer.scale import VolumeScale


class Source:
    """The frame or volume that a ROI means.

    "Grid" indices are (slice, row, col) of the whole node. `image` is one slice of it, unless the slices are depth.
    """

    def __init__(self, volume: Node, roi: Node = None) -> None:
        if volume.GetImageData() is None or not volume.GetImageData().GetNumberOfPoints():
            raise SonoCutError(f"The image {volume.GetName()} is empty.")
        self.volume, self.cine = volume, Cine.of(volume)
        stored = volume.GetImageData().GetDimensions()[::-1]
        check_size(stored)
        thin = stored.index(1) if 1 in stored else 0
        self.order = (thin, *(axis for axis in range(3) if axis != thin))
        """The node's array axes as the grid has them: a frame's axis of length 1 comes first."""
        self.shape = tuple(stored[axis] for axis in self.order)
        self.toLocal = swapped(filledBy(volume.GetIJKToRASMatrix))[:, [*self.order, 3]]
        self.toWorld = parentToWorld(volume) @ self.toLocal
        self.toIndex = np.linalg.inv(self.toWorld)
        self.keeper = self.cine.sequence if self.cine else volume
        self.scale = VolumeScale(volume, self.keeper, self.shape)
        self.slicesAreTime = self.shape[0] > 1 and bool(self.scale.isCine or recall(self.keeper, "SlicesAreTime"))
        self.slice: int | None = None if self.shape[0] > 1 and not self.slicesAreTime else 0
        if self.slicesAreTime and roi:
            self.slice = int(
                np.clip(np.round(apply(self.toIndex, np.array(roi.GetCenterWorld()))[0]), 0, self.shape[0] - 1)
            )

    @property
    def playing(self) -> Cine | None:
        """The sequence, if it has more than one frame."""
        return self.cine if self.cine and self.cine.count > 1 else None

    @property
    def frame(self) -> int:
        """Which frame of a cine this is, whether that is a sequence or a stack."""
        return self.playing.current if self.playing else self.slice or 0

    @property
    def frameCount(self) -> int:
        """How many frames or slices the image has in all."""
        return self.playing.count if self.playing else self.shape[0]

    def _grid(self, volume: Node) -> np.ndarray:
        pixels = slicer.util.arrayFromVolume(volume)
        return np.asarray(pixels.transpose(*self.order, *range(3, pixels.ndim)))

    @property
    def image(self) -> np.ndarray:
        """The pixels to outline."""
        return self.view(self._grid(self.volume))

    def frames(self) -> list[np.ndarray]:
        """Every frame of a cine."""
        if self.playing and self.shape[0] == 1:
            return [self._grid(self.playing.volumeAt(index))[0] for index in range(self.playing.count)]
        if self.slicesAreTime:
            return list(self._grid(self.volume))
        raise SonoCutError("Only a cine loop of 2D frames can be followed.")

    def view(self, grid: np.ndarray) -> np.ndarray:
        """The part of a whole-grid array that matches `image`."""
        return grid if self.slice is None else grid[self.slice]

    def box(self, roi: Node) -> Box:
        """The ROI as a box on `image`."""
        matrix = parentToWorld(roi) @ toArray(roi.GetObjectToNodeMatrix())
        size = np.array(roi.GetSize()) * (roi.GetNumberOfControlPoints() == roi.GetNumberOfDefinedControlPoints())
        return roi_box(matrix[:3, 3], matrix[:3, :3].T * size[:, None], self.toIndex[:3], self.shape, self.slice)

    def calibration(self, box: Box) -> Calibration:
        """The true scale at a box."""
        return self.scale.calibration(box, self.toWorld)

    @property
    def slicerSpacing(self) -> tuple[float, ...]:
        """What Slicer takes the spacing of `image` to be, in world space."""
        return tuple(np.linalg.norm(self.toWorld[:3, 0 if self.slice is None else 1 : 3], axis=0).tolist())

    def onGrid(self, points: np.ndarray) -> np.ndarray:
        """Indices of `image` as grid indices."""
        return points if self.slice is None else np.insert(points, 0, self.slice, -1)

    def indices(self, world: np.ndarray) -> np.ndarray:
        """World positions as indices of `image`."""
        return apply(self.toIndex, world)[..., 0 if self.slice is None else 1 :]
