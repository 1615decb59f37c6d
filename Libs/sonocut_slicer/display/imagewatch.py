"""Keeps one image's marks and segments in step with it, and says when its lesions must be assessed again."""

import dataclasses

import vtk
from slicer import vtkMRMLNode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode

from sonocut.errors import SonoCutError
from sonocut.model.image import Image
from sonocut_slicer.display import lines
from sonocut_slicer.display.handles import MarkBinding
from sonocut_slicer.display.watch import Context, Watch
from sonocut_slicer.images.base import Positions, SceneImage
from sonocut_slicer.images.stack import StackImage
from sonocut_slicer.mrml import markups, views
from sonocut_slicer.mrml.nodes import MODIFIED, nodesOf
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.scene import reading, scaleline, structures
from sonocut_slicer.scene.carrying import Placement, carry
from sonocut_slicer.store.owners import Part, StoredImage

_VOLUME_EVENTS = (
    vtk.vtkCommand.ModifiedEvent,
    vtkMRMLVolumeNode.TransformModifiedEvent,
    vtkMRMLVolumeNode.ImageDataModifiedEvent,
)


class ImageWatch(Watch):
    """One stored image."""

    def __init__(self, stored: StoredImage, context: Context) -> None:
        super().__init__(context)
        self.stored = stored
        self.volume: vtkMRMLVolumeNode = stored.volume
        self.image: SceneImage | None = None
        self.problem = ""
        """Why there is no `image`."""
        self.stamp: object = None
        """Changes with anything of the image that a figure rests on, but not with the frame in view."""
        self.marks = [
            MarkBinding(stored, Part.SKIN, "skin"),
            MarkBinding(stored, Part.SCALE_LINE, "scaleLine"),
            MarkBinding(stored, Part.BEAM, "beam"),
        ]
        if playback := Playback.of(self.volume):
            playback.rejoinProxies()
        self._placement = Placement.of(self.volume)
        self._seen: object = None
        self._scrolledTo: int | None = None
        self._models: dict[Positions, Image] = {}
        self._toSearch = set(nodesOf("vtkMRMLSegmentationNode"))

    def model(self, position: int) -> Image:
        """The image that a position belongs to, as `sonocut` takes it."""
        if self.image is None:
            raise SonoCutError(self.problem)
        key = self.image.positionsWith(position)
        if key not in self._models:
            self._models[key] = reading.readImage(self.image, position)
        return self._models[key]

    def searchForTracheas(self, node: vtkMRMLSegmentationNode) -> None:
        """Note that a segmentation has a new segment, or one with another coding."""
        self._toSearch.add(node)
        self.isDirty = True

    def segmentsOfInterest(self) -> list[tuple[vtkMRMLSegmentationNode | None, str]]:
        return [(self.stored.segmentationOf(each), each.segmentId) for each in self.stored.record.structures]

    def refresh(self) -> bool:
        """Catch up with the scene. Returns whether the image's lesions have to as well."""
        self.isDirty = False
        try:
            self._followPlacement()
            self.image, self.problem = reading.imageOf(self.stored), ""
            self._followScrolling(self.image)
            self.syncMarks(self.image)
            scaleline.followLine(self.image)
            lines.drawSkinLine(self.image)
            self._followStructures(self.image)
            stamp = self._stampOf(self.image)
        except SonoCutError as error:
            self.image, self.problem, stamp = None, str(error), None
        if stamp != self.stamp:
            self.stamp = stamp
            self._models.clear()
        self.listenTo(self._subjects())
        before, self._seen = self._seen, (self.stamp, self.problem, self.image.position if self.image else None)
        return self._seen != before

    def _followPlacement(self) -> None:
        before, self._placement = self._placement, Placement.of(self.volume)
        carry(self.volume, before, self._placement, self.stored.segmentations)

    def _followScrolling(self, image: SceneImage) -> None:
        if not isinstance(image, StackImage):
            return
        inViews = image.positionInViews()
        if inViews is not None and inViews != self._scrolledTo:
            image.remember(inViews)
        self._scrolledTo = inViews

    def _followStructures(self, image: SceneImage) -> None:
        toSearch, self._toSearch = self._toSearch, set()
        for node in toSearch:
            if node.GetScene():
                structures.adoptCodedTracheas(image, node)
        structures.followNames(self.stored)

    def _structureStamp(self, image: SceneImage, node: vtkMRMLSegmentationNode | None, segmentId: str) -> object:
        try:
            patches = image.readSegment(node, segmentId) if node else {}
        except SonoCutError as error:
            return str(error)
        return tuple((position, patch.digest) for position, patch in patches.items())

    def _stampOf(self, image: SceneImage) -> object:
        masks = [self._structureStamp(image, node, segmentId) for node, segmentId in self.segmentsOfInterest()]
        said = dataclasses.replace(self.stored.record, scaleLine=())
        geometry = (type(image), image.grid.shape, image.grid.toWorld.tobytes(), self.volume.GetSpacing())
        return (said, geometry, image.pixelStamp, masks, image.scan().scale)

    def _subjects(self) -> list[tuple[vtkMRMLNode | None, tuple[int, ...]]]:
        playback = Playback.of(self.volume)
        scrolled = views.viewsShowing(self.volume) if isinstance(self.image, StackImage) else []
        return [
            (self.stored.node, MODIFIED),
            (self.volume, _VOLUME_EVENTS),
            (playback.browser if playback else None, MODIFIED),
            *((view, MODIFIED) for view in scrolled),
            *((mark.node, markups.MOVE_EVENTS) for mark in self.marks),
        ]
