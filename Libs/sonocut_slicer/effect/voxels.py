"""Masks on the segmentation's own voxels, which need not be the image's.

Segment Editor masks a change only on those voxels, and would resample a whole segment to take a change on others.
"""

from dataclasses import dataclass

import numpy as np
import vtk
from scipy import ndimage
from slicer import vtkMRMLSegmentationNode, vtkOrientedImageData, vtkSegmentationConverter, vtkSlicerSegmentEditorLogic
from slicer.i18n import tr as _
from vtk.util import numpy_support

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.metrics import compare
from sonocut.read.placing import corners_on, index_map, place_labels
from sonocut_slicer.effect.frames import isEmpty
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml.geometry import areSameVoxels, filledBy, parentToWorld, startingAt, toVtk
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.mrml.segments import vtkExtentOf

_LEAST_KEPT_IOU = 0.8
"""Voxels that keep less of an outline are too coarse for it."""


@dataclass(frozen=True, eq=False)
class Voxels:
    """A segmentation's voxels, seen from an image's grid."""

    grid: Grid
    above: np.ndarray
    """The transforms over the segmentation."""
    toLocal: np.ndarray
    """From (column, row, slice) to the segmentation's own space."""
    extent: Box

    @classmethod
    def ofImage(cls, node: vtkMRMLSegmentationNode, grid: Grid) -> "Voxels":
        """The image's own."""
        above = parentToWorld(node)
        shape = grid.volume.GetImageData().GetDimensions()[::-1]
        return cls(grid, above, np.linalg.inv(above) @ grid.ijkToWorld, Box.whole(shape))

    @classmethod
    def of(cls, node: vtkMRMLSegmentationNode, grid: Grid) -> "Voxels":
        """Those that Segment Editor paints on."""
        text = vtkSlicerSegmentEditorLogic.GetReferenceImageGeometryStringFromSegmentation(node.GetSegmentation())
        geometry = vtkOrientedImageData()
        if not text or not vtkSegmentationConverter.DeserializeImageGeometry(text, geometry, False):
            return cls.ofImage(node, grid)
        if geometry.IsEmpty() and isEmpty(node):
            return cls.ofImage(node, grid)
        first, last = np.reshape(geometry.GetExtent(), (3, 2))[::-1].T
        return cls(
            grid, parentToWorld(node), filledBy(geometry.GetImageToWorldMatrix), Box.from_corners(first, last + 1)
        )

    @property
    def _toWorld(self) -> np.ndarray:
        return np.asarray(self.above @ self.toLocal)

    @property
    def areTheImages(self) -> bool:
        """Whether they lie on the image's voxels."""
        return areSameVoxels(self.grid.ijkToWorld, self._toWorld)

    def placed(self, patch: Patch | None) -> Patch | None:
        """A patch of the image's grid on these voxels, also where that is beyond their extent."""
        if patch is None:
            return None
        placement = self.grid.placement
        corners = corners_on(index_map(placement, self._toWorld), patch.box)
        box = Box.from_corners(np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0)) + 1)
        labels = patch.voxels.view(np.uint8)
        toPatch, toBox = startingAt(placement, patch.box), startingAt(self._toWorld, box)
        return Patch.of(place_labels(labels, toPatch, toBox, box.size.tolist()) > 0, box.low)

    def canHold(self, patch: Patch, isOneFrame: bool) -> bool:
        """Whether a patch would read back much as it is, and on no other frame."""
        if self.areTheImages:
            return True
        placed = self.placed(patch)
        if placed is None:
            return False
        toPlaced = startingAt(self._toWorld, placed.box)
        back = place_labels(placed.voxels.view(np.uint8), toPlaced, self.grid.placement, self.grid.shape) > 0
        if isOneFrame and np.count_nonzero(back.any(axis=(1, 2))) > 1:
            return False
        return bool(compare(back, patch.expanded(self.grid.shape)).iou >= _LEAST_KEPT_IOU)

    def reaching(self, patch: Patch | None) -> "Voxels":
        """The same voxels, with room for a patch of them. Segment Editor would cut off what lies beyond."""
        if patch is None:
            return self
        low, high = np.minimum(self.extent.low, patch.box.low), np.maximum(self.extent.high, patch.box.high)
        return Voxels(self.grid, self.above, self.toLocal, Box.from_corners(low, high))

    def giveTo(self, node: vtkMRMLSegmentationNode) -> None:
        """Let Segment Editor paint on these voxels."""
        geometry = vtkSegmentationConverter.SerializeImageGeometry(toVtk(self.toLocal), vtkExtentOf(self.extent))
        name = vtkSegmentationConverter.GetReferenceImageGeometryParameterName()
        if node.GetSegmentation().GetConversionParameter(name) != geometry:
            node.GetSegmentation().SetConversionParameter(name, geometry)

    def labelmap(self, patch: Patch) -> vtkOrientedImageData:
        """A patch of these voxels, as Segment Editor takes it."""
        labelmap = vtkOrientedImageData()
        labelmap.SetImageToWorldMatrix(toVtk(self.toLocal))
        labelmap.SetExtent(vtkExtentOf(patch.box))
        values = numpy_support.numpy_to_vtk(patch.voxels.ravel().view(np.uint8), True, vtk.VTK_UNSIGNED_CHAR)
        labelmap.GetPointData().SetScalars(values)
        return labelmap


def voxelsFor(node: vtkMRMLSegmentationNode, image: SceneImage, mask: np.ndarray) -> Voxels:
    """The voxels on which to write a mask of the frame in view. An empty segmentation gives up ones that are unfit."""
    own, patch = Voxels.of(node, image.grid), image.onGrid(Patch.of(mask))
    if patch is None or own.canHold(patch, isOneFrame=image.ndim == 2):
        return own
    if isEmpty(node):
        return Voxels.ofImage(node, image.grid)
    problem = _("The voxels of {name} are too coarse for this outline, or lie across its frame.")
    raise SonoCutError(f"{problem.format(name=node.GetName())} {_('Create a new segmentation for this image.')}")


def withMargin(change: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """A change, one pixel wider where that is allowed. Finer voxels would else keep a sliver of the old border."""
    if not change.any():
        return change
    part = Box.around(change).widened(1).clipped(change.shape).slices
    wider = change.copy()
    wider[part] = ndimage.binary_dilation(change[part], np.ones((3,) * change.ndim)) & allowed[part]
    return wider
