"""Keeps one lesion's figures, table and folder in step with its views."""

from collections.abc import Mapping

import vtk
from slicer import vtkMRMLNode, vtkMRMLSegmentationNode

from sonocut.text import Row
from sonocut.workflow.assessing import conclude_lesion
from sonocut.workflow.findings import LesionFindings
from sonocut_slicer.display import filing
from sonocut_slicer.display.imagewatch import ImageWatch
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.display.watch import Context, Watch
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.mrml import markups
from sonocut_slicer.mrml.folders import Folder
from sonocut_slicer.mrml.nodes import MODIFIED
from sonocut_slicer.mrml.sequences import holdersOf
from sonocut_slicer.scene import reading
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView


class LesionWatch(Watch):
    """One stored lesion."""

    def __init__(self, lesion: StoredLesion, context: Context) -> None:
        super().__init__(context)
        self.lesion = lesion
        self.views: dict[StoredView, ViewWatch] = {}
        self.findings: LesionFindings | None = None
        """None while it has no outline."""
        self.revision = 0
        """Rises with every refresh."""
        self.visit = Visit()
        self.folder: Folder | None = None
        self._name = lesion.record.name
        self._concluded: object = None
        self._filed: object = None

    def segmentsOfInterest(self) -> list[tuple[vtkMRMLSegmentationNode | None, str]]:
        return [
            (view.part(Part.SEGMENTATION), segmentId)
            for view in self.views
            for segmentId in (view.record.segmentId, view.record.nonPerfusedId)
        ]

    def liesOn(self, imageWatch: ImageWatch) -> bool:
        """Whether one of its views is on an image."""
        return any(watch.imageWatch is imageWatch for watch in self.views.values())

    def refresh(self, images: Mapping[StoredImage, ImageWatch], earlier: LesionFindings | None) -> None:
        """Catch up with the scene. `earlier` are the findings of the lesion that it is paired with."""
        self.isDirty = False
        self.revision += 1
        self.views = {
            view: self.views.get(view) or ViewWatch(view, images[view.image])
            for view in self.lesion.views()
            if view.image in images
        }
        self.marks = [watch.entry for watch in self.views.values()]
        self._followName()
        entries = reading.lesionWith(self.lesion, [])
        for watch in self.views.values():
            if watch.imageWatch.image is not None:
                self.syncMarks(watch.imageWatch.image, [watch.entry])
            watch.refresh(entries)
        self._conclude(earlier)
        self._file()
        self.listenTo(self._subjects())

    def _followName(self) -> None:
        """A lesion and its segments have one name, whichever of them the user renames."""
        name = self.lesion.record.name
        shown = [self._segment(view, view.part(Part.SEGMENTATION)) for view in self.views]
        renamed = [segment.GetName() for segment in shown if segment and segment.GetName() != name]
        if renamed and name == self._name:
            name = renamed[0]
            self.lesion.change(name=name)
        if name == self._name:
            return
        self._name = name
        for view in self.views:
            node = view.part(Part.SEGMENTATION)
            for holder in holdersOf(node) if node else []:
                if segment := self._segment(view, holder):
                    segment.SetName(name)

    @staticmethod
    def _segment(view: StoredView, holder: vtkMRMLSegmentationNode | None) -> vtk.vtkObject | None:
        return holder.GetSegmentation().GetSegment(view.record.segmentId) if holder else None

    def _conclude(self, earlier: LesionFindings | None) -> None:
        watches = list(self.views.values())
        stamp = (self.lesion.record, earlier, [(watch.shown, watch.measured, watch.problem) for watch in watches])
        if stamp == self._concluded:
            return
        self._concluded = stamp
        measured = [watch.measured for watch in watches if watch.measured]
        lesion = reading.lesionWith(self.lesion, [each.view for each in measured], earlier.lesion if earlier else None)
        self.findings = conclude_lesion(lesion, measured, earlier) if measured else None
        if images := [watch.imageWatch.image for watch in watches if watch.imageWatch.image]:
            self.visit = Visit.firstKnown(image.origin.visit for image in images)
        filing.showRows(self.lesion, self._rows())

    def _rows(self) -> list[Row]:
        """The lesion's own figures, then those of each view's frame in view."""
        rows = list(self.findings.rows()) if self.findings else []
        for view, watch in self.views.items():
            title = filing.viewTitle(view, list(self.views))
            if watch.shown:
                rows += [("View", title, "")] if title else []
                rows += watch.shown.rows()
        return rows

    def _file(self) -> None:
        parts = [(view.record, tuple(view.parts().items())) for view in self.views]
        stamp = (self.lesion.record.name, self.lesion.part(Part.TABLE), parts)
        if stamp != self._filed or self.folder is None:
            self._filed = stamp
            self.folder = filing.file(self.lesion) or self.folder

    def _subjects(self) -> list[tuple[vtkMRMLNode | None, tuple[int, ...]]]:
        return [
            (self.lesion.node, MODIFIED),
            *((view.node, MODIFIED) for view in self.views),
            *((mark.node, markups.MOVE_EVENTS) for mark in self.marks),
        ]
