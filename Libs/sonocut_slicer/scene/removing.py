"""Everything goes with its owner. What the user made by other means stays."""

from slicer import vtkMRMLSegmentationNode

from sonocut_slicer.mrml import folders
from sonocut_slicer.mrml.nodes import inScene, removeNode
from sonocut_slicer.mrml.sequences import holdersOf, removeWithItems
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView, isOurs
from sonocut_slicer.store.records import StructureRecord


def removeSegments(node: vtkMRMLSegmentationNode, segmentIds: list[str]) -> None:
    """Take segments out of every frame. A node that SonoCut made goes with its last segment."""
    holders = holdersOf(node)
    for holder in holders:
        for segmentId in segmentIds:
            if holder.GetSegmentation().GetSegment(segmentId):
                holder.GetSegmentation().RemoveSegment(segmentId)
    if isOurs(node) and not any(holder.GetSegmentation().GetNumberOfSegments() for holder in holders):
        removeWithItems(node)


def removeView(view: StoredView, keepsOutline: bool = False) -> None:
    """Remove a view with its handles and drawings. An outline that was the user's own segment stays."""
    parts = view.parts()
    segmentation = parts.pop(Part.SEGMENTATION, None)
    record = view.record
    if segmentation is not None and not keepsOutline and not record.isAdopted:
        removeSegments(segmentation, [record.segmentId, record.nonPerfusedId])
    for node in parts.values():
        removeNode(node)
    removeNode(view.node)


def removeLesion(lesion: StoredLesion) -> None:
    """Remove a lesion with its views, its table and its folder."""
    table = lesion.part(Part.TABLE)
    folder = folders.folderHolding(table) if table else None
    for view in lesion.views():
        removeView(view)
    removeNode(table)
    removeNode(lesion.node)
    if folder is not None:
        folders.removeFolder(folder)


def removeStructure(image: StoredImage, structure: StructureRecord) -> None:
    """Stop avoiding a structure. Its segment goes too, if SonoCut outlined it."""
    node = image.segmentationOf(structure)
    image.setSegmentationOf(structure, None)
    image.change(structures=tuple(other for other in image.record.structures if other != structure))
    if node is not None and node is image.part(Part.STRUCTURES):
        removeSegments(node, [structure.segmentId])


def removeImage(image: StoredImage, edited: set[StoredView]) -> None:
    """Remove an image's marks and views, and each lesion that has no other view. The `edited` outlines stay."""
    segmentations = image.segmentations()
    for view in image.views():
        lesion = view.lesion
        removeView(view, keepsOutline=view in edited)
        if lesion.exists and not lesion.views():
            removeLesion(lesion)
    for structure in image.record.structures:
        removeStructure(image, structure)
    if regions := image.part(Part.REGIONS):
        removeWithItems(regions)
    for part in (Part.SKIN, Part.SKIN_LINE, Part.SCALE_LINE, Part.BEAM):
        removeNode(image.part(part))
    removeNode(image.node)
    for node in filter(inScene, segmentations):  # what is left must not lie over the next image
        node.SetDisplayVisibility(False)
