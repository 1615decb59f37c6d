"""Points, lines and ROIs, read and set in world coordinates."""

import numpy as np
import slicer
from slicer import vtkMRMLMarkupsNode, vtkMRMLMarkupsROINode

from sonocut_slicer.mrml.geometry import nearestRotation, parentToWorld, toArray, toVtk, vtkPointsOf

POINTS = "vtkMRMLMarkupsFiducialNode"
LINE = "vtkMRMLMarkupsLineNode"
ROI = "vtkMRMLMarkupsROINode"

MOVE_EVENTS = (
    vtkMRMLMarkupsNode.PointModifiedEvent,
    vtkMRMLMarkupsNode.PointRemovedEvent,
    vtkMRMLMarkupsNode.PointPositionDefinedEvent,
)
"""What a markup sends when one of its points may have moved."""

_SAME_PLACE_MM = 1e-6


def placedPoints(node: vtkMRMLMarkupsNode | None) -> np.ndarray:
    """A markup's points. The one that follows the mouse while it is being placed is left out."""
    points = []
    if node is not None:
        parentToWorld(node)
        for index in range(node.GetNumberOfControlPoints()):
            if node.GetNthControlPointPositionStatus(index) == node.PositionDefined:
                points.append(node.GetNthControlPointPositionWorld(index))
    return np.reshape(points, (-1, 3))


def setPoints(node: vtkMRMLMarkupsNode, world: np.ndarray) -> None:
    """Give a markup exactly these points."""
    present = placedPoints(node)
    if present.shape == world.shape and np.allclose(present, world, rtol=0, atol=_SAME_PLACE_MM):
        return
    if not len(world):
        node.RemoveAllControlPoints()
        return
    node.SetControlPointPositionsWorld(vtkPointsOf(world))


def isPlaced(roi: vtkMRMLMarkupsROINode) -> bool:
    """Whether a ROI has both of its corners."""
    isComplete = roi.GetNumberOfControlPoints() == roi.GetNumberOfDefinedControlPoints()
    return bool(isComplete and sorted(roi.GetSize())[1] > 0)


def extentOf(roi: vtkMRMLMarkupsROINode) -> tuple[np.ndarray, np.ndarray]:
    """A ROI's centre, and its three edges as rows."""
    matrix = parentToWorld(roi) @ toArray(roi.GetObjectToNodeMatrix())
    edges = matrix[:3, :3] * roi.GetSize()
    return matrix[:3, 3], edges.T


def setExtent(roi: vtkMRMLMarkupsROINode, centre: np.ndarray, edges: np.ndarray) -> None:
    """Give a ROI this centre, and these three edges (rows)."""
    toLocal = np.linalg.inv(parentToWorld(roi))
    localEdges = toLocal[:3, :3] @ edges.T
    matrix = np.eye(4)
    matrix[:3, :3] = nearestRotation(localEdges)
    matrix[:, 3] = toLocal @ (*centre, 1)
    with slicer.util.NodeModify(roi):
        roi.SetSize(*np.linalg.norm(localEdges, axis=0))
        roi.SetCenter(*matrix[:3, 3])
        roi.GetObjectToNodeMatrix().DeepCopy(toVtk(matrix))


def orient(roi: vtkMRMLMarkupsROINode, axes: np.ndarray) -> None:
    """Turn a ROI so that its edges lie along the columns of `axes`."""
    matrix = toArray(roi.GetObjectToNodeMatrix())
    matrix[:3, :3] = nearestRotation(np.linalg.inv(parentToWorld(roi)) @ axes)
    roi.GetObjectToNodeMatrix().DeepCopy(toVtk(matrix))


def viewUnderMouse() -> slicer.vtkMRMLSliceNode | None:
    """The slice view that the mouse is in."""
    crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
    return crosshair.GetCursorPositionXYZ([0.0, 0.0, 0.0]) if crosshair else None


def startPlacing(node: vtkMRMLMarkupsNode) -> None:
    """Let the next clicks in a view place this markup."""
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetReferenceActivePlaceNodeClassName(node.GetClassName())
    logic.GetSelectionNode().SetActivePlaceNodeID(node.GetID())
    logic.GetInteractionNode().SwitchToSinglePlaceMode()


def stopPlacing() -> None:
    """Give the mouse back to the views."""
    slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()


def nodeBeingPlaced() -> vtkMRMLMarkupsNode | None:
    """The markup that the next click adds to."""
    logic = slicer.app.applicationLogic()
    interaction = logic.GetInteractionNode()
    if interaction.GetCurrentInteractionMode() != interaction.Place:
        return None
    return slicer.mrmlScene.GetNodeByID(logic.GetSelectionNode().GetActivePlaceNodeID() or "")
