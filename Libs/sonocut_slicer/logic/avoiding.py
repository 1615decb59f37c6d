"""Marking the structures that a needle or a beam must keep away from."""

from slicer import vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode

from sonocut.errors import SonoCutError
from sonocut.kinds import Role
from sonocut.result import Progress, no_progress
from sonocut.terms import STRUCTURE_TERMS
from sonocut.workflow.outlining import outline_structure
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.logic.selection import Selection
from sonocut_slicer.mrml.nodes import numberedName
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, structures, writing
from sonocut_slicer.store.owners import Part
from sonocut_slicer.store.records import StructureRecord


def _freeName(image: SceneImage, base: str) -> str:
    taken = {structure.name for structure in image.stored.record.structures}
    return numberedName(base, taken, first=2) if base in taken else base


class Avoiding:
    """The structures of the chosen image."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def _keptImage(self) -> SceneImage:
        image = self._selection.image()
        with self._selection.follower.paused():
            image.keep()
        return image

    def markByBox(
        self, roi: vtkMRMLMarkupsROINode, role: Role, name: str = "", progress: Progress = no_progress
    ) -> None:
        """Outline a structure in a box. On a cine, one of that name that is not marked on this frame yet gains it."""
        image = self._selection.image()
        name, position = name.strip() or STRUCTURE_TERMS[role].name, image.position
        model = reading.readImage(image, position)
        patch = Patch.of(outline_structure(model, image.frameAt(position), image.boxOf(roi), progress))
        image = self._keptImage()
        with self._selection.changing(image.stored):
            unmarked = self._unmarkedHere(image, role, name)
            if unmarked is None:
                writing.writeStructure(image, role, _freeName(image, name), {position: patch})
            else:
                writing.writeStructureAgain(image, unmarked, {position: patch})

    @staticmethod
    def _unmarkedHere(image: SceneImage, role: Role, name: str) -> StructureRecord | None:
        """A structure of this kind that has no mask here: it was deleted, or is marked on other frames only."""
        for structure in image.stored.record.structures:
            node = image.stored.segmentationOf(structure)
            isOwn = node is None or node is image.stored.part(Part.STRUCTURES)
            isOfKind = structure.role is role and structure.name.startswith(name)
            marked = image.readSegment(node, structure.segmentId) if node and isOwn else {}
            if isOwn and isOfKind and image.position not in marked:
                return structure
        return None

    def markSegment(self, node: vtkMRMLSegmentationNode, segmentId: str, role: str) -> None:
        """Give an existing segment a role, or none with ""."""
        if role and role not in set(Role):
            raise SonoCutError(f"A segment's role is {', '.join(Role)} or empty, not {role!r}.")
        if node.GetSegmentation().GetSegment(segmentId) is None:
            raise SonoCutError(f"{node.GetName()} has no segment {segmentId!r}.")
        image = self._keptImage()
        with self._selection.changing(image.stored):
            if role:
                structures.mark(image, node, segmentId, Role(role))
            elif known := structures.recordOf(image.stored, node, segmentId):
                structures.dismiss(image.stored, known)

    def dismiss(self, structure: StructureRecord) -> None:
        """Stop avoiding a structure."""
        stored = self._selection.image().stored
        with self._selection.changing(stored):
            structures.dismiss(stored, structure)
