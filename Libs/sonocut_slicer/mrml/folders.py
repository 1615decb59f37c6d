"""SonoCut's folders in the Data module."""

import slicer
from slicer import vtkMRMLNode, vtkMRMLSubjectHierarchyNode

_IS_OURS = "SonoCut.Folder"

Folder = int
"""An item of the subject hierarchy."""


def hierarchy() -> vtkMRMLSubjectHierarchyNode:
    """The tree that the Data module shows."""
    return slicer.mrmlScene.GetSubjectHierarchyNode()


def folderHolding(node: vtkMRMLNode) -> Folder | None:
    """The folder that a node is in, if SonoCut made that."""
    item = hierarchy().GetItemByDataNode(node)
    parent = hierarchy().GetItemParent(item) if item else None
    return parent if parent and hierarchy().GetItemAttribute(parent, _IS_OURS) else None


def addFolder(name: str) -> Folder:
    """A new folder at the top of the tree."""
    folder: Folder = hierarchy().CreateFolderItem(hierarchy().GetSceneItemID(), name)
    hierarchy().SetItemAttribute(folder, _IS_OURS, "true")
    hierarchy().SetItemExpanded(folder, False)
    return folder


def renameFolder(folder: Folder, name: str) -> None:
    """Name a folder."""
    if hierarchy().GetItemName(folder) != name:
        hierarchy().SetItemName(folder, name)


def putInFolder(node: vtkMRMLNode, folder: Folder) -> None:
    """Move a node into a folder."""
    item = hierarchy().GetItemByDataNode(node)
    if not item:
        hierarchy().CreateItem(folder, node)
    elif hierarchy().GetItemParent(item) != folder:
        hierarchy().SetItemParent(item, folder)


def removeFolder(folder: Folder) -> None:
    """Remove a folder. Whatever it still holds moves up."""
    hierarchy().RemoveItem(folder, False, False)
