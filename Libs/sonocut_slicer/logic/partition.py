"""Zhao's partition as segments, which one click names."""

import colorsys
import dataclasses
import enum

import numpy as np
from numpy.typing import ArrayLike
from slicer import vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode

from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Provenance, Role
from sonocut.model.view import Outline
from sonocut.prompt import Prompt
from sonocut.terms import TERMS
from sonocut.workflow.outlining import run_method
from sonocut_slicer.images.base import SceneImage, SegmentSlot
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.logic.outlining import Outlining
from sonocut_slicer.logic.selection import Selection
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.nodes import inScene
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, removing, structures, writing
from sonocut_slicer.store.attributes import PREFIX
from sonocut_slicer.store.owners import Part, StoredLesion, newKey

_REGION_TAG = PREFIX + "Region"
_UNNAMED, _NAMED = "unnamed", "named"
_GOLDEN_SHARE = 0.382
"""Stepping by it keeps neighbouring numbers' hues far apart."""
_FIRST_HUE, _HUE_RANGE = 0.5, 0.65
"""From cyan round to yellow. Green is kept for a clear path."""
_SATURATION, _BRIGHTNESS = 0.45, 0.9


class RegionName(enum.StrEnum):
    """What a region can be said to be."""

    NODULE = "nodule"
    GLAND = "gland"
    TRACHEA = "trachea"


def _colourOf(number: int) -> tuple[float, float, float]:
    hue = _FIRST_HUE + _HUE_RANGE * (number * _GOLDEN_SHARE % 1)
    return colorsys.hsv_to_rgb(hue % 1, _SATURATION, _BRIGHTNESS)


def _regionIds(node: vtkMRMLSegmentationNode, state: str) -> list[str]:
    held = node.GetSegmentation()
    return [each for each in held.GetSegmentIDs() if segments.getTag(held.GetSegment(each), _REGION_TAG) == state]


class Partition:
    """The regions of the chosen frame."""

    def __init__(self, selection: Selection, lesions: Lesions, outlining: Outlining) -> None:
        self._selection = selection
        self._lesions = lesions
        self._outlining = outlining

    def write(
        self, roi: vtkMRMLMarkupsROINode, output: vtkMRMLSegmentationNode | None = None
    ) -> vtkMRMLSegmentationNode:
        """Replace the unnamed regions of an earlier partition, in `output` or else in a node of the image's own."""
        image = self._selection.image()
        if image.ndim == 3:
            raise SonoCutError("A partition is made on one frame. In a volume, mark the trachea with a box.")
        if output is not None and not writing.canHold(output, image):
            output = None
        if output is not None:
            segments.checkWritable(output)
        model, recipe = reading.readImage(image, image.position), self._outlining.recipe(Method.PAPER)
        labels = run_method(model, image.position, Prompt(image.boxOf(roi)), recipe).stage("partition")
        with self._selection.follower.paused():
            node = output or self._ownNode(image)
            image.prepare(node)
            for segmentId in _regionIds(node, _UNNAMED):
                node.GetSegmentation().RemoveSegment(segmentId)
            for number in np.unique(labels[labels > 0]).tolist():
                term = dataclasses.replace(TERMS["tissue"], colour=_colourOf(number))
                slot = SegmentSlot(node, f"SonoCutRegion_{newKey()}", term, f"Region {number}")
                image.writeSegment(slot, {image.position: Patch.of(labels == number)})
                node.GetSegmentation().GetSegment(slot.segmentId).SetTag(_REGION_TAG, _UNNAMED)
        return node

    @staticmethod
    def _ownNode(image: SceneImage) -> vtkMRMLSegmentationNode:
        image.keep()
        if image.stored.part(Part.REGIONS) is None:
            image.stored.setPart(Part.REGIONS, writing.addSegmentation(image, "Regions of Zhao's partition"))
        return image.stored.part(Part.REGIONS)

    def _nodes(self, image: SceneImage) -> list[vtkMRMLSegmentationNode]:
        nodes = (image.stored.part(Part.REGIONS), inScene(self._selection.parameters.outputSegmentation))
        return [node for node in nodes if node]

    def clear(self) -> None:
        """Remove the regions that have no name."""
        with self._selection.follower.paused():
            for node in self._nodes(self._selection.image()):
                removing.removeSegments(node, _regionIds(node, _UNNAMED))

    def _regionAt(self, image: SceneImage, world: ArrayLike) -> tuple[vtkMRMLSegmentationNode, str, np.ndarray]:
        pixel = np.floor(image.toIndices(np.asarray(world, float)) + 0.5).astype(int)
        isOnImage = ((pixel >= 0) & (pixel < image.shape)).all()
        for node in self._nodes(image) if isOnImage else ():
            for segmentId in _regionIds(node, _UNNAMED) + _regionIds(node, _NAMED):
                patch = image.readSegment(node, segmentId).get(image.position)
                if patch and (mask := patch.expanded(image.shape))[tuple(pixel)]:
                    return node, segmentId, mask
        raise SonoCutError("No region of the partition lies there. Show the partition, then click inside a region.")

    def name(self, world: ArrayLike, name: str) -> None:
        """Name the region at a world position. Regions named as the nodule together become the chosen outline."""
        if name not in set(RegionName):
            raise SonoCutError(f"A region is named {', '.join(RegionName)}, not {name!r}.")
        image = self._selection.image()
        node, segmentId, mask = self._regionAt(image, world)
        if name == RegionName.NODULE:
            with self._selection.follower.paused():
                self._addToNodule(image, mask)
                node.GetSegmentation().RemoveSegment(segmentId)
            return
        with self._selection.follower.paused():
            image.keep()
            segment = node.GetSegmentation().GetSegment(segmentId)
            segments.describe(segment, TERMS[name], TERMS[name].name)
            segment.SetTag(_REGION_TAG, _NAMED)
            if name == RegionName.TRACHEA:
                structures.mark(image, node, segmentId, Role.TRACHEA)
            elif known := structures.recordOf(image.stored, node, segmentId):
                removing.removeStructure(image.stored, known)

    def _addToNodule(self, image: SceneImage, mask: np.ndarray) -> None:
        view, position = self._selection.choice.view, image.position
        lesion = view.lesion if view else StoredLesion.absent()
        with self._selection.changing(lesion):
            if view is None:
                view = self._lesions.addTo(lesion, image)
                output = inScene(self._selection.parameters.outputSegmentation)
                writing.useSegmentation(view, image, output if output and writing.canHold(output, image) else None)
            patch, record = reading.outlinePatches(view, image).get(position), view.outlineAt(position)
            isMethodsOwn = record is not None and record.provenance is Provenance.OUTLINED and record.corrects is None
            if patch and not (isMethodsOwn and record and record.digest == patch.digest):
                mask = mask | patch.expanded(image.shape)
            writing.writeOutlines(view, image, {position: Outline(mask, Provenance.EDITED, method=Method.PAPER)})
            self._selection.selectView(view)
