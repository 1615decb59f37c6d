"""The panel that both modules share. A module adds its own .ui file's parts, and their buttons."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import qt
import slicer
import vtk
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

import sonocut_slicer as work
from sonocut.errors import SonoCutError
from sonocut_slicer.forms import WARNING, SettingsForm, rowsHtml
from sonocut_slicer.job import Job
from sonocut_slicer.live import MoveWatcher, later
from sonocut_slicer.logic import SonoCutLogic
from sonocut_slicer.nodes import Node, inScene, linked, nodesOf, recall
from sonocut_slicer.packages import ensureScikitImage
from sonocut_slicer.sections import NeighbourSection, ScaleSection


class SonoCutWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    """Shows the parameter node and the chosen lesion, and passes the user's actions to the logic."""

    logicClass: ClassVar[type[SonoCutLogic]]

    def __init__(self, parent: Any = None) -> None:
        VTKObservationMixin.__init__(self)
        self.logic: Any = self.logicClass()
        self.parameters: Any = None
        self._guiTag, self._filling, self._left = None, False, False
        ScriptedLoadableModuleWidget.__init__(self, parent)  # last, since it may call setup

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        self.root = slicer.util.loadUI(str(Path(__file__).with_name("Resources") / "Panel.ui"))
        self.layout.addWidget(self.root)
        common = slicer.util.childWidgetVariables(self.root)
        self._organ = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        common.organPlanning.layout().addWidget(self._organ)
        common.organInput.layout().addWidget(slicer.util.childWidgetVariables(self._organ).organInputs)
        self._settings = SettingsForm(self.logic.organ, common.settingRows)
        self.ui = ui = slicer.util.childWidgetVariables(self.root)
        self.job, self._redraw = Job(ui), later(self.updatePanel)
        self._boxWatcher, self._planWatcher = self.watcher(self._onBoxMoved), self.watcher(self.replan)
        self._scale, self._neighbours = ScaleSection(self), NeighbourSection(self)
        self._selectors = {
            "inputVolume": ui.imageSelector,
            "inputROI": ui.roiSelector,
            "outputSegmentation": ui.outputSelector,
        }
        for name, selector in self._selectors.items():
            selector.setMRMLScene(slicer.mrmlScene)
            selector.connect("currentNodeChanged(vtkMRMLNode*)", lambda node, name=name: self._onSelected(name, node))
        self.onClick("drawButton", lambda: work.markups.startPlacing(self.logic.newROI()))
        self.onClick("applyButton", self.outline)
        self.onClick("trackButton", self._track)
        self.onClick("insideButton", lambda: self.place("Inside"))
        self.onClick("outsideButton", lambda: self.place("Outside"))
        self.onClick("clearPointsButton", self._clearPoints)
        self.onClick("editButton", self._openEditor)
        self.onClick("resetButton", self.logic.resetSettings)
        self.onClick("skinButton", self._markSkin)
        self.onClick("planButton", self.logic.plan)
        self.onSave("reportButton", _("Report (*.html)"), "report.html", self.logic.saveReport)
        self.onSave("measurementsButton", _("Table (*.csv)"), "measurements.csv", self.logic.saveMeasurements)
        self.onSave("dicomButton", _("DICOM (*.dcm)"), "outline.dcm", self.logic.saveDicomSeg)
        self.setupOrgan()
        scene = slicer.mrmlScene
        for event in (scene.StartCloseEvent, scene.StartImportEvent):
            self.addObserver(scene, event, self._detach)
        for event in (scene.EndCloseEvent, scene.EndImportEvent):
            self.addObserver(scene, event, self._attach)
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            self.addObserver(scene, event, self._onChange)
        self._attach()

    def setupOrgan(self) -> None:
        """Connect the module's own buttons."""

    def updateOrgan(self, source: Any) -> None:
        """Show or hide the module's own parts, for an image or None."""

    def exit(self) -> None:
        self._left = True

    def enter(self) -> None:
        self._left = False
        self.updatePanel()

    def cleanup(self) -> None:
        self._detach()
        self.removeObservers()

    def _attach(self, *_event: object) -> None:
        self._detach()
        self.parameters = self.logic.getParameterNode()
        self._guiTag = self.parameters.connectGui(self.root)
        self.addObserver(self.parameters, vtk.vtkCommand.ModifiedEvent, self._onParameters)
        self._entries = self._currentEntries()
        work.follower.listeners.append(self._onChange)
        self.updatePanel()

    def _detach(self, *_event: object) -> None:
        self.job.cancel()
        if self.parameters is not None:
            self.parameters.disconnectGui(self._guiTag)
            self.removeObserver(self.parameters, vtk.vtkCommand.ModifiedEvent, self._onParameters)
            work.follower.listeners.remove(self._onChange)
            self.parameters = None
            self._boxWatcher.watch([])
            self._planWatcher.watch([])

    def do(self, action: Callable[[], object]) -> None:
        """Run an action, and show what it or its error says."""
        if not self.job.running:
            said, failed = self.job.run(action)
            self.ui.messageLabel.text, self.ui.messageLabel.visible = said, bool(said)
            self.ui.messageLabel.styleSheet = f"color: {WARNING}" if failed else ""
            self.updatePanel()

    def watcher(self, onMoved: Callable[[], None]) -> MoveWatcher:
        """A watcher whose moves wait while other work runs."""
        return MoveWatcher(onMoved, lambda: not self.job.running)

    def applyCalibration(self) -> None:
        """The box moves with the image, which is no reason to outline again."""
        self.logic.applyCalibration()
        self._boxWatcher.settle()
        self.showImage()

    def onClick(self, button: str, action: Callable[[], object]) -> None:
        """Let a button `do` an action."""
        getattr(self.ui, button).connect("clicked()", lambda: self.do(action))

    def onSave(self, button: str, kind: str, name: str, save: Callable[[str], None]) -> None:
        """Let a button ask for a file, and write it."""

        def ask() -> str:
            if not (path := qt.QFileDialog.getSaveFileName(self.root, _("Save"), name, kind)):
                return ""
            save(path)
            return str(_("Saved {path}").format(path=path))

        self.onClick(button, ask)

    def place(self, role: str, fresh: bool = False) -> None:
        """Let the next click add one of the user's marks; if `fresh`, in place of those before."""
        node = self.logic.marks(role)
        if fresh:
            node.RemoveAllControlPoints()
        work.markups.startPlacing(node)

    def showImage(self) -> None:
        """Fit the slice views to the chosen image."""
        if slicer.app.layoutManager() and self.parameters.inputVolume:
            slicer.util.setSliceViewerLayers(background=self.parameters.inputVolume, fit=True, rotateToVolumePlane=True)

    def outline(self) -> None:
        """What Apply does."""
        self._boxWatcher.settle()
        ensureScikitImage(self.parameters.method)
        self.logic.process(self.job.progress)

    def replan(self) -> None:
        """Plan again, if the lesion has a plan."""
        if self.parameters and (roi := inScene(self.parameters.inputROI)) and recall(roi, "Plan"):
            self.do(self.logic.plan)

    def _track(self) -> str:
        ensureScikitImage(self.parameters.method)
        return str(self.logic.track(self.job.progress))

    def _markSkin(self) -> None:
        self.place("Skin", fresh=self.logic.marks("Skin").GetNumberOfDefinedControlPoints() >= 2)

    def _clearPoints(self) -> None:
        work.markups.withdraw(self.parameters.inputROI, ("Inside", "Outside"))
        self.outline()

    def _openEditor(self) -> None:
        lesion = self.logic.lesion()
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(lesion.segmentation)
        editor.setSourceVolumeNode(lesion.volume)
        editor.setCurrentSegmentID(lesion.segmentId())

    def _onSelected(self, name: str, node: Node) -> None:
        if self._filling or self.parameters is None or slicer.mrmlScene.IsBatchProcessing():
            return  # the selector is being refilled; this is not the user's choice
        if node is getattr(self.parameters, name):
            return
        if name == "inputVolume":
            self.logic.selectVolume(node)
            self.showImage()
        elif name == "inputROI":
            self.logic.selectROI(node)
        else:
            self.parameters.outputSegmentation = node

    def _onBoxMoved(self) -> None:
        if self.parameters.liveUpdate and not self._left and not self.logic.missing(self.parameters):
            self.do(self.outline)
        else:
            self.updatePanel()

    def _currentEntries(self) -> tuple[Node, dict[str, Any]]:
        return self.parameters.inputROI, self.logic.planInputs(self.parameters)

    def _onParameters(self, *_event: object) -> None:
        (roi, entries), self._entries = self._entries, self._currentEntries()
        if roi is self._entries[0] and entries != self._entries[1]:
            self.replan()
        self._onChange()

    def _onChange(self, *_event: object) -> None:
        self._redraw.start()

    def _preselect(self) -> None:
        """Without an image, take the one in view, or else the newest."""
        images = [
            node
            for node in nodesOf("vtkMRMLScalarVolumeNode")
            if not node.IsA("vtkMRMLLabelMapVolumeNode") and not node.GetHideFromEditors()
        ]
        inView = [view.GetBackgroundVolumeID() for view in nodesOf("vtkMRMLSliceCompositeNode")]
        if images and not inScene(self.parameters.inputVolume):
            self.logic.selectVolume(next((image for image in images if image.GetID() in inView), images[-1]))

    def updatePanel(self) -> None:
        """Show the scene's state."""
        if self.parameters is None or self.job.running:
            return
        self._preselect()
        self._redraw.stop()
        parameters, ui = self.parameters, self.ui
        self._filling = True
        for name, selector in self._selectors.items():
            selector.setCurrentNode(inScene(getattr(parameters, name)))
        self._filling = False
        volume, roi, missing = (
            inScene(parameters.inputVolume),
            inScene(parameters.inputROI),
            self.logic.missing(parameters),
        )
        try:
            source = work.source.Source(volume, roi) if volume else None
        except SonoCutError as error:
            source, missing = None, str(error)
        if source:
            source.scale.keep()
        ui.drawButton.enabled = source is not None
        ui.applyButton.enabled = ui.trackButton.enabled = not missing
        ui.applyButton.toolTip = missing or _("Outline the lesion in the box.")
        ui.missingLabel.text, ui.missingLabel.visible = missing, bool(missing)
        ui.trackButton.visible = bool(source and source.slice is not None and source.frameCount > 1)
        ui.stagesCheckBox.visible = parameters.method != "learned"
        self._settings.showOnly(parameters.method)
        self._scale.show(source, roi)
        self._showLesion(work.lesion.Lesion.of(roi, volume))
        self.updateOrgan(source)
        self._boxWatcher.duringDrag = bool(source and source.slice is not None and parameters.method == "learned")
        self._boxWatcher.watch([roi, linked(roi, "Inside"), linked(roi, "Outside")] if roi else [])
        self._planWatcher.watch([linked(volume, "Skin"), linked(roi, "Entry")] if roi and volume else [])

    def _showLesion(self, lesion: Any) -> None:
        ui = self.ui
        measured, plan = (recall(lesion.roi, name) if lesion else None for name in ("Measured", "Plan"))
        ui.resultLabel.text = rowsHtml(**measured) if measured else ""
        ui.resultBox.visible = measured is not None
        ui.resultActions.enabled = ui.planButton.enabled = bool(measured and measured["rows"])
        for button in (ui.insideButton, ui.outsideButton):
            button.enabled = self.parameters.method != "paper"
        ui.dicomButton.visible = bool(lesion and work.export.dicomFile(lesion.volume))
        if plan:
            ui.planLabel.text = (
                rowsHtml(plan["rows"]) if plan["current"] else rowsHtml([], [_(work.planning.OUT_OF_DATE)])
            )
        else:
            ui.planLabel.text = ""
        self._neighbours.show(lesion)
