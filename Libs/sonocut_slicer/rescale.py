"""Calibrating an image, and giving it its true spacing together with everything drawn on it."""

import numpy as np
import slicer
import vtk

from sonocut.calibration import Calibration, from_line
from sonocut.crop.checks import checked_spacing
from sonocut.errors import SonoCutError
from sonocut_slicer import follower, markups
from sonocut_slicer.cine import storedNodes
from sonocut_slicer.geometry import parentToWorld
from sonocut_slicer.lesion import referenceOf
from sonocut_slicer.nodes import Node, allLinked, linked, nodesOf
from sonocut_slicer.source import Source


def calibrationAt(source: Source, roi: Node) -> Calibration:
    """The scale at a ROI, or in the middle of the image while there is no usable one."""
    try:
        box = source.box(roi) if roi else None
    except SonoCutError:
        box = None
    middle = [side // 2 for side in source.shape[0 if source.slice is None else 1 :]]
    return source.calibration(box or (*middle, *(index + 1 for index in middle)))


def setSpacing(source: Source, spacing: object) -> None:
    """Take the user's word for the true spacing. The image itself is left as it is."""
    with follower.paused():
        source.scale.setByUser(checked_spacing(spacing, len(source.slicerSpacing)) or source.slicerSpacing)


def calibrateByLine(source: Source, knownMm: float) -> None:
    """Set the spacing from the image's scale line."""
    if source.slice is None:
        raise SonoCutError(
            "A line cannot give the distance between slices. Enter a volume's spacing in the Volumes module."
        )
    ends = markups.marks(source.volume, "ScaleLine", source)
    if len(ends) != 2:
        raise SonoCutError("Draw a line between two marks of the scale bar first.")
    proportions = (source.scale.pixelAspect or source.slicerSpacing[0] / source.slicerSpacing[1], 1.0)
    setSpacing(source, from_line(float(np.linalg.norm((ends[1] - ends[0]) * proportions)), knownMm, proportions))


def _drawnOn(volume: Node, chosen: list[Node]) -> list[Node]:
    rois = [roi for roi in nodesOf("vtkMRMLMarkupsROINode") if linked(roi, "Image") is volume or roi in chosen]
    owned = [node for owner in (volume, *rois) for role, node in allLinked(owner).items() if role != "Image"]
    segmentations = [node for node in nodesOf("vtkMRMLSegmentationNode") if referenceOf(node) is volume]
    return [
        node for node in dict.fromkeys([*rois, *owned, *segmentations, *chosen]) if node.IsA("vtkMRMLTransformableNode")
    ]


def _move(node: Node, change: np.ndarray) -> None:
    transform = vtk.vtkTransform()
    transform.SetMatrix(slicer.util.vtkMatrixFromArray(change))
    if node.IsA("vtkMRMLSegmentationNode"):  # the current frame's item and its proxy share their segments
        for segments in dict.fromkeys(item.GetSegmentation() for item in (node, *storedNodes(node))):
            segments.ApplyLinearTransform(transform)
    else:
        for item in (*storedNodes(node), node):
            item.ApplyTransform(transform)


def applyCalibration(source: Source, roi: Node, segmentation: Node) -> None:
    """Rescale the image to its true spacing. No pixel is resampled."""
    calibration = calibrationAt(source, roi)
    if calibration.spacing is None:
        raise SonoCutError(f"There is no calibration to apply: {calibration.reason}.")
    factors = np.r_[1, np.divide(calibration.spacing, source.slicerSpacing), 1][-4:]
    change = source.toWorld @ np.diag(factors) @ source.toIndex
    nodes = [*_drawnOn(source.volume, [node for node in (roi, segmentation) if node]), source.volume]
    local = [np.linalg.inv(above) @ change @ above for above in map(parentToWorld, nodes)]
    with follower.paused():
        source.scale.keep()
        for node, matrix in zip(nodes, local, strict=True):
            _move(node, matrix)
        source.scale.setByUser(calibration.spacing)
