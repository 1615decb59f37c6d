"""What each tool does with its clicks. They always count for the image in the view that was clicked."""

from collections.abc import Callable

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut.kinds import Role
from sonocut_slicer.display import handles
from sonocut_slicer.display.styles import addMarkup
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.mrml import markups
from sonocut_slicer.mrml.nodes import removeNode
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.controls import Action
from sonocut_slicer.panel.placing import Placed, Placing, Tool
from sonocut_slicer.panel.runner import Runner
from sonocut_slicer.store.owners import Part, StoredLesion, StoredView
from sonocut_slicer.store.records import PromptRecord

_MOST_SKIN_POINTS = 2


class Tools:
    """Starts tools, and keeps the button of the active one pressed."""

    def __init__(self, jobs: Jobs, runner: Runner, onChange: Callable[[], None]) -> None:
        self.placing = Placing(onChange)
        self.joining: StoredLesion | None = None
        """The lesion that the next box or calipers are a further view of."""
        self._jobs, self._runner = jobs, runner
        self._buttons: list[qt.QAbstractButton] = []

    # Buttons

    def adopt(self, button: qt.QAbstractButton, start: Callable[[str], None]) -> None:
        """Let a button start a tool of its name, and stop it when it is pressed again."""

        def toggle() -> None:
            wasActive = self.placing.tool is not None and self.placing.tool.name == button.objectName
            self.placing.stop()
            if not wasActive:
                start(button.objectName)

        button.checkable = True
        button.connect("clicked()", lambda: self._runner.run(toggle))
        self._buttons.append(button)

    def button(self, name: str, text: str, toolTip: str, start: Callable[[str], None]) -> qt.QPushButton:
        """A plain button for a tool."""
        button = controls.bareButton(name, text, toolTip)
        self.adopt(button, start)
        return button

    def showActive(self) -> None:
        """Press the active tool's button, and no other."""
        for button in self._buttons:
            button.checked = self.placing.tool is not None and self.placing.tool.name == button.objectName

    def start(
        self,
        name: str,
        looksLike: Part,
        hint: str,
        finish: Callable[[Placed], object],
        onStop: Callable[[], None] | None = None,
    ) -> None:
        """Collect clicks, turn to the image that was clicked, and then `finish`."""
        self._jobs.selection.image()

        def onPlaced(placed: Placed) -> object:
            self._turnTo(placed)
            return finish(placed)

        self.placing.start(
            Tool(name, looksLike, hint, lambda placed: self._runner.run(lambda: onPlaced(placed))), onStop
        )

    def _turnTo(self, placed: Placed) -> None:
        """If the chosen lesion has a view on the clicked image, that view is the one meant."""
        selection = self._jobs.selection
        choice = selection.choice
        if placed.volume is None or placed.volume is choice.volume:
            return
        views = choice.view.lesion.views() if choice.view else []
        onClicked = next((view for view in views if view.image.volume is placed.volume), None)
        if onClicked is None:
            selection.selectVolume(placed.volume)
        else:
            selection.selectView(onClicked)

    # Outlines

    def _outlineNew(self, placeHandles: Callable[[StoredView], None]) -> None:
        """The lesion and its first outline are undone together. If outlining fails, the handles stay to be mended."""
        jobs, joining, self.joining = self._jobs, self.joining, None
        jobs.follower.history.beginGesture()
        try:
            with jobs.follower.paused():
                jobs.selection.parameters.outputSegmentation = None
                view = jobs.lesions.start(joining if joining and joining.exists else None)
            with jobs.follower.paused():
                placeHandles(view)
                jobs.selection.selectView(view)
            jobs.outlining.process(self._runner.progress)
        finally:
            jobs.follower.history.endGesture()

    def startBox(self, name: str) -> None:
        """Outline a lesion from a box."""

        def finish(placed: Placed) -> None:
            image = self._jobs.selection.image()
            box = image.boxOf(placed.node)
            if image.ndim == 3:  # two clicks give no depth, so the box cannot be tight yet
                self._jobs.selection.parameters.tightBox = False
            self._outlineNew(lambda view: handles.showPrompt(view, PromptRecord(box), self._jobs.selection.image()))

        self.start(name, Part.BOX, _("Click two opposite corners round the lesion."), finish)

    def startCalipers(self, name: str) -> None:
        """Outline a lesion from two crossing diameters."""
        if self._jobs.selection.image().ndim == 3:
            raise SonoCutError(handles.NO_CALIPERS_IN_VOLUME)

        def finishFirst(first: Placed) -> None:
            firstEnds = markups.placedPoints(first.node)
            reminder = addMarkup(Part.FIRST_CALIPER)
            reminder.SetSaveWithScene(False)
            markups.setPoints(reminder, firstEnds)

            def finishSecond(second: Placed) -> None:
                removeNode(reminder)
                if second.volume is not first.volume:
                    raise SonoCutError(_("Place both diameters on the same image."))
                ends = np.vstack([firstEnds, markups.placedPoints(second.node)])
                self._outlineNew(lambda _view: self._jobs.lesions.setCalipers(ends))

            hint = _("Now click both ends of the widest diameter across it.")
            self.start(name, Part.SECOND_CALIPER, hint, finishSecond, lambda: removeNode(reminder))

        self.start(name, Part.FIRST_CALIPER, _("Click both ends of the lesion's longest diameter."), finishFirst)

    def startCorrecting(self, name: str, part: Part) -> None:
        """Add inside or outside points until the tool is stopped."""
        jobs = self._jobs
        jobs.selection.view()

        def finish(placed: Placed) -> None:
            points = jobs.lesions.marks(part)
            index = points.AddControlPointWorld(markups.placedPoints(placed.node)[0])
            try:
                jobs.outlining.followHandles(self._runner.progress)
            except SonoCutError:
                points.RemoveNthControlPoint(index)
                raise
            finally:
                self.startCorrecting(name, part)

        inside = _("Click a part of the lesion that the outline misses. Esc ends.")
        outside = _("Click a part of the outline that is not lesion. Esc ends.")
        self.start(name, part, inside if part is Part.INSIDE else outside, finish)

    def paint(self) -> None:
        """Open the chosen outline in Segment Editor."""
        node, segmentId = self._jobs.outlining.prepareForPainting()
        volume = self._jobs.selection.image().volume
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(node)
        editor.setSourceVolumeNode(volume)
        editor.setCurrentSegmentID(segmentId)
        editor.setActiveEffectByName("Paint")

    def startNonPerfused(self, name: str) -> None:
        """Outline the part of the chosen fibroid that takes up no contrast."""
        self._jobs.selection.view()
        hint = _("Click two opposite corners round the part that takes up no contrast.")
        outlining = self._jobs.outlining
        self.start(
            name, Part.BOX, hint, lambda placed: outlining.outlineNonPerfused(placed.node, self._runner.progress)
        )

    # Marks

    def startMark(self, name: str, part: Part, hint: str, then: Action = lambda: None) -> None:
        """Place one of the image's or the view's marks anew. The skin keeps a first point when it gets a second."""

        def finish(placed: Placed) -> object:
            with self._jobs.follower.paused():
                mark, points = self._jobs.lesions.marks(part), markups.placedPoints(placed.node)
                earlier = markups.placedPoints(mark)
                if part is Part.SKIN and len(earlier) < _MOST_SKIN_POINTS:
                    points = np.vstack([earlier, points])
                markups.setPoints(mark, points)
            return then()

        self.start(name, part, hint, finish)

    def startStructure(self, name: str, role: Role, structureName: str, then: Action = lambda: None) -> None:
        """Mark a structure to avoid with a box."""

        def finish(placed: Placed) -> object:
            self._jobs.avoiding.markByBox(placed.node, role, structureName, self._runner.progress)
            return then()

        self.start(name, Part.BOX, _("Click two opposite corners round the whole structure."), finish)
