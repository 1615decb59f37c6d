"""Which image each slice view shows."""

import slicer
from slicer import vtkMRMLSliceCompositeNode, vtkMRMLSliceNode, vtkMRMLVolumeNode

from sonocut_slicer.mrml.nodes import nodesOf

MAIN_VIEW = "Red"


def compositeOf(view: vtkMRMLSliceNode) -> vtkMRMLSliceCompositeNode:
    """The node that holds a view's layers."""
    return slicer.mrmlScene.GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode")


def imageIn(view: vtkMRMLSliceNode) -> vtkMRMLVolumeNode | None:
    """A view's background."""
    composite = compositeOf(view)
    return slicer.mrmlScene.GetNodeByID(composite.GetBackgroundVolumeID() or "") if composite else None


def sliceViews() -> list[vtkMRMLSliceNode]:
    """Every slice view: those on the screen first, and of those the main one."""
    views = nodesOf("vtkMRMLSliceNode")
    return sorted(views, key=lambda view: (not view.IsMappedInLayout(), view.GetLayoutName() != MAIN_VIEW))


def viewsShowing(volume: vtkMRMLVolumeNode) -> list[vtkMRMLSliceNode]:
    """The views that have a volume as their background."""
    return [view for view in sliceViews() if imageIn(view) is volume]
