"""Which segments are an image's structures to avoid."""

import dataclasses

from slicer import vtkMRMLSegmentationNode, vtkSegment

from sonocut.kinds import Role
from sonocut.terms import STRUCTURE_TERMS
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import segments
from sonocut_slicer.scene import removing, writing
from sonocut_slicer.store.attributes import PREFIX
from sonocut_slicer.store.owners import StoredImage
from sonocut_slicer.store.records import StructureRecord

ROLE_TAG = PREFIX + "Role"
_DISMISSED = "none"
"""The tag's value once the user has said that a segment coded as the trachea is not to count."""
_TYPE_FIELD = 2
"""Of a terminology entry, whose fields a tilde separates."""


def recordOf(image: StoredImage, node: vtkMRMLSegmentationNode, segmentId: str) -> StructureRecord | None:
    """The structure that a segment is."""
    for structure in image.record.structures:
        if structure.segmentId == segmentId and image.segmentationOf(structure) is node:
            return structure
    return None


def dismiss(image: StoredImage, structure: StructureRecord) -> None:
    """Stop avoiding a structure, and keep its coding from bringing it back."""
    node = image.segmentationOf(structure)
    segment = node.GetSegmentation().GetSegment(structure.segmentId) if node else None
    if segment:
        segment.SetTag(ROLE_TAG, _DISMISSED)
    removing.removeStructure(image, structure)


def mark(image: SceneImage, node: vtkMRMLSegmentationNode, segmentId: str, role: Role) -> None:
    """Make a segment a structure to avoid, or give it another role."""
    stored = image.stored
    known = recordOf(stored, node, segmentId)
    if known is None:
        writing.addStructure(image, node, segmentId, role, node.GetSegmentation().GetSegment(segmentId).GetName())
        return
    _replace(stored, known, dataclasses.replace(known, role=role))


def _replace(image: StoredImage, old: StructureRecord, new: StructureRecord) -> None:
    image.change(structures=tuple(new if other == old else other for other in image.record.structures))


def isCodedAsTrachea(segment: vtkSegment) -> bool:
    """Whether a segment's terminology says that it is the trachea."""
    fields = segments.getTag(segment, segments.TERMINOLOGY_TAG).split("~")
    code, _meaning = STRUCTURE_TERMS[Role.TRACHEA].type
    return len(fields) > _TYPE_FIELD and f"^{code}^" in fields[_TYPE_FIELD]


def adoptCodedTracheas(image: SceneImage, node: vtkMRMLSegmentationNode) -> None:
    """Count each segment that is coded as the trachea, in a segmentation that was made on this image."""
    if segments.referenceOf(node) is not image.volume:
        return
    for segmentId in node.GetSegmentation().GetSegmentIDs():
        segment = node.GetSegmentation().GetSegment(segmentId)
        isWanted = isCodedAsTrachea(segment) and segments.getTag(segment, ROLE_TAG) != _DISMISSED
        if isWanted and recordOf(image.stored, node, segmentId) is None:
            mark(image, node, segmentId, Role.TRACHEA)


def followNames(image: StoredImage) -> None:
    """Call each structure what its segment is called."""
    for structure in image.record.structures:
        node = image.segmentationOf(structure)
        segment = node.GetSegmentation().GetSegment(structure.segmentId) if node else None
        if segment and segment.GetName() != structure.name:
            _replace(image, structure, dataclasses.replace(structure, name=segment.GetName()))
