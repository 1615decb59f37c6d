"""What a script can ask of either module. Each method hands over to the job that does it.

Slicer imports this file at start-up, so whatever needs numpy is imported only once a logic is made.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.organs import ORGANS
from sonocut.settings import declared
from sonocut_slicer.logic.parameters import camelCase, defaultOf

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from slicer import vtkMRMLMarkupsNode, vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode

    from sonocut.folder.exporting import Export
    from sonocut.result import Result
    from sonocut.workflow.findings import ExamFindings
    from sonocut_slicer.logic.summary import Summary

FilePath = str | os.PathLike
Progress = Callable[[float], None]


def _noProgress(_share: float) -> None:
    """For a script that shows none."""


class SonoCutLogic(ScriptedLoadableModuleLogic):
    """Outlines, measures and plans the lesion that the parameter node names."""

    organ: ClassVar[Organ]
    parameterClass: ClassVar[Any]
    _wrapper: ClassVar[Any] = None
    _parameterCount: ClassVar[int] = 0

    def __init__(self) -> None:
        from sonocut_slicer.logic.jobs import jobsFor

        super().__init__()
        self.jobs = jobsFor(self.organ, self.getParameterNode)
        self.jobs.follower.refresh()

    def getParameterNode(self) -> Any:
        """The module's parameters. The wrapper is slow to make, so it is kept until its node is emptied or replaced."""
        kept = type(self)
        node = super().getParameterNode()
        isStale = kept._wrapper is None or kept._wrapper.parameterNode is not node
        if isStale or node.GetParameterCount() != kept._parameterCount:
            with slicer.util.NodeModify(node):  # no observer may see it half filled
                kept._wrapper = self.parameterClass(node)
                kept._parameterCount = node.GetParameterCount()
        return kept._wrapper

    def resetSettings(self) -> None:
        """Put every setting back to the paper's value, or to the default where the paper has none."""
        parameters = self.getParameterNode()
        with slicer.util.NodeModify(parameters):
            for name, setting in declared(self.organ).items():
                setattr(parameters, camelCase(name), defaultOf(setting))

    # Choosing

    def selectVolume(self, volume: vtkMRMLVolumeNode | None) -> None:
        """Turn to an image, with the last lesion that was outlined on it."""
        self.jobs.selection.selectVolume(volume)

    def selectROI(self, roi: vtkMRMLMarkupsROINode | None) -> None:
        """Turn to the lesion that has this box, or start the next one with it."""
        self.jobs.selection.selectROI(roi)

    def newROI(self) -> vtkMRMLMarkupsROINode:
        """Make and choose an empty ROI for the next lesion."""
        return self.jobs.lesions.newROI()

    def marks(self, role: str) -> vtkMRMLMarkupsNode:
        """The markups node for "Inside", "Outside" or "Entry", or the image's "Skin", "ScaleLine" or "Beam"."""
        return self.jobs.lesions.marks(role)

    # Outlining

    def process(self, progress: Progress | None = None) -> Result:
        """Outline the lesion into `outputSegmentation`, which is made if there is none.

        `progress` is told the share done, and cancels by raising `sonocut.CancelledError`.
        """
        return self.jobs.outlining.process(progress or _noProgress)

    def processCalipers(self, world: ArrayLike) -> Result:
        """Outline a new lesion from four world positions: the ends of one diameter, then of the other."""
        self.jobs.lesions.start()
        self.jobs.lesions.setCalipers(world)
        return self.process()

    def track(self, progress: Progress | None = None) -> str:
        """Follow the lesion through a cine, both ways. Returns a sentence on how far that went."""
        return self.jobs.outlining.track(progress or _noProgress)

    def adoptSegment(self, segmentation: vtkMRMLSegmentationNode, segmentId: str) -> None:
        """Make an existing segment a lesion of the chosen image."""
        self.jobs.lesions.adoptSegment(segmentation, segmentId)

    def undo(self) -> None:
        """Undo the last change to a lesion or to an image's marks."""
        self.jobs.lesions.undo()

    def redo(self) -> None:
        """Make the change that was undone last."""
        self.jobs.lesions.redo()

    # The image

    def calibrateByLine(self) -> None:
        """Take the image's "ScaleLine" to be `scaleLineLength` mm long."""
        self.jobs.calibrating.calibrateByLine(self.getParameterNode().scaleLineLength)

    def confirmSpacing(self, spacing: ArrayLike | None = None) -> None:
        """Take the image's own spacing as true, or else this one (mm, in array order)."""
        self.jobs.calibrating.confirmSpacing(spacing)

    def applyCalibration(self) -> None:
        """Give the image its true spacing, carrying its ROIs, markups and segments along."""
        self.jobs.calibrating.applyCalibration()

    def setSlicesAreTime(self, areTime: bool) -> None:
        """Say whether the image's slices are the frames of a cine."""
        self.jobs.calibrating.setSlicesAreTime(areTime)

    def setBeam(self, direction: ArrayLike) -> None:
        """Say which way the beam runs, along the array's axes."""
        self.jobs.calibrating.setBeam(direction)

    def markSegment(self, segmentation: vtkMRMLSegmentationNode, segmentId: str, role: str) -> None:
        """Mark a segment as "trachea", "vessel" or "avoid" on the chosen image, or as none of them with ""."""
        self.jobs.avoiding.markSegment(segmentation, segmentId, role)

    # Figures

    def summary(self) -> Summary:
        """The chosen lesion's figures and plans, on the frame in view."""
        from sonocut_slicer.logic.summary import Summary

        watch = self.jobs.selection.watch()
        findings = self.jobs.follower.lesions[watch.view.lesion].findings
        if watch.shown is None or findings is None:
            raise SonoCutError(watch.problem)
        return Summary.of(findings, watch.shown)

    def plan(self) -> Summary:
        """Ask for the chosen lesion's plan. From then on it follows every change by itself."""
        from sonocut.plan.protocol import Protocol

        selection, traits = self.jobs.selection, ORGANS[self.organ]
        protocol = selection.view().lesion.record.protocol or selection.entries().protocol or Protocol()
        self.jobs.lesions.describe(
            wantsBiopsy=traits.has_biopsy_plan, protocol=protocol if traits.has_hifu_plan else None
        )
        summary, shown = self.summary(), selection.watch().shown
        if problem := (shown and shown.plan_problem) or summary.lesion.tirads_problem:
            raise SonoCutError(problem)
        return summary

    def findings(self) -> ExamFindings:
        """The figures of the whole exam."""
        return self.jobs.exams.findings()

    # Files

    def export(self, folder: FilePath) -> Export:
        """Write the whole exam into a folder. DICOM files, for DICOM sources, go into Slicer's database too."""
        export = self.jobs.exams.export(Path(folder))
        self.jobs.exams.index(export)
        return export

    def openExam(self, folder: FilePath) -> None:
        """Open an exported exam."""
        self.jobs.exams.open(Path(folder))

    def openEarlierExam(self, folder: FilePath) -> None:
        """Open an exported exam as the one that this exam follows up."""
        self.jobs.exams.openEarlier(Path(folder))

    def saveReport(self, path: FilePath) -> None:
        """Write the exam's report."""
        self.jobs.exams.saveReport(Path(path))

    def saveMeasurements(self, path: FilePath) -> None:
        """Write the exam's measurements as CSV, with a row for each lesion and view."""
        self.jobs.exams.saveMeasurements(Path(path))

    def saveDicomSeg(self, path: FilePath) -> None:
        """Write the chosen image's outlines as DICOM SEG in the source's study."""
        self.jobs.exams.saveDicomSeg(Path(path))
