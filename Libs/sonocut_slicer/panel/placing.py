"""Collects a tool's clicks in a markup of its own, which belongs to no image until the clicks say which."""

from collections.abc import Callable
from dataclasses import dataclass

import slicer
import vtk
from slicer import vtkMRMLInteractionNode, vtkMRMLMarkupsNode, vtkMRMLVolumeNode

from sonocut_slicer.display.styles import addMarkup
from sonocut_slicer.mrml import markups, views
from sonocut_slicer.mrml.geometry import toArray
from sonocut_slicer.mrml.nodes import Observations, inScene, removeNode
from sonocut_slicer.panel.runner import later
from sonocut_slicer.store.owners import Part, isOurs


@dataclass(frozen=True)
class Placed:
    """A finished markup, and the image in the view where it was begun. It is removed once the tool has read it."""

    node: vtkMRMLMarkupsNode
    volume: vtkMRMLVolumeNode | None


@dataclass(frozen=True)
class Tool:
    """What the next clicks are for."""

    name: str
    """That of the button which stays pressed meanwhile."""
    looksLike: Part
    hint: str
    finish: Callable[[Placed], None]


def _isFinished(node: vtkMRMLMarkupsNode) -> bool:
    if node.IsA(markups.ROI):
        return markups.isPlaced(node)
    return len(markups.placedPoints(node)) >= (2 if node.IsA(markups.LINE) else 1)


class Placing:
    """At most one tool is active."""

    def __init__(self, onChange: Callable[[], None]) -> None:
        self.tool: Tool | None = None
        self._onChange = onChange
        self._node: vtkMRMLMarkupsNode | None = None
        self._volume: vtkMRMLVolumeNode | None = None
        self._hasFirstClick = False
        self._observations = Observations(self._onEvent)
        self._look = later(self._finishOrGiveUp)
        self._onStop: Callable[[], None] | None = None

    def start(self, tool: Tool, onStop: Callable[[], None] | None = None) -> None:
        """Make a tool the active one. `onStop` is called if it is given up."""
        self.stop()
        self.tool, self._node, self._onStop = tool, addMarkup(tool.looksLike), onStop
        self._volume, self._hasFirstClick = None, False
        self._node.SetSaveWithScene(False)
        markups.startPlacing(self._node)
        logic = slicer.app.applicationLogic()
        self._observations.watch(
            [
                (self._node, [vtkMRMLMarkupsNode.PointPositionDefinedEvent]),
                (logic.GetSelectionNode(), [vtk.vtkCommand.ModifiedEvent]),
                (logic.GetInteractionNode(), [vtkMRMLInteractionNode.InteractionModeChangedEvent]),
            ]
        )
        self._onChange()

    def stop(self) -> None:
        """Give up the active tool."""
        node, onStop = self._release(), self._onStop
        self._onStop = None
        removeNode(node)
        if node is not None and onStop:
            onStop()

    def _release(self) -> vtkMRMLMarkupsNode | None:
        node, self.tool, self._node = self._node, None, None
        self._observations.stop()
        if node is not None and markups.nodeBeingPlaced() is node:
            markups.stopPlacing()
        self._onChange()
        return node

    def _onEvent(self, caller: vtk.vtkObject, _event: str) -> None:
        if caller is self._node and not self._hasFirstClick:
            self._onFirstClick(caller)
        self._look.start()

    def _onFirstClick(self, node: vtkMRMLMarkupsNode) -> None:
        self._hasFirstClick = True
        view = markups.viewUnderMouse()
        if view is None:
            return
        self._volume = views.imageIn(view)
        if node.IsA(markups.ROI):  # Slicer's own lie along RAS, whatever the view
            markups.orient(node, toArray(view.GetSliceToRAS()))

    def _finishOrGiveUp(self) -> None:
        tool, node = self.tool, inScene(self._node)
        if tool is not None and node is not None and _isFinished(node):
            self._release()
            try:
                tool.finish(Placed(node, self._volume))
            finally:
                removeNode(node)
            return
        beingPlaced = markups.nodeBeingPlaced()
        if node is None or beingPlaced is None or not isOurs(beingPlaced):
            self.stop()
        elif beingPlaced is not node:  # Slicer hands the mouse to any new markup, even one that was only drawn
            markups.startPlacing(node)
