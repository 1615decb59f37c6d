"""The segments that could become a lesion or a structure of an image."""

from dataclasses import dataclass

from slicer import vtkMRMLSegmentationNode

from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.nodes import nodesOf
from sonocut_slicer.store.owners import Part, StoredImage, StoredView


@dataclass(frozen=True)
class FreeSegment:
    """A segment that is neither a lesion nor a structure."""

    node: vtkMRMLSegmentationNode
    segmentId: str
    name: str


def _takenSegments() -> set[tuple[vtkMRMLSegmentationNode | None, str]]:
    taken = set()
    for view in StoredView.all():
        node = view.part(Part.SEGMENTATION)
        taken |= {(node, view.record.segmentId), (node, view.record.nonPerfusedId)}
    for image in StoredImage.all():
        taken |= {(image.segmentationOf(each), each.segmentId) for each in image.record.structures}
    return taken


def freeSegments(image: SceneImage) -> list[FreeSegment]:
    """Those of every segmentation that was not made on another image."""
    taken, drawn = _takenSegments(), [view.part(Part.TREATMENT) for view in StoredView.all()]
    found = []
    for node in nodesOf("vtkMRMLSegmentationNode"):
        if node in drawn or segments.referenceOf(node) not in (None, image.volume):
            continue
        for segmentId in node.GetSegmentation().GetSegmentIDs():
            if (node, segmentId) not in taken:
                found.append(FreeSegment(node, segmentId, node.GetSegmentation().GetSegment(segmentId).GetName()))
    return found
