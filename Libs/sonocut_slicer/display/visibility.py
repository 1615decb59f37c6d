"""What shows where: a mark only on its own image, and handles and plans only for the chosen lesion."""

from dataclasses import dataclass

from slicer import vtkMRMLDisplayableNode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode

from sonocut_slicer.mrml import views
from sonocut_slicer.mrml.nodes import nodesOf

_OTHER_LESIONS_OPACITY = 0.55

ViewIds = tuple[str, ...] | None
"""The IDs of the views to show a node in. None is all of them, and an empty tuple is none."""

NOWHERE: ViewIds = ()


@dataclass(frozen=True)
class Layout:
    """Which image each view shows."""

    backgrounds: tuple[tuple[str, vtkMRMLVolumeNode], ...]
    """The ID of each slice view that has an image, with that image. The main view is first."""
    threeDIds: tuple[str, ...]

    @classmethod
    def current(cls) -> "Layout":
        """As the scene is now."""
        shown = ((view.GetID(), views.imageIn(view)) for view in views.sliceViews())
        backgrounds = tuple((viewId, volume) for viewId, volume in shown if volume)
        return cls(backgrounds, tuple(view.GetID() for view in nodesOf("vtkMRMLViewNode")))

    def viewsOf(self, volume: vtkMRMLVolumeNode, isChosen: bool) -> ViewIds:
        """Where an image's marks show. While no view shows anything, those of the chosen image show everywhere."""
        if not self.backgrounds:
            return None if isChosen else NOWHERE
        sliceIds = tuple(viewId for viewId, shown in self.backgrounds if shown is volume)
        _mainId, mainVolume = self.backgrounds[0]
        return sliceIds + self.threeDIds if mainVolume is volume else sliceIds


class Visibility:
    """Shows and hides nodes. It acts only when the reason changes, so the user's own clicks on an eye hold."""

    def __init__(self) -> None:
        self._applied: dict[vtkMRMLDisplayableNode, ViewIds] = {}

    def show(self, node: vtkMRMLDisplayableNode | None, viewIds: ViewIds) -> None:
        """Show a node in these views only."""
        display = node.GetDisplayNode() if node else None
        if display is None or (node in self._applied and self._applied[node] == viewIds):
            return
        self._applied[node] = viewIds
        display.SetVisibility(viewIds != NOWHERE)
        if viewIds != NOWHERE:
            display.SetViewNodeIDs(list(viewIds or ()))

    def forgetDeleted(self) -> None:
        """Let go of the nodes that have left the scene."""
        self._applied = {node: viewIds for node, viewIds in self._applied.items() if node.GetScene()}


def unhide(node: vtkMRMLSegmentationNode | None, segmentId: str) -> None:
    """Show a segment that Slicer may have hidden.

    A slice view's controller has a segment selector. When that turns to another segmentation, as it does after a
    deletion or in a scene just opened, it hides the first segment there.
    """
    display = node.GetDisplayNode() if node else None
    if (
        node
        and display
        and node.GetSegmentation().GetSegment(segmentId)
        and not display.GetSegmentVisibility(segmentId)
    ):
        display.SetSegmentVisibility(segmentId, True)


def emphasise(node: vtkMRMLSegmentationNode, segmentId: str, isChosen: bool) -> None:
    """Draw the chosen lesion's outline brighter than the others'."""
    display = node.GetDisplayNode()
    if display is None or node.GetSegmentation().GetSegment(segmentId) is None:
        return
    opacity = 1.0 if isChosen else _OTHER_LESIONS_OPACITY
    if display.GetSegmentOpacity2DOutline(segmentId) != opacity:
        display.SetSegmentOpacity2DOutline(segmentId, opacity)
