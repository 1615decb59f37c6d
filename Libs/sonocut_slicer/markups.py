"""The markups that belong to a lesion or an image: the user's marks, and those drawn for them."""

from dataclasses import dataclass

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from sonocut_slicer.geometry import apply, filledBy, parentToWorld, toArray
from sonocut_slicer.nodes import Node, addNode, link, linked
from sonocut_slicer.source import Source

_POINTS, _LINE = "vtkMRMLMarkupsFiducialNode", "vtkMRMLMarkupsLineNode"
_CYAN, _GREEN, RED = (0.3, 0.85, 1.0), (0.35, 0.95, 0.48), (1.0, 0.32, 0.32)


@dataclass(frozen=True)
class _Style:
    className: str
    label: str
    colour: tuple[float, float, float]
    byUser: bool = False


_STYLES = {
    "Inside": _Style(_POINTS, "inside", _GREEN, True),
    "Outside": _Style(_POINTS, "outside", RED, True),
    "Entry": _Style(_POINTS, "needle entry", (1.0, 1.0, 1.0), True),
    "Skin": _Style(_POINTS, "skin", (1.0, 0.75, 0.65), True),
    "ScaleLine": _Style(_LINE, "scale line", (1.0, 1.0, 1.0), True),
    "Pick": _Style(_POINTS, "region picker", (1.0, 1.0, 1.0), True),
    "Diameter1": _Style(_LINE, "D1", _CYAN),
    "Diameter2": _Style(_LINE, "D2", _CYAN),
    "Diameter3": _Style(_LINE, "D3", _CYAN),
    "Target": _Style(_POINTS, "target", _GREEN),
    "Needle": _Style(_LINE, "needle", _GREEN),
    "ProposedNeedle": _Style(_LINE, "proposed needle", _GREEN),
    "Spots": _Style(_POINTS, "focal spots", _GREEN),
}
DIAMETERS = ("Diameter1", "Diameter2", "Diameter3")
PLAN = ("Target", "Needle", "ProposedNeedle", "Spots")


def _paint(node: Node, colour: tuple[float, float, float]) -> None:
    node.GetDisplayNode().SetColor(*colour)
    node.GetDisplayNode().SetSelectedColor(*colour)


def _showLength(node: Node, shown: bool) -> None:
    """Slicer measures a line in its own millimetres, so that is off unless those are true."""
    if node.IsA(_LINE):
        node.GetMeasurement("length").SetEnabled(shown)
        node.GetDisplayNode().SetPropertiesLabelVisibility(shown)


def obtain(owner: Node, role: str, volume: Node) -> Node:
    """An owner's markup in a role, made on first use under the image's transform, so that it moves with it."""
    if (node := linked(owner, role)) is None:
        style = _STYLES[role]
        node = addNode(style.className, style.label)
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
        node.SetLocked(not style.byUser)
        display = node.GetDisplayNode()
        display.SetPointLabelsVisibility(role in ("Skin", "Entry"))
        display.SetPropertiesLabelVisibility(False)
        display.SetGlyphScale(2.0 if style.byUser or role == "Target" else 1.0)
        display.SetTextScale(2.2)
        node.SetControlPointLabelFormat(style.label if style.byUser else "%d")
        _paint(node, style.colour)
        _showLength(node, False)
        link(owner, role, node)
    return node


def draw(
    owner: Node,
    role: str,
    source: Source,
    points: np.ndarray,
    trueMm: bool = False,
    colour: tuple[float, float, float] | None = None,
) -> None:
    """Show an owner's markup at indices of the source's image."""
    node = obtain(owner, role, source.volume)
    if node.GetTransformNodeID() != source.volume.GetTransformNodeID():
        node.SetAndObserveTransformNodeID(source.volume.GetTransformNodeID())
    world = vtk.vtkPoints()
    world.SetData(numpy_support.numpy_to_vtk(apply(source.toWorld, source.onGrid(points)), deep=True))
    node.SetControlPointPositionsWorld(world)
    _showLength(node, trueMm)
    if role in DIAMETERS[1:]:  # the diameters cross, and so would their labels
        node.GetDisplayNode().SetPropertiesLabelVisibility(False)
    _paint(node, colour or _STYLES[role].colour)
    node.GetDisplayNode().SetVisibility(True)


def withdraw(owner: Node, roles: tuple[str, ...]) -> None:
    """Empty markups that no longer hold, so that no view or list shows them."""
    for node in filter(None, (linked(owner, role) for role in roles)):
        if node.GetNumberOfControlPoints():
            node.RemoveAllControlPoints()


def _placed(node: Node) -> list[int]:
    return [
        index
        for index in range(node.GetNumberOfControlPoints())
        if node.GetNthControlPointPositionStatus(index) == node.PositionDefined
    ]


def marks(owner: Node, role: str, source: Source, thisFrameOnly: bool = False) -> np.ndarray:
    """The user's points in a role, as indices of the source's image."""
    world = []
    if node := linked(owner, role):
        parentToWorld(node)
        here = ("", f"frame {source.frame}")
        world = [
            node.GetNthControlPointPositionWorld(i)
            for i in _placed(node)
            if not thisFrameOnly or node.GetNthControlPointDescription(i) in here
        ]
    return source.indices(np.reshape(world, (-1, 3)))


def tieToFrames(owner: Node, source: Source) -> None:
    """On a cine, tie new correction points to the current frame, and show only this frame's."""
    here = f"frame {source.frame}"
    for node in filter(
        None, (linked(owner, role) for role in ("Inside", "Outside") if source.playing or source.slicesAreTime)
    ):
        for index in _placed(node):
            if not node.GetNthControlPointDescription(index):
                node.SetNthControlPointDescription(index, here)
            if node.GetNthControlPointVisibility(index) != (shown := node.GetNthControlPointDescription(index) == here):
                node.SetNthControlPointVisibility(index, shown)


def newROI(volume: Node, name: str) -> Node:
    """An empty ROI that will lie along the view that it is drawn in. Slicer's own lie along RAS, whatever the view."""
    roi = addNode("vtkMRMLMarkupsROINode", name)
    roi.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    link(roi, "Image", volume)
    display = roi.GetDisplayNode()
    display.SetFillOpacity(0)
    display.SetPropertiesLabelVisibility(False)
    _paint(roi, (1.0, 1.0, 1.0))

    def orient(axes: np.ndarray) -> None:
        left, _, right = np.linalg.svd(axes[:3, :3])
        matrix = toArray(roi.GetObjectToNodeMatrix())
        matrix[:3, :3] = left @ right * np.sign(np.linalg.det(left @ right))
        roi.GetObjectToNodeMatrix().DeepCopy(slicer.util.vtkMatrixFromArray(matrix))

    def onFirstClick(_caller: Node, _event: str) -> None:
        roi.RemoveObserver(tag)
        crosshair = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode")
        if crosshair and (view := crosshair.GetCursorPositionXYZ([0.0, 0.0, 0.0])):
            orient(np.linalg.inv(parentToWorld(roi)) @ toArray(view.GetSliceToRAS()))

    orient(filledBy(volume.GetIJKToRASDirectionMatrix))
    tag = roi.AddObserver(roi.PointPositionDefinedEvent, onFirstClick)
    return roi


def startPlacing(node: Node) -> None:
    """Let the next clicks in a view place this markup."""
    logic = slicer.app.applicationLogic()
    logic.GetSelectionNode().SetReferenceActivePlaceNodeClassName(node.GetClassName())
    logic.GetSelectionNode().SetActivePlaceNodeID(node.GetID())
    logic.GetInteractionNode().SwitchToSinglePlaceMode()
