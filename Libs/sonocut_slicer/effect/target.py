"""What Segment Editor has selected, as SonoCut sees it."""

import functools
from dataclasses import dataclass

from slicer import vtkMRMLSegmentationNode, vtkMRMLSegmentEditorNode, vtkMRMLSliceNode, vtkSegment
from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.model.view import Outline
from sonocut.workflow.outlining import Recipe
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.mrml.geometry import toArray
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading
from sonocut_slicer.store import segmentnotes
from sonocut_slicer.store.owners import Part, StoredView, checkFormat
from sonocut_slicer.store.records import OutlineRecord


def viewsIn(node: vtkMRMLSegmentationNode) -> list[StoredView]:
    """The lesions' views whose outlines a segmentation node holds."""
    return [view for view in StoredView.all() if view.part(Part.SEGMENTATION) is node]


@dataclass(frozen=True, eq=False)
class Target:
    """The selected segment on one frame of the source volume, at one moment. Make a new one after any change."""

    image: SceneImage
    position: int
    node: vtkMRMLSegmentationNode
    segmentId: str
    """Empty if no segment is selected."""

    @classmethod
    def of(cls, editor: vtkMRMLSegmentEditorNode, view: vtkMRMLSliceNode | None = None) -> "Target":
        """On the frame that a slice view shows, or else on the image's frame in view."""
        checkFormat()
        volume, node = editor.GetSourceVolumeNode(), editor.GetSegmentationNode()
        if volume is None or node is None:
            raise SonoCutError(_("Choose a Segmentation and a Source volume."))
        image = openImage(volume)
        position = image.positionOf(toArray(view.GetSliceToRAS())[:3, 3]) if view else image.position
        segmentId = editor.GetSelectedSegmentID() or ""
        target = cls(image, position, node, segmentId if node.GetSegmentation().GetSegment(segmentId) else "")
        target._checkImage()
        return target

    def _checkImage(self) -> None:
        own = self.lesionView.image.volume if self.lesionView else None
        if own is not None and own is not self.image.volume:
            problem = _("This segment is a lesion on {name}.").format(name=own.GetName())
            raise SonoCutError(f"{problem} {_('Choose that as the Source volume, or create a new segmentation.')}")

    @property
    def segment(self) -> vtkSegment | None:
        """None if no segment is selected."""
        return self.node.GetSegmentation().GetSegment(self.segmentId)

    @functools.cached_property
    def lesionView(self) -> StoredView | None:
        """The view of a module's lesion whose outline the segment is."""
        return next((view for view in viewsIn(self.node) if view.record.segmentId == self.segmentId), None)

    @functools.cached_property
    def patch(self) -> Patch | None:
        """The segment on this frame, or in the volume."""
        return self.image.readSegment(self.node, self.segmentId).get(self.position)

    @property
    def record(self) -> OutlineRecord | None:
        """How that was made. A lesion's own record has the last word, since its module may have changed it."""
        if self.lesionView:
            return self.lesionView.outlineAt(self.position)
        return segmentnotes.notesOf(self.segment).get(self.position)

    @functools.cached_property
    def outline(self) -> Outline | None:
        """The segment with its record; None if it is empty here."""
        return reading.outlineOf(self.record, self.patch, self.image.shape) if self.patch else None

    @property
    def recipe(self) -> Recipe:
        """The learned method, which is the same for every organ, with a lesion's known size."""
        if self.lesionView is None:
            return Recipe(Organ.LESION)
        lesion = self.lesionView.lesion.record
        return Recipe(lesion.organ, known_size=lesion.knownSize)
