"""What both modules' logics do. It touches no widget, view or layout."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

import sonocut_slicer as work
from sonocut.errors import SonoCutError
from sonocut.settings import declared
from sonocut_slicer.nodes import Node, inScene, linked, nodesOf, recall, remember
from sonocut_slicer.parameters import camelCase

if TYPE_CHECKING:
    from sonocut.result import Result
    from sonocut.summary import Summary

FilePath = str | os.PathLike
Progress = Callable[[float], None]


class SonoCutLogic(ScriptedLoadableModuleLogic):
    """Outlines, measures and plans the lesion that the parameter node names."""

    organ: ClassVar[str]
    parameterClass: ClassVar[Any]
    perLesion: ClassVar[tuple[str, ...]]
    """The parameters that describe one lesion, and so change with the ROI."""

    def __init__(self) -> None:
        super().__init__()
        followSavedLesions()

    def getParameterNode(self) -> Any:
        """The module's parameters."""
        return self.parameterClass(super().getParameterNode())

    def settings(self, parameters: Any, method: str) -> dict[str, Any]:
        """A method's settings, as `sonocut` names them."""
        return {name: getattr(parameters, camelCase(name)) for name in declared(self.organ, method)}

    def resetSettings(self) -> None:
        """Put every setting back to the paper's value, or to the default where the paper has none."""
        parameters = self.getParameterNode()
        with slicer.util.NodeModify(parameters):
            for name, setting in declared(self.organ).items():
                setattr(parameters, camelCase(name), setting.default)

    def missing(self, parameters: Any) -> str:
        """What must be done before `process` can run, or ""."""
        if not inScene(parameters.inputVolume):
            return _("Choose an image.")
        if not inScene(parameters.inputROI):
            return _("Draw a box round the lesion.")
        if sorted(parameters.inputROI.GetSize())[1] <= 0 or parameters.inputROI.GetNumberOfUndefinedControlPoints(True):
            return _("The ROI is not placed yet. Draw it round the lesion.")
        return ""

    def knownSize(self, parameters: Any) -> dict[str, Any]:
        """The request's fields for a lesion of known size."""
        return {}

    def planInputs(self, parameters: Any) -> dict[str, Any]:
        """The user's entries for a plan."""
        raise NotImplementedError

    def source(self) -> "work.source.Source":
        """The chosen image."""
        parameters = self.getParameterNode()
        if not inScene(parameters.inputVolume):
            raise SonoCutError(_("Choose an image."))
        return work.source.Source(parameters.inputVolume, inScene(parameters.inputROI))

    def lesion(self) -> "work.lesion.Lesion":
        """The chosen ROI's lesion."""
        parameters = self.getParameterNode()
        if (lesion := work.lesion.Lesion.of(parameters.inputROI, parameters.inputVolume)) is None:
            raise SonoCutError(_("There is no outline yet. Draw a box and press Apply."))
        return lesion

    def _run(self, parameters: Any, progress: Progress | None) -> "work.outlining.Run":
        if missing := self.missing(parameters):
            raise SonoCutError(missing)
        nodes = (parameters.inputVolume, parameters.inputROI, inScene(parameters.outputSegmentation))
        settings = self.settings(parameters, parameters.method)
        request = work.outlining.Request(
            self.organ,
            *nodes,
            parameters.method,
            settings,
            showStages=parameters.showStages,
            **self.knownSize(parameters),
        )
        return work.outlining.Run(request, progress or (lambda _share: None))

    def process(self, progress: Progress | None = None) -> "Result":
        """Outline the lesion into `outputSegmentation`, which is made if there is none.

        `progress` is told the share done, and cancels by raising `sonocut.CancelledError`.
        """
        parameters = self.getParameterNode()
        run = self._run(parameters, progress)
        result = run.outline()
        parameters.outputSegmentation = run.commit()
        return result

    def track(self, progress: Progress | None = None) -> str:
        """Follow the lesion through a cine from the current frame, both ways.

        Returns a sentence on how far that went.
        """
        parameters = self.getParameterNode()
        run = self._run(parameters, progress)
        done, count, lost = run.follow()
        parameters.outputSegmentation = run.commit()
        return str(
            _("Followed through {done} of {count} frames. {lost}").format(done=done, count=count, lost=lost).strip()
        )

    def selectVolume(self, volume: Node) -> None:
        """Turn to an image, with the last ROI that was drawn on it."""
        rois = [roi for roi in nodesOf("vtkMRMLMarkupsROINode") if volume and linked(roi, "Image") is volume]
        parameters = self.getParameterNode()
        with slicer.util.NodeModify(parameters):
            if parameters.inputVolume not in (None, volume):
                self.selectROI(rois[-1] if rois else None)
                parameters.outputSegmentation = linked(rois[-1], "Segmentation") if rois else None
            parameters.inputVolume = volume

    def selectROI(self, roi: Node) -> None:
        """Turn to another lesion. The values entered for this one are kept on its ROI."""
        parameters = self.getParameterNode()
        with slicer.util.NodeModify(parameters):
            if parameters.inputROI is not roi:
                if left := inScene(parameters.inputROI):
                    remember(
                        left, f"Entered.{self.organ}", {name: getattr(parameters, name) for name in self.perLesion}
                    )
                entered = recall(roi, f"Entered.{self.organ}", {}) if roi else {}
                for name in self.perLesion if left or entered else ():
                    setattr(parameters, name, entered.get(name, parameters.default(name).value))
            parameters.inputROI = roi
            if roi and (segmentation := linked(roi, "Segmentation")) and linked(roi, "Image") is parameters.inputVolume:
                parameters.outputSegmentation = segmentation

    def newROI(self) -> Node:
        """Make and choose an empty ROI for the next lesion, unless the chosen one is still empty."""
        volume, roi = self.source().volume, inScene(self.getParameterNode().inputROI)
        if roi is None or any(roi.GetSize()):
            self.selectROI(roi := work.markups.newROI(volume, _("Box")))
        return roi

    def marks(self, role: str) -> Node:
        """The markups node for the user's "Inside", "Outside" or "Entry" points, or the image's "Skin" or
        "ScaleLine".
        """
        volume = self.source().volume
        owner = volume if role in ("Skin", "ScaleLine", "Pick") else inScene(self.getParameterNode().inputROI)
        if owner is None:
            raise SonoCutError(_("Draw a box round the lesion."))
        with work.follower.paused():
            return work.markups.obtain(owner, role, volume)

    def setSlicesAreTime(self, areTime: bool) -> None:
        """Say that the image's slices are the frames of a cine, where its file does not."""
        remember(self.source().keeper, "SlicesAreTime", areTime or None)

    def calibrateByLine(self) -> None:
        """Take the image's "ScaleLine" to be `scaleLineLength` mm long."""
        work.rescale.calibrateByLine(self.source(), self.getParameterNode().scaleLineLength)

    def confirmSpacing(self, spacing: Any = None) -> None:
        """Take the image's own spacing as true, or else this one (mm, in array order)."""
        work.rescale.setSpacing(self.source(), spacing)

    def applyCalibration(self) -> None:
        """Give the image its true spacing, carrying its ROIs, markups and segments along."""
        parameters = self.getParameterNode()
        work.rescale.applyCalibration(
            self.source(), inScene(parameters.inputROI), inScene(parameters.outputSegmentation)
        )

    def summary(self) -> "Summary":
        """The lesion's measurements, and its plan if that is current."""
        return work.planning.currentSummary(self.lesion())[1]

    def markSegment(self, segmentation: Node, segmentId: str, role: str) -> None:
        """Mark a segment as "avoid" or "trachea", or as neither with ""."""
        with work.follower.paused():
            work.planning.setRole(segmentation.GetSegmentation().GetSegment(segmentId), role)

    def plan(self) -> "Summary":
        """Plan the lesion as it is now, and show the plan in the scene."""
        lesion, source, inputs = self.lesion(), self.source(), self.planInputs(self.getParameterNode())
        planner = work.planning.Planner(lesion, source, lesion.summary(source, lesion.mask(source)))
        planned = planner.compute(inputs)
        with work.follower.paused():
            planner.show(inputs, planned)
        return planned

    def saveReport(self, path: FilePath) -> None:
        """Write the one-sheet report."""
        work.export.save(self.lesion(), self.organ, "report", Path(path))

    def saveMeasurements(self, path: FilePath) -> None:
        """Write the measurements as CSV."""
        work.export.save(self.lesion(), self.organ, "measurements", Path(path))

    def saveDicomSeg(self, path: FilePath) -> None:
        """Write the current frame's outline as DICOM SEG in the source's study."""
        work.export.save(self.lesion(), self.organ, "dicomSeg", Path(path))


def followSavedLesions(*_event: object) -> None:
    """Start following the scene's lesions, if it has any. Only then is anything heavy imported."""
    if any(recall(roi, "Key") for roi in nodesOf("vtkMRMLMarkupsROINode")):
        work.follower.refresh()
