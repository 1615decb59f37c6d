"""Keeps segments on their pixels when their image gets another spacing, origin or transform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import vtk
from slicer import vtkMRMLSegmentationNode, vtkMRMLTransformNode, vtkMRMLVolumeNode

from sonocut.errors import SonoCutError
from sonocut_slicer.mrml.geometry import areSameVoxels, filledBy, parentToWorld, toVtk
from sonocut_slicer.mrml.segments import labelmapsIn
from sonocut_slicer.mrml.sequences import Playback, holdersOf

_CLOSED_SURFACE = "Closed surface"


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a volume node is at one moment."""

    position: int
    """The frame of a sequence that it shows. Each frame may have a place of its own."""
    own: np.ndarray
    """From its voxels to the space of its parent."""
    parent: vtkMRMLTransformNode | None
    above: np.ndarray | None
    """From the space of its parent to the world; None if that is not linear."""

    @classmethod
    def of(cls, volume: vtkMRMLVolumeNode) -> "Placement":
        """As the node is now."""
        playback = Playback.of(volume)
        try:
            above = parentToWorld(volume)
        except SonoCutError:
            above = None
        own = filledBy(volume.GetIJKToRASMatrix)
        return cls(playback.position if playback else 0, own, volume.GetParentTransformNode(), above)


def moveSegments(node: vtkMRMLSegmentationNode, change: np.ndarray) -> None:
    """Move a segmentation within its own space, on every frame. No voxel is resampled."""
    if np.allclose(change, np.eye(4), rtol=0, atol=1e-9):
        return
    transform = vtk.vtkTransform()
    transform.SetMatrix(toVtk(change))
    # A proxy shares its segments with the current frame's item, and they must move once.
    for segments in dict.fromkeys(holder.GetSegmentation() for holder in holdersOf(node)):
        hadSurface = segments.ContainsRepresentation(_CLOSED_SURFACE)
        segments.ApplyLinearTransform(transform)
        if hadSurface:
            segments.CreateRepresentation(_CLOSED_SURFACE)


def moveInWorld(node: vtkMRMLSegmentationNode, change: np.ndarray) -> None:
    """Move a segmentation by a change of world coordinates."""
    above = parentToWorld(node)
    moveSegments(node, np.linalg.inv(above) @ change @ above)


def _isBelow(node: vtkMRMLSegmentationNode, transform: vtkMRMLTransformNode | None) -> bool:
    parent = node.GetParentTransformNode()
    return bool(transform and parent and parent.IsTransformNodeMyParent(transform))


def _wasMovedFirst(node: vtkMRMLSegmentationNode, now: Placement) -> bool:
    """Whether the user gave a segmentation the image's new parent before they gave it to the image.

    One that has no parent may also never have had one. It is then not on the voxels that the image has now.
    """
    if node.GetParentTransformNode() is not now.parent:
        return False
    if now.parent is not None:
        return True
    labelmaps = (labelmap for holder in holdersOf(node) for labelmap in labelmapsIn(holder))
    return any(areSameVoxels(filledBy(labelmap.GetImageToWorldMatrix), now.own) for labelmap in labelmaps)


def _carryOne(node: vtkMRMLSegmentationNode, before: Placement, now: Placement, ownChange: np.ndarray) -> None:
    if node.GetParentTransformNode() is before.parent:
        node.SetAndObserveTransformNodeID(now.parent.GetID() if now.parent else None)
        moveSegments(node, ownChange)
    elif before.above is not None and now.above is not None and not _wasMovedFirst(node, now):
        earlierAbove = now.above if _isBelow(node, now.parent) else before.above
        moveInWorld(node, now.above @ ownChange @ np.linalg.inv(earlierAbove))


def _carryFrames(volume: vtkMRMLVolumeNode, ownChange: np.ndarray, now: Placement) -> None:
    """Give every frame of a sequence the change that was made to its proxy, which the next frame would undo."""
    playback = Playback.of(volume)
    if playback is None:
        return
    shown = playback.shownAt(playback.position)
    for item in playback.items:
        own = now.own if item is shown else ownChange @ filledBy(item.GetIJKToRASMatrix)
        item.SetIJKToRASMatrix(toVtk(own))
    playback.sequence.StorableModified()


def carry(
    volume: vtkMRMLVolumeNode,
    before: Placement,
    now: Placement,
    findSegmentations: Callable[[], list[vtkMRMLSegmentationNode]],
) -> None:
    """Move a volume's segmentations as the volume has moved."""
    hasOwnChange = before.position == now.position and not np.allclose(before.own, now.own, rtol=1e-9, atol=1e-12)
    hasSameAbove = before.parent is now.parent and np.array_equal(np.asarray(before.above), np.asarray(now.above))
    if hasSameAbove and not hasOwnChange:
        return
    ownChange = now.own @ np.linalg.inv(before.own) if hasOwnChange else np.eye(4)
    if hasOwnChange:
        _carryFrames(volume, ownChange, now)
    for node in findSegmentations():
        _carryOne(node, before, now, ownChange)
