"""Keeps one view's figures, handles and drawings in step with its outline and its image."""

import dataclasses

from sonocut.errors import SonoCutError
from sonocut.kinds import Provenance
from sonocut.model.lesion import Lesion
from sonocut.workflow.assessing import assess_view
from sonocut.workflow.findings import ViewFindings
from sonocut_slicer.display import handles, lines, spots
from sonocut_slicer.display.imagewatch import ImageWatch
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading
from sonocut_slicer.store.owners import Part, StoredView
from sonocut_slicer.store.records import PromptRecord


class ViewWatch:
    """One stored view. Its lesion's watch refreshes it."""

    def __init__(self, view: StoredView, imageWatch: ImageWatch) -> None:
        self.view = view
        self.imageWatch = imageWatch
        self.entry = handles.MarkBinding(view, Part.ENTRY, "entry")
        self.patches: dict[int, Patch] = {}
        """Its outline at each position that has one."""
        self.shown: ViewFindings | None = None
        """The figures of the frame in view."""
        self.measured: ViewFindings | None = None
        """Those of the frame that stands for the view."""
        self.measuredPosition: int | None = None
        self.problem = ""
        """Why nothing is `shown`."""
        self.layer = spots.ALL_LAYERS
        self._assessed: dict[int, tuple[object, ViewFindings]] = {}
        self._drawn: object = ()
        self._handlesStamp: object = None
        self._lastPrompt = PromptRecord()

    @property
    def isEdited(self) -> bool:
        """Whether the user has painted on any of its frames, or corrected what they painted."""
        for position, patch in self.patches.items():
            record = self.view.outlineAt(position)
            if record is None or record.digest != patch.digest:
                return True
            if record.provenance is Provenance.EDITED or record.corrects is not None:
                return True
        return False

    def refresh(self, lesion: Lesion) -> None:
        """Assess and draw again whatever has changed. `lesion` has the entries; its views are not looked at."""
        image = self.imageWatch.image
        try:
            if image is None:
                raise SonoCutError(self.imageWatch.problem)
            self._showHandles(image)
            self._assess(lesion, image)
        except SonoCutError as error:
            self.shown, self.measured, self.problem = None, None, str(error)
        self._draw(image)

    def showLayer(self, layer: int) -> None:
        """Show one layer of the HIFU plan's spots, or all."""
        self.layer = layer
        if self.shown and self.shown.hifu and self.imageWatch.image:
            spots.drawSpots(self.view, self.imageWatch.image, self.shown.hifu, layer)

    def _assess(self, lesion: Lesion, image: SceneImage) -> None:
        self.patches = reading.outlinePatches(self.view, image)
        self.measuredPosition = reading.measuredPosition(self.view, self.patches)
        wanted = self.patches.keys() & {image.position, self.measuredPosition}
        self._assessed = {position: self._assessedAt(lesion, image, position) for position in wanted}
        findings = {position: found for position, (_stamp, found) in self._assessed.items()}
        self.shown = findings.get(image.position)
        self.measured = None if self.measuredPosition is None else findings[self.measuredPosition]
        self.problem = "" if self.shown else reading.NO_OUTLINE

    def _assessedAt(self, lesion: Lesion, image: SceneImage, position: int) -> tuple[object, ViewFindings]:
        """The figures at a position, with a stamp of everything that they were derived from."""
        nonPerfused = reading.nonPerfusedPatches(self.view, image).get(position)
        outlines = [(at, patch.digest) for at, patch in self.patches.items()]
        masks = (outlines, nonPerfused.digest if nonPerfused else None)
        records = (self.view.record, self.view.outlineAt(position), lesion.wants_biopsy, lesion.protocol)
        leavesOutPlans = self.imageWatch.context.leavesOutPlans
        stamp = (masks, records, self.imageWatch.stamp, leavesOutPlans)
        if position in self._assessed and self._assessed[position][0] == stamp:
            return self._assessed[position]
        view = reading.readView(self.view, image, self.imageWatch.model(position), self.patches, position)
        if leavesOutPlans:
            lesion = dataclasses.replace(lesion, wants_biopsy=False, protocol=None)
            view = dataclasses.replace(view, entry=None)
        return stamp, assess_view(lesion, view)

    def _showHandles(self, image: SceneImage) -> None:
        """On a frame without an outline the last box or calipers stay, for the user to move onto the lesion."""
        record = self.view.outlineAt(image.position)
        prompt = record.prompt if record else dataclasses.replace(self._lastPrompt, inside=(), outside=())
        stamp = (prompt, image.position, image.grid.toWorld.tobytes())
        before, self._handlesStamp, self._lastPrompt = self._handlesStamp, stamp, prompt
        isUntouched = record is None and not prompt.hasShape and before is None
        if stamp != before and not isUntouched:
            handles.showPrompt(self.view, prompt, image)

    def _draw(self, image: SceneImage | None) -> None:
        if self.shown is self._drawn:
            return
        self._drawn = self.shown
        if self.shown is None or image is None:
            lines.withdrawLines(self.view)
            spots.withdrawHifu(self.view)
            return
        lines.drawDiameters(self.view, image, self.shown)
        lines.drawBiopsy(self.view, image, self.shown.biopsy)
        spots.drawHifu(self.view, image, self.shown.hifu, self.layer)
