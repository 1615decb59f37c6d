"""Outlines again as soon as the user has moved a handle, or changed the method, a setting or the known size."""

import vtk
from slicer import vtkMRMLMarkupsNode

from sonocut.abilities import abilities
from sonocut.kinds import Provenance
from sonocut.workflow.outlining import Recipe
from sonocut_slicer.display import handles
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.mrml import markups
from sonocut_slicer.mrml.nodes import Observations
from sonocut_slicer.panel.placing import Placing
from sonocut_slicer.panel.runner import Runner, later
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.store.owners import Part, StoredView

_RETRY_MS = 100
_MOVES = (vtk.vtkCommand.ModifiedEvent, *markups.MOVE_EVENTS)
_SHAPES = (Part.BOX, *handles.CALIPERS)
"""While one of these is being placed, a new method or tick is meant for it, and not for the chosen lesion."""


class LiveOutline:
    """Acts on the latest position only: the moves that came while the last outline was made are dropped."""

    def __init__(self, jobs: Jobs, runner: Runner, placing: Placing) -> None:
        self._jobs, self._runner, self._placing = jobs, runner, placing
        self._moves = Observations(self._onMove)
        self._dragStarts = Observations(self._onDragStart)
        self._dragEnds = Observations(self._onDragEnd)
        self._timer = later(self._look)
        self._state = PanelState()
        self._view: StoredView | None = None
        self._recipe: tuple[Recipe, bool] | None = None
        self._handles: list[vtkMRMLMarkupsNode] = []
        self._shownBox: object = None
        self._isDragging = False
        self._wasMoved = False

    def watch(self, state: PanelState) -> None:
        """Watch the chosen view's handles, and the marks whose drag is one step to undo."""
        view = state.view.view if state.view else None
        self._state = state
        self._handles = [node for part in handles.PROMPT_PARTS if view and (node := view.part(part))]
        marks = [*self._handles, view.part(Part.ENTRY) if view else None]
        marks += state.image.stored.parts().values() if state.image else []
        draggable = [node for node in marks if node and node.IsA("vtkMRMLMarkupsNode")]
        self._moves.watch((node, _MOVES) for node in self._handles)
        self._dragStarts.watch((node, [node.PointStartInteractionEvent]) for node in draggable)
        self._dragEnds.watch((node, [node.PointEndInteractionEvent]) for node in draggable)
        isForNext = self._placing.tool is not None and self._placing.tool.looksLike in _SHAPES
        self._showTightness(state, isForNext)
        if view != self._view or isForNext:
            self._view = view
            self.settle()
        elif view is not None and self._currentRecipe() != self._recipe:
            self._timer.start(0)

    def _showTightness(self, state: PanelState, isForNext: bool) -> None:
        """A box is tight only if that was said of it, so the tick is that of the box in view."""
        outline = state.shown.view.outline if state.shown and not isForNext else None
        if outline is None or outline.provenance is Provenance.FOLLOWED or not (outline.prompt and outline.prompt.box):
            self._shownBox = None
            return
        isTight = outline.prompt.tight
        before, self._shownBox = self._shownBox, (state.view, state.image and state.image.position, isTight)
        parameters = self._jobs.selection.parameters
        if self._shownBox != before and parameters.tightBox != isTight:
            parameters.tightBox = isTight
            self.settle()

    def settle(self) -> None:
        """Take the present handles and settings as dealt with."""
        self._recipe, self._wasMoved = self._currentRecipe(), False

    def stop(self) -> None:
        """Watch nothing."""
        self._endDrag()
        self._view = None
        for observations in (self._moves, self._dragStarts, self._dragEnds):
            observations.stop()

    def _currentRecipe(self) -> tuple[Recipe, bool]:
        return self._jobs.outlining.recipe(), self._jobs.selection.parameters.tightBox

    def _onMove(self, _node: vtk.vtkObject, _event: str) -> None:
        if not self._jobs.follower.isBusy and not self._runner.isRunning:
            self._wasMoved = True
            self._timer.start(0)

    def _onDragStart(self, node: vtk.vtkObject, _event: str) -> None:
        self._isDragging = True
        self._jobs.follower.history.beginGesture()
        if node in self._handles:
            self._jobs.follower.leaveOutPlans(True)

    def _onDragEnd(self, _node: vtk.vtkObject, _event: str) -> None:
        self._isDragging = False
        self._timer.start(0)

    def _endDrag(self) -> None:
        self._isDragging = False
        self._jobs.follower.history.endGesture()
        if self._jobs.follower.context.leavesOutPlans:
            self._jobs.follower.leaveOutPlans(False)

    def _isQuick(self) -> bool:
        isFrame = self._state.image is not None and self._state.image.ndim == 2
        return isFrame and abilities(self._jobs.selection.organ, self._jobs.selection.parameters.method).is_live

    def _isMethodsOwn(self) -> bool:
        """Only an outline that the method made from the handles alone is made again for a new setting."""
        shown = self._state.shown
        if shown is None:
            return self._state.view is not None and not self._state.view.patches
        outline = shown.view.outline
        return outline.provenance is Provenance.OUTLINED and outline.prompt is not None and outline.prompt.mask is None

    def _look(self) -> None:
        if self._runner.isRunning:
            self._timer.start(_RETRY_MS)
            return
        if self._isDragging and not self._isQuick():
            return
        wasMoved, hasNewRecipe = self._wasMoved, self._currentRecipe() != self._recipe
        self.settle()
        outlining = self._jobs.outlining
        selection = self._jobs.selection
        if selection.parameters.liveUpdate and self._view is not None and self._view == selection.choice.view:
            if wasMoved:
                self._runner.run(lambda: outlining.followHandles(self._runner.progress))
            elif hasNewRecipe and self._isMethodsOwn():
                self._runner.run(lambda: outlining.process(self._runner.progress))
        if not self._isDragging:
            self._endDrag()
