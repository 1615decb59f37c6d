"""What every kind of image does, written for the plain case of one frame or one volume."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from slicer import vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode

from sonocut.crop.box import Box
from sonocut.crop.roi import roi_box
from sonocut.model.image import Frame
from sonocut.read.scan import Scan
from sonocut.terms import Term
from sonocut_slicer.images.origin import Origin
from sonocut_slicer.mrml import markups, segments
from sonocut_slicer.mrml.geometry import parentToWorld, transformed
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.store.owners import StoredImage

Positions = range | frozenset[int]


@dataclass(frozen=True)
class SegmentSlot:
    """Where a mask is written, and what its segment is called if it has to be made."""

    node: vtkMRMLSegmentationNode
    segmentId: str
    term: Term
    name: str


class SceneImage:
    """A volume node as it is at one moment. Make a new one after any change.

    A *position* counts the frames of a cine from 0; an image that is no cine has only position 0. *Indices* are
    (row, col) on a frame and (slice, row, col) in a volume.
    """

    ndim: ClassVar[int] = 2
    canBeFollowed: ClassVar[bool] = False

    def __init__(self, volume: vtkMRMLVolumeNode, stored: StoredImage, grid: Grid, origin: Origin) -> None:
        self.volume = volume
        self.stored = stored
        self.grid = grid
        self.origin = origin

    # Frames

    @property
    def count(self) -> int:
        """The number of positions."""
        return 1

    @property
    def position(self) -> int:
        """The position in view."""
        return 0

    def goTo(self, position: int) -> None:
        """Bring a position into view."""

    def frameAt(self, position: int) -> Frame:
        """What the model calls a position."""
        return position if self.ndim == 2 else None

    def positionsWith(self, position: int) -> Positions:
        """The positions that are frames of one image in the model, as this one is. They have one spacing."""
        return range(self.count)

    def at(self, position: int) -> "SceneImage":
        """The image as it would be with one of `positionsWith(position)` in view."""
        return self

    def scan(self) -> Scan:
        """The pixels that the position in view belongs to, with their meaning."""
        raise NotImplementedError

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        """That of a mask on it."""
        return self.grid.shape[-self.ndim :]

    @property
    def pixelStamp(self) -> object:
        """A value that changes when the pixels do."""
        return self.volume.GetImageData().GetMTime()

    def keep(self) -> None:
        """Give it a record in the scene, with what its file says."""
        self.stored.addFor(self.volume)
        self.origin.keep()

    # Places

    def _sliceAt(self, position: int) -> int:
        """The slice of the grid that holds a frame."""
        return 0

    def positionOf(self, world: np.ndarray) -> int:
        """The position that a place in the world belongs to."""
        return self.position

    def toIndices(self, world: np.ndarray) -> np.ndarray:
        """Rows of world coordinates as indices."""
        return transformed(self.grid.toIndex, world)[..., -self.ndim :]

    def toWorld(self, indices: np.ndarray) -> np.ndarray:
        """Rows of indices, at the position in view, as world coordinates."""
        if self.ndim == 2:
            indices = np.insert(np.asarray(indices, float), 0, self._sliceAt(self.position), axis=-1)
        return transformed(self.grid.toWorld, indices)

    def boxOf(self, roi: vtkMRMLMarkupsROINode) -> Box:
        """A ROI as a box of indices, at the position that its centre belongs to."""
        centre, edges = markups.extentOf(roi)
        onSlice = self._sliceAt(self.positionOf(centre)) if self.ndim == 2 else None
        return Box(roi_box(centre, edges, self.grid.toIndex[:3], self.grid.shape, onSlice))

    def placeROI(self, roi: vtkMRMLMarkupsROINode, box: Box) -> None:
        """Lay a ROI on a box of indices, at the position in view."""
        sliceRowCol = self.grid.toWorld[:3, :3].T.copy()
        sliceRowCol[-self.ndim :] *= box.size[:, None]
        if self.ndim == 2:  # Slicer shows a corner's handle only where the corner is close to the view's plane
            sliceRowCol[0] *= min(self.grid.spacing) / self.grid.spacing[0]
        markups.setExtent(roi, self.toWorld(box.centre - 0.5), sliceRowCol[::-1])

    # Segments

    def accepts(self, node: vtkMRMLSegmentationNode) -> bool:
        """Whether a segmentation node can take its outlines without showing any segment on a wrong frame."""
        return True

    def prepare(self, node: vtkMRMLSegmentationNode) -> None:
        """Make a segmentation node that it `accepts` ready for its outlines."""

    def readSegment(self, node: vtkMRMLSegmentationNode, segmentId: str) -> dict[int, Patch]:
        """A segment's mask at each position where it has one."""
        patch = segments.readSegment(node, segmentId, parentToWorld(node), self.grid)
        return {} if patch is None else self._byPosition(patch)

    def writeSegment(self, slot: SegmentSlot, patches: Mapping[int, Patch | None]) -> None:
        """Give a segment new masks at some positions. None leaves it empty there."""
        self._write(slot.node, slot, patches[0], self.grid)

    def onGrid(self, patch: Patch | None) -> Patch | None:
        """A mask of the position in view as one of the whole grid."""
        return patch.onSlice(self._sliceAt(self.position)) if patch and self.ndim == 2 else patch

    def _byPosition(self, onGrid: Patch) -> dict[int, Patch]:
        return onGrid.bySlice if self.ndim == 2 else {0: onGrid}

    def _write(self, holder: vtkMRMLSegmentationNode, slot: SegmentSlot, patch: Patch | None, grid: Grid) -> None:
        if patch is not None and patch.box.ndim == 2:
            patch = patch.onSlice(0)
        labelmap = segments.labelmapOf(patch, parentToWorld(slot.node), grid)
        if holder.GetSegmentation().GetSegment(slot.segmentId):
            segments.replaceVoxels(holder, slot.segmentId, labelmap)
        else:
            segments.addSegment(holder, slot.segmentId, labelmap, grid, slot.term, slot.name)
