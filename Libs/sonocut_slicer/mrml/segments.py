"""Masks into segments and back, on an image's own grid and in the right place in the world."""

import numpy as np
import slicer
import vtk
from slicer import vtkMRMLSegmentationNode, vtkOrientedImageData, vtkSegment, vtkSegmentationConverter
from vtk.util import numpy_support

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.read.placing import place_labels
from sonocut.terms import Term
from sonocut_slicer.mrml.geometry import areSameVoxels, filledBy, parentToWorld, relativePlace, startingAt, toVtk
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.patch import Patch

LABELMAP = "Binary labelmap"
TERMINOLOGY_TAG = "TerminologyEntry"
CHANGE_EVENTS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
    vtkMRMLSegmentationNode.SegmentationChangedEvent,
    vtkMRMLSegmentationNode.TransformModifiedEvent,
)
"""What a segmentation node sends when a segment may have changed or moved."""

_NO_EXTENT = (0, -1) * 3

_lastRead: dict[tuple[str, int], tuple[object, Patch | None]] = {}
"""For each labelmap's address and label: what it was read from, and the patch."""


def getTag(segment: vtkSegment, name: str) -> str:
    """A segment's tag, or ""."""
    value = vtk.reference("")
    segment.GetTag(name, value)
    return str(value)


def stampOf(segment: vtkSegment | None) -> object:
    """A value that changes whenever a segment's voxels or name may have, and is cheap to get."""
    if segment is None:
        return None
    labelmap = segment.GetRepresentation(LABELMAP)
    return (segment.GetMTime(), labelmap.GetMTime() if labelmap else None)


def referenceOf(node: vtkMRMLSegmentationNode) -> slicer.vtkMRMLVolumeNode | None:
    """The image that a segmentation node was made on, if it is known."""
    return node.GetNodeReference(vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole())


def labelmapsIn(holder: vtkMRMLSegmentationNode) -> list[vtkOrientedImageData]:
    """The labelmap of each of a node's segments, but for those that have no voxels."""
    held = holder.GetSegmentation()
    labelmaps = (held.GetSegment(segmentId).GetRepresentation(LABELMAP) for segmentId in held.GetSegmentIDs())
    return [labelmap for labelmap in labelmaps if _hasVoxels(labelmap)]


def _hasVoxels(labelmap: vtkOrientedImageData | None) -> bool:
    return labelmap is not None and not labelmap.IsEmpty() and labelmap.GetPointData().GetScalars() is not None


def storedPatch(segment: vtkSegment) -> Patch | None:
    """A segment on its labelmap's own voxels; None if it has none."""
    labelmap = segment.GetRepresentation(LABELMAP)
    if not _hasVoxels(labelmap):
        return None
    values = numpy_support.vtk_to_numpy(labelmap.GetPointData().GetScalars())
    firstVoxel = labelmap.GetExtent()[4::-2]
    return Patch.of(values.reshape(labelmap.GetDimensions()[::-1]) == segment.GetLabelValue(), firstVoxel)


def _placed(segment: vtkSegment, above: np.ndarray, grid: Grid) -> Patch | None:
    stored = storedPatch(segment)
    if stored is None:
        return None
    placement = above @ filledBy(segment.GetRepresentation(LABELMAP).GetImageToWorldMatrix)
    if areSameVoxels(grid.placement, placement) and stored.box.clipped(grid.shape) == stored.box:
        return stored
    labels = place_labels(stored.voxels.view(np.uint8), startingAt(placement, stored.box), grid.placement, grid.shape)
    return Patch.of(labels > 0)


def readSegment(holder: vtkMRMLSegmentationNode, segmentId: str, above: np.ndarray, grid: Grid) -> Patch | None:
    """A segment's voxels on a grid; None if it has none there. `above` is the transform over the segmentation."""
    segment = holder.GetSegmentation().GetSegment(segmentId)
    if segment is None:
        return None
    if segment.GetRepresentation(LABELMAP) is None:
        holder.CreateBinaryLabelmapRepresentation()
    labelmap, label = segment.GetRepresentation(LABELMAP), segment.GetLabelValue()
    if not _hasVoxels(labelmap):
        return None
    key = (labelmap.__this__, label)
    stamp = (labelmap.GetMTime(), grid.volume.GetMTime(), relativePlace(above, grid.above))
    if key not in _lastRead or _lastRead[key][0] != stamp:
        _lastRead[key] = (stamp, _placed(segment, above, grid))
    return _lastRead[key][1]


def forgetReadSegments() -> None:
    """Free what `readSegment` keeps, once the scene is closed."""
    _lastRead.clear()


def checkWritable(node: vtkMRMLSegmentationNode) -> None:
    """Refuse a segmentation node that could take an outline only by changing its other segments."""
    parentToWorld(node)
    segments = node.GetSegmentation()
    if segments.GetSourceRepresentationName() != LABELMAP and segments.GetNumberOfSegments():
        raise SonoCutError(f"{node.GetName()} holds surfaces, not labelmaps. Choose another segmentation, or none.")


def vtkExtentOf(box: Box) -> list[int]:
    """As VTK gives it: the first and the last index of columns, rows and slices."""
    return [int(index) for index in np.transpose([box.low[::-1], box.high[::-1] - 1]).ravel()]


def labelmapOf(patch: Patch | None, above: np.ndarray, grid: Grid) -> vtkOrientedImageData:
    """A patch of a grid as a labelmap, for a segmentation under the transform `above`."""
    labelmap = vtkOrientedImageData()
    labelmap.SetImageToWorldMatrix(toVtk(np.linalg.inv(above) @ grid.ijkToWorld))
    if patch is None:
        labelmap.SetExtent(_NO_EXTENT)
        labelmap.AllocateScalars(vtk.VTK_UNSIGNED_CHAR, 1)
        return labelmap
    nodeOrder = np.argsort(grid.order)
    stored = Box.from_corners(patch.box.low[nodeOrder], patch.box.high[nodeOrder])
    labelmap.SetExtent(vtkExtentOf(stored))
    voxels = np.ascontiguousarray(patch.voxels.transpose(nodeOrder)).view(np.uint8)
    labelmap.GetPointData().SetScalars(numpy_support.numpy_to_vtk(voxels.ravel(), deep=True))
    return labelmap


def describe(segment: vtkSegment, term: Term, name: str) -> None:
    """Name, colour and code a segment."""
    segment.SetName(name)
    segment.SetColor(*term.colour)
    segment.SetNameAutoGenerated(False)
    segment.SetColorAutoGenerated(False)
    segment.SetTag(TERMINOLOGY_TAG, term.slicer_entry)


def _useGrid(holder: vtkMRMLSegmentationNode, labelmap: vtkOrientedImageData, grid: Grid) -> None:
    """Let Segment Editor paint an empty segmentation on the image's own voxels."""
    segments = holder.GetSegmentation()
    segments.SetSourceRepresentationName(LABELMAP)
    placement = toVtk(filledBy(labelmap.GetImageToWorldMatrix))
    geometry = vtkSegmentationConverter.SerializeImageGeometry(placement, grid.volume.GetImageData().GetExtent())
    segments.SetConversionParameter(vtkSegmentationConverter.GetReferenceImageGeometryParameterName(), geometry)


def addSegment(
    holder: vtkMRMLSegmentationNode, segmentId: str, labelmap: vtkOrientedImageData, grid: Grid, term: Term, name: str
) -> None:
    """A new segment, on a layer of its own so that it takes no voxel from another."""
    if not holder.GetSegmentation().GetNumberOfSegments():
        _useGrid(holder, labelmap, grid)
    segment = vtkSegment()
    describe(segment, term, name)
    segment.AddRepresentation(LABELMAP, labelmap)
    holder.GetSegmentation().AddSegment(segment, segmentId)


def replaceVoxels(holder: vtkMRMLSegmentationNode, segmentId: str, labelmap: vtkOrientedImageData) -> None:
    """New voxels for a segment. No other segment loses any."""
    segments = holder.GetSegmentation()
    # Unasked, since Slicer 5.12 answers IsSharedBinaryLabelmap the wrong way round.
    segments.SeparateSegmentLabelmap(segmentId)
    segments.GetSegment(segmentId).SetLabelValue(1)
    slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(labelmap, holder, segmentId)
