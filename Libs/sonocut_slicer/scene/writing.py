"""From the model of `sonocut` to the scene's nodes. Nothing here computes, so nothing here is slow or fails late."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from slicer import vtkMRMLSegmentationNode

from sonocut.kinds import Role
from sonocut.model.view import Outline
from sonocut.organs import ORGANS
from sonocut.prompt import Prompt
from sonocut.terms import STRUCTURE_TERMS, TERMS
from sonocut_slicer.images.base import SceneImage, SegmentSlot
from sonocut_slicer.mrml import folders, segments
from sonocut_slicer.mrml.nodes import addNode, inScene, rename
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.store.owners import Part, StoredLesion, StoredView, isOurs, markAsOurs, newKey
from sonocut_slicer.store.records import (
    OutlineRecord,
    PackedMask,
    PromptRecord,
    StructureRecord,
    ViewRecord,
    asPoints,
)

_OUTLINE_PIXELS = 2
_SURFACE_OPACITY = 0.3
"""In the 3D view. The needle and the focal spots lie within the surface."""


def promptRecord(prompt: Prompt | None) -> PromptRecord:
    """What the scene keeps of a prompt, but for its mask."""
    if prompt is None:
        return PromptRecord()
    points = (asPoints(prompt.calipers), asPoints(prompt.inside), asPoints(prompt.outside))
    return PromptRecord(prompt.box, prompt.tight, *points)


def outlineRecord(outline: Outline, patch: Patch) -> OutlineRecord:
    """What the scene keeps of an outline, whose mask is `patch`."""
    return OutlineRecord(
        outline.provenance,
        patch.digest,
        promptRecord(outline.prompt),
        PackedMask.of(outline.prompt.mask if outline.prompt else None),
        outline.method,
        dict(outline.settings),
        outline.doubt,
        PackedMask.of(outline.mask) if outline.doubt else None,
        outline.is_accepted,
    )


def acceptedRecord(outline: Outline, patch: Patch) -> OutlineRecord:
    """The record of an outline that the user takes as it now is, with any edit by hand."""
    return outlineRecord(dataclasses.replace(outline, is_accepted=True), patch)


def addSegmentation(image: SceneImage, name: str) -> vtkMRMLSegmentationNode:
    """An empty segmentation node that lies on an image."""
    node = addNode("vtkMRMLSegmentationNode", name)
    markAsOurs(node)
    node.SetAndObserveTransformNodeID(image.volume.GetTransformNodeID())
    node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), image.volume.GetID())
    display = node.GetDisplayNode()
    display.SetVisibility2DFill(False)  # a tint would change how bright the lesion looks
    display.SetSliceIntersectionThickness(_OUTLINE_PIXELS)
    display.SetOpacity3D(_SURFACE_OPACITY)
    return node


def addView(lesion: StoredLesion, view: StoredView, image: SceneImage, segmentId: str = "") -> None:
    """Give a lesion a view, which has no outline yet unless `segmentId` names one."""
    image.keep()
    view.add(ViewRecord(segmentId or f"SonoCutLesion_{newKey()}", isAdopted=bool(segmentId)))
    view.setImage(image.stored)
    lesion.setViews([*lesion.views(), view])


def _share(node: vtkMRMLSegmentationNode, image: SceneImage) -> None:
    """A node that was one lesion's own leaves that lesion's folder, so that it does not go with it."""
    for other in image.stored.views():
        if other.part(Part.SEGMENTATION) is node and not other.record.sharesSegmentation:
            other.change(sharesSegmentation=True)
            folders.putInFolder(node, folders.hierarchy().GetSceneItemID())
            rename(node, "Outlines")


def canHold(node: vtkMRMLSegmentationNode, image: SceneImage) -> bool:
    """Whether a segmentation node may take an image's outlines: it must never have been another image's."""
    reference = inScene(segments.referenceOf(node))
    isAnothers = reference is not image.volume and (reference is not None or isOurs(node))
    return not isAnothers and image.accepts(node)


def useSegmentation(view: StoredView, image: SceneImage, node: vtkMRMLSegmentationNode | None) -> None:
    """Say where a view's outline goes: into this node, or else into one of its own."""
    view.change(sharesSegmentation=node is not None)
    if node is None:
        node = addSegmentation(image, f"{view.lesion.record.name} outline")
    else:
        _share(node, image)
    node.CreateDefaultDisplayNodes()
    if segments.referenceOf(node) is None:
        node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), image.volume.GetID())
    image.prepare(node)
    view.setPart(Part.SEGMENTATION, node)


def outlineSlot(view: StoredView, image: SceneImage) -> SegmentSlot:
    """Where a view's outline is written. Its segmentation node is made if it has none."""
    if view.part(Part.SEGMENTATION) is None:
        useSegmentation(view, image, None)
    lesion = view.lesion.record
    return SegmentSlot(view.part(Part.SEGMENTATION), view.record.segmentId, ORGANS[lesion.organ].term, lesion.name)


def nonPerfusedSlot(view: StoredView, image: SceneImage) -> SegmentSlot:
    """Where the outline of a view's non-perfused part is written."""
    outline = outlineSlot(view, image)
    return SegmentSlot(outline.node, view.record.nonPerfusedId, TERMS["non-perfused"], f"{outline.name}, non-perfused")


def writePatches(image: SceneImage, slot: SegmentSlot, patches: Mapping[int, Patch | None]) -> None:
    """Write a segment's masks, with a surface for the 3D view in a volume."""
    if not patches:
        return
    image.writeSegment(slot, patches)
    if image.ndim == 3:
        slot.node.CreateClosedSurfaceRepresentation()


def writeOutlines(view: StoredView, image: SceneImage, outlines: Mapping[int, Outline]) -> None:
    """Replace a view's outlines at some positions."""
    patches = {position: Patch.of(outline.mask) for position, outline in outlines.items()}
    writePatches(image, outlineSlot(view, image), patches)
    for position, patch in patches.items():
        view.setOutlineAt(position, outlineRecord(outlines[position], patch) if patch else None)


def keepCopy(view: StoredView, image: SceneImage, mask: np.ndarray) -> None:
    """Keep an outline that was edited by hand as a hidden segment, before a new outline takes its place."""
    outline = outlineSlot(view, image)
    copy = SegmentSlot(outline.node, f"SonoCutEdited_{newKey()}", outline.term, f"{outline.name}, as edited by hand")
    image.writeSegment(copy, {image.position: Patch.of(mask)})
    held = outline.node.GetSegmentation()
    held.ReorderSegments([copy.segmentId], outline.segmentId)
    outline.node.GetDisplayNode().SetSegmentVisibility(copy.segmentId, False)


def addStructure(image: SceneImage, node: vtkMRMLSegmentationNode, segmentId: str, role: Role, name: str) -> None:
    """Make a segment one of an image's structures to avoid."""
    image.keep()
    record = StructureRecord(newKey(), segmentId, role, name)
    image.stored.change(structures=(*image.stored.record.structures, record))
    image.stored.setSegmentationOf(record, node)


def structuresNode(image: SceneImage) -> vtkMRMLSegmentationNode:
    """The segmentation for the structures that SonoCut outlines on an image, made on first use."""
    image.keep()
    node = image.stored.part(Part.STRUCTURES)
    if node is None:
        node = addSegmentation(image, "Structures to avoid")
        image.prepare(node)
        image.stored.setPart(Part.STRUCTURES, node)
    return node


def writeStructure(image: SceneImage, role: Role, name: str, patches: Mapping[int, Patch | None]) -> None:
    """Add a structure to avoid, with its masks."""
    slot = SegmentSlot(structuresNode(image), f"SonoCutStructure_{newKey()}", STRUCTURE_TERMS[role], name)
    writePatches(image, slot, patches)
    addStructure(image, slot.node, slot.segmentId, role, name)


def writeStructureAgain(image: SceneImage, structure: StructureRecord, patches: Mapping[int, Patch | None]) -> None:
    """Give a structure that SonoCut outlined new masks at some positions."""
    slot = SegmentSlot(structuresNode(image), structure.segmentId, STRUCTURE_TERMS[structure.role], structure.name)
    writePatches(image, slot, patches)
    image.stored.setSegmentationOf(structure, slot.node)
