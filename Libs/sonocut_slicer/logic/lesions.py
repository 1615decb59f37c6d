"""Starting, describing and removing lesions, and undoing what was done to them."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from slicer import vtkMRMLMarkupsNode, vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode

from sonocut.errors import SonoCutError
from sonocut.kinds import Plane
from sonocut.model.lesion import new_tracking_id
from sonocut.model.view import Outline
from sonocut.organs import ORGANS
from sonocut.plan.protocol import Protocol
from sonocut_slicer.display import handles
from sonocut_slicer.display.styles import addMarkup, markupOf
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.logic.membership import Members, checkOneVisit, chosenVisit, headingOf, membersOf
from sonocut_slicer.logic.selection import NO_LESION, Selection
from sonocut_slicer.mrml import markups, segments
from sonocut_slicer.mrml.nodes import inScene, numberedName
from sonocut_slicer.mrml.sequences import holdersOf
from sonocut_slicer.scene import reading, removing, writing
from sonocut_slicer.scene.history import Changed
from sonocut_slicer.store import segmentnotes
from sonocut_slicer.store.entries import Entries
from sonocut_slicer.store.owners import Part, StoredLesion, StoredView
from sonocut_slicer.store.records import LesionRecord

_IMAGE_MARKS = (Part.SKIN, Part.SCALE_LINE, Part.BEAM)
_VIEW_MARKS = (Part.INSIDE, Part.OUTSIDE, Part.ENTRY, *handles.CALIPERS)
_OTHER_PLANE = {Plane.TRANSVERSE: Plane.SAGITTAL, Plane.SAGITTAL: Plane.TRANSVERSE}


class Lesions:
    """One module's lesions."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def _own(self) -> list[StoredLesion]:
        organ = self._selection.organ
        return [each for each in StoredLesion.all() if each.record.organ is organ and not each.record.isEarlier]

    def _members(self, visit: Visit) -> Members:
        return membersOf(self._selection.follower, visit).of(self._selection.organ)

    def _newRecord(self, image: SceneImage, entries: Entries) -> LesionRecord:
        """For the next lesion of an image's exam."""
        organ, members = self._selection.organ, self._members(image.origin.visit)
        title, date = headingOf(members.current)
        return LesionRecord(
            numberedName(ORGANS[organ].term.name, members.names),
            organ,
            new_tracking_id(),
            worksheet=entries.worksheet,
            knownSize=entries.knownSize,
            protocol=self._protocolForNext(entries.protocol),
            examTitle=title,
            examDate=date,
        )

    def _protocolForNext(self, entered: Protocol | None) -> Protocol | None:
        """The device is the same for the next fibroid, but its tilt is not."""
        last = next((each.record.protocol for each in reversed(self._own()) if each.record.protocol), None)
        if entered is None or last is None:
            return entered
        return dataclasses.replace(entered, name=last.name, max_tilt_deg=last.max_tilt_deg)

    def addTo(self, lesion: StoredLesion, image: SceneImage, segmentId: str = "") -> StoredView:
        """Give a lesion a view on an image. One that is not in the scene yet takes the module's entries."""
        view, entries = StoredView.absent(), self._selection.entries()
        if any(other.lesion.record.isEarlier for other in image.stored.views()):
            raise SonoCutError("This image belongs to the earlier exam. Mark the lesion on an image of this one.")
        if lesion.exists:
            planes = [other.record.plane for other in lesion.views()]
            plane = _OTHER_PLANE.get(planes[0]) if len(planes) == 1 and planes[0] and image.ndim == 2 else None
        else:
            plane = Plane.TRANSVERSE if entries.isTransverse else None
            lesion.add(self._newRecord(image, entries))
        writing.addView(lesion, view, image, segmentId)
        view.change(plane=plane)
        return view

    def _checkJoins(self, lesion: StoredLesion, image: SceneImage) -> None:
        """Refuse a further view on an image of another patient or date."""
        images = [image, *(reading.imageOf(view.image) for view in lesion.views())]
        checkOneVisit([reading.readImage(each, each.position) for each in images])

    def start(self, lesion: StoredLesion | None = None) -> StoredView:
        """Choose a new view on the chosen image, with no prompt yet: of this lesion, or else of a new one."""
        selection, image = self._selection, self._selection.image()
        if lesion is None:
            selection.selectROI(None)
            lesion = StoredLesion.absent()
        else:
            self._checkJoins(lesion, image)
        with selection.changing(lesion):
            onThisCine = [view for view in lesion.views() if view.image == image.stored and image.count > 1]
            continues = onThisCine and image.position not in reading.outlinePatches(onThisCine[0], image)
            view = onThisCine[0] if continues else self.addTo(lesion, image)
            selection.selectView(view)
        return view

    def newROI(self) -> vtkMRMLMarkupsROINode:
        """Make and choose an empty ROI for the next lesion, unless the chosen one is still empty."""
        image, roi = self._selection.image(), inScene(self._selection.parameters.inputROI)
        if roi is None or any(roi.GetSize()):
            roi = addMarkup(Part.BOX)
            markups.orient(roi, image.grid.ijkToWorld)
            self._selection.selectROI(roi)
        return roi

    def marks(self, role: str) -> vtkMRMLMarkupsNode:
        """One of the markups that the user places, of the chosen image or view."""
        selection, image = self._selection, self._selection.image()
        if role not in (*_IMAGE_MARKS, *_VIEW_MARKS):
            raise SonoCutError(f"A mark is one of {', '.join((*_VIEW_MARKS, *_IMAGE_MARKS))}, not {role!r}.")
        part = Part(role)
        with selection.follower.paused():
            if part in _IMAGE_MARKS:
                image.keep()
                return markupOf(image.stored, part)
            return markupOf(selection.choice.view or self._viewForROI(image), part)

    def _viewForROI(self, image: SceneImage) -> StoredView:
        roi = inScene(self._selection.parameters.inputROI)
        if roi is None:
            raise SonoCutError(NO_LESION)
        lesion = StoredLesion.absent()
        with self._selection.changing(lesion):
            view = self.addTo(lesion, image)
            view.setBox(roi)
        return view

    def setCalipers(self, world: ArrayLike) -> None:
        """Put the chosen view's calipers on four points: the ends of one diameter, then of the other."""
        for part, ends in zip(handles.CALIPERS, np.reshape(world, (2, 2, 3)), strict=True):
            markups.setPoints(self.marks(part), ends)

    def adoptSegment(self, node: vtkMRMLSegmentationNode, segmentId: str) -> StoredView:
        """Make an existing segment a lesion of the chosen image, to be measured and planned. It stays where it is."""
        selection, image = self._selection, self._selection.image()
        segment = node.GetSegmentation().GetSegment(segmentId)
        if segment is None:
            raise SonoCutError(f"{node.GetName()} has no segment {segmentId!r}.")
        for view in StoredView.all():
            if view.part(Part.SEGMENTATION) is node and view.record.segmentId == segmentId:
                raise SonoCutError(f"The segment {segment.GetName()} is a lesion already.")
        patches = image.readSegment(node, segmentId)
        if not patches:
            raise SonoCutError(f"The segment {segment.GetName()} is empty, or does not lie on this image.")
        notes = segmentnotes.notesOn(holdersOf(node), segmentId)

        def outlineAt(position: int) -> Outline:
            """With its doubt, if the Segment Editor effect made it."""
            if position in notes:
                return reading.outlineOf(notes[position], patches[position], image.shape)
            return Outline(patches[position].expanded(image.shape))

        selection.selectROI(None)
        lesion = StoredLesion.absent()
        isLabelmap = node.GetSegmentation().GetSourceRepresentationName() == segments.LABELMAP
        staysInPlace = isLabelmap and writing.canHold(node, image)
        with selection.changing(lesion):
            view = self.addTo(lesion, image, segmentId if staysInPlace else "")
            if not segment.GetNameAutoGenerated():
                lesion.change(name=segment.GetName())
            if staysInPlace:
                writing.useSegmentation(view, image, node)
                for position, patch in patches.items():
                    view.setOutlineAt(position, writing.outlineRecord(outlineAt(position), patch))
                for holder in holdersOf(node):
                    if held := holder.GetSegmentation().GetSegment(segmentId):
                        segments.describe(held, ORGANS[selection.organ].term, lesion.record.name)
            else:
                position = image.position if image.position in patches else min(patches)
                writing.writeOutlines(view, image, {position: outlineAt(position)})
            selection.selectView(view)
        return view

    def describe(self, **values: Any) -> None:
        """Change fields of the chosen lesion's record, such as its `name`, `location`, `worksheet` or `protocol`."""
        lesion = self._selection.view().lesion
        name = values.get("name", lesion.record.name)
        if not name.strip():
            raise SonoCutError("A lesion needs a name.")
        if name != lesion.record.name and name in self._members(chosenVisit(self._selection)).names:
            raise SonoCutError(f"Another lesion is called {name} already.")
        if dataclasses.replace(lesion.record, **values) != lesion.record:
            with self._selection.changing(lesion):
                lesion.change(**values)

    def describeView(self, **values: Any) -> None:
        """Change fields of the chosen view's record, such as its `plane` or `measuredPosition`."""
        view = self._selection.view()
        if dataclasses.replace(view.record, **values) != view.record:
            with self._selection.changing(view.lesion):
                view.change(**values)

    def removeView(self) -> None:
        """Remove the chosen view, and its lesion if that has no other."""
        view = self._selection.view()
        lesion = view.lesion
        with self._selection.changing(lesion):
            if len(lesion.views()) > 1:
                removing.removeView(view)
            else:
                removing.removeLesion(lesion)
        self._chooseAfter((lesion,))

    def undo(self) -> None:
        """Undo the last change to a lesion or to an image's marks."""
        with self._selection.follower.paused():
            changed = self._selection.follower.history.undo()
        self._chooseAfter(changed)

    def redo(self) -> None:
        """Make the change that was undone last."""
        with self._selection.follower.paused():
            changed = self._selection.follower.history.redo()
        self._chooseAfter(changed)

    def _chooseAfter(self, changed: tuple[Changed, ...]) -> None:
        """Turn to the lesion that changed, or else to any that is left on this image."""
        choice, own = self._selection.choice, self._own()
        touched = [view for lesion in own if lesion in changed for view in lesion.views()]
        onImage = [view for lesion in own for view in lesion.views() if view.image.volume is choice.volume]
        if choice.view is not None and (choice.view in touched or not touched):
            return
        if candidates := touched or onImage:
            self._selection.selectView(candidates[-1])
