"""Small things done to any MRML node.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import contextlib
import itertools
from collections.abc import Callable, Container, Iterable, Iterator

import slicer
import vtk
from slicer import vtkMRMLNode

_ROLE_PREFIX = "SonoCut"
AFTER_SLICER = -1.0
"""An observer's priority. Slicer's own observers have 0, and so have finished by the time that ours run."""

MODIFIED = (vtk.vtkCommand.ModifiedEvent,)
"""The events to watch of a node for any change to it."""

Callback = Callable[[vtk.vtkObject, str], None]


def inScene(node: vtkMRMLNode | None) -> vtkMRMLNode | None:
    """The node, or None if it has been deleted."""
    if node is None or not node.GetID():
        return None
    return node if slicer.mrmlScene.GetNodeByID(node.GetID()) is node else None


def nodesOf(className: str) -> list[vtkMRMLNode]:
    """The scene's nodes of a class or its subclasses."""
    return list(slicer.util.getNodesByClass(className))


def addNode(className: str, name: str) -> vtkMRMLNode:
    """A new node, with display nodes if it can be shown."""
    node = slicer.mrmlScene.AddNewNodeByClass(className, name)
    if node.IsA("vtkMRMLDisplayableNode"):
        node.CreateDefaultDisplayNodes()
    return node


def removeNode(node: vtkMRMLNode | None) -> None:
    """Take a node out of the scene, with its display and storage nodes."""
    if node is None or not inScene(node):
        return
    helpers = []
    if node.IsA("vtkMRMLDisplayableNode"):
        helpers += [node.GetNthDisplayNode(index) for index in range(node.GetNumberOfDisplayNodes())]
    if node.IsA("vtkMRMLStorableNode"):
        helpers.append(node.GetStorageNode())
    for doomed in (node, *helpers):
        if inScene(doomed):
            slicer.mrmlScene.RemoveNode(doomed)


def rename(node: vtkMRMLNode, name: str) -> None:
    """Name a node, without an event if that is its name already."""
    if node.GetName() != name:
        node.SetName(name)


def numberedName(base: str, taken: Container[str], first: int = 1) -> str:
    """A name such as "Nodule 2", with the lowest number that is free."""
    return next(name for number in itertools.count(first) if (name := f"{base} {number}") not in taken)


def linked(owner: vtkMRMLNode, role: str) -> vtkMRMLNode | None:
    """The node that `link` tied to an owner, if it still exists."""
    return inScene(owner.GetNodeReference(_ROLE_PREFIX + role))


def link(owner: vtkMRMLNode, role: str, node: vtkMRMLNode | None) -> None:
    """Tie a node to its owner by a reference, which survives saving and importing."""
    owner.SetNodeReferenceID(_ROLE_PREFIX + role, node.GetID() if node else None)


def allLinked(owner: vtkMRMLNode) -> dict[str, vtkMRMLNode]:
    """Everything tied to an owner, by role."""
    found = {}
    for index in range(owner.GetNumberOfNodeReferenceRoles()):
        fullRole = owner.GetNthNodeReferenceRole(index)
        role = fullRole.removeprefix(_ROLE_PREFIX)
        if role != fullRole and (node := linked(owner, role)):
            found[role] = node
    return found


@contextlib.contextmanager
def oneRender() -> Iterator[None]:
    """Draw the views once after several changes. Slicer would otherwise draw them after each."""
    if slicer.app.layoutManager() is None:
        yield
        return
    with slicer.util.RenderBlocker():
        yield


class Observations:
    """The events that one callback listens to."""

    def __init__(self, callback: Callback) -> None:
        self._callback = callback
        self._tags: dict[tuple[vtk.vtkObject, int], int] = {}

    def watch(self, wanted: Iterable[tuple[vtk.vtkObject | None, Iterable[int]]]) -> None:
        """Listen to these events of these objects, and to no others. An object that is None is passed over."""
        pairs = {(subject, event) for subject, events in wanted if subject is not None for event in events}
        for subject, event in self._tags.keys() - pairs:
            subject.RemoveObserver(self._tags.pop((subject, event)))
        for subject, event in pairs - self._tags.keys():
            self._tags[subject, event] = subject.AddObserver(event, self._callback, AFTER_SLICER)

    def stop(self) -> None:
        """Listen to nothing."""
        self.watch([])
