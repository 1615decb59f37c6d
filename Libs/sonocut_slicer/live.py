"""Tells a panel when the user has moved a markup."""

from collections.abc import Callable

import qt
import slicer
import vtk

from sonocut_slicer.nodes import Node

_RETRY_MS = 100
_Markups = slicer.vtkMRMLMarkupsNode
_CHANGES = (
    vtk.vtkCommand.ModifiedEvent,
    _Markups.PointModifiedEvent,
    _Markups.PointRemovedEvent,
    _Markups.PointPositionDefinedEvent,
)


def later(action: Callable[[], None]) -> "qt.QTimer":
    """A timer that runs the action once the event queue is empty, however often it is started before then."""
    timer = qt.QTimer()
    timer.setSingleShot(True)
    timer.setInterval(0)
    timer.connect("timeout()", action)
    return timer


def _shape(node: Node) -> list[tuple[float, ...]]:
    """A markup's placed geometry in its own space, which neither renaming nor a moving transform changes."""
    placed = [
        i
        for i in range(node.GetNumberOfControlPoints())
        if node.GetNthControlPointPositionStatus(i) == node.PositionDefined
    ]
    points = [tuple(node.GetNthControlPointPosition(index)) for index in placed]
    if node.IsA("vtkMRMLMarkupsROINode"):
        if len(placed) != node.GetNumberOfControlPoints():
            return []
        points = [
            node.GetSize(),
            tuple(node.GetObjectToNodeMatrix().GetElement(row, col) for row in range(3) for col in range(4)),
        ]
    return [tuple(round(value, 5) for value in point) for point in points]


class MoveWatcher:
    """Calls `onMoved` for the latest position only: the moves that came while the last call ran are dropped."""

    def __init__(self, onMoved: Callable[[], None], isFree: Callable[[], bool]) -> None:
        self.duringDrag = True
        """False waits until the mouse button is released, for work too slow to follow it."""
        self._onMoved, self._isFree, self._dragging = onMoved, isFree, False
        self._tags: list[tuple[Node, int]] = []
        self._seen: dict[Node, list[tuple[float, ...]]] = {}
        self._timer = later(self._look)

    def watch(self, nodes: list[Node]) -> None:
        """Watch these markups from where they are now, and no others."""
        nodes = [node for node in nodes if node]
        if nodes == list(self._seen):
            return
        for node, tag in self._tags:
            node.RemoveObserver(tag)
        self._tags = [(node, node.AddObserver(event, self._onChange)) for node in nodes for event in _CHANGES]
        for node in nodes:
            self._tags.append((node, node.AddObserver(node.PointStartInteractionEvent, lambda *_: self._drag(True))))
            self._tags.append((node, node.AddObserver(node.PointEndInteractionEvent, lambda *_: self._drag(False))))
        self._seen, self._dragging = {node: self._seen.get(node, _shape(node)) for node in nodes}, False

    def settle(self) -> None:
        """Take the present positions as dealt with."""
        self._seen = {node: _shape(node) for node in self._seen}

    def _drag(self, dragging: bool) -> None:
        self._dragging = dragging
        self._onChange()

    def _onChange(self, *_event: object) -> None:
        if not self._timer.isActive():
            self._timer.start(0)

    def _look(self) -> None:
        if not self._isFree():
            self._timer.start(_RETRY_MS)
        elif (self.duringDrag or not self._dragging) and any(_shape(node) != seen for node, seen in self._seen.items()):
            self.settle()
            self._onMoved()
