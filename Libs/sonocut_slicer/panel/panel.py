"""Puts the sections together, and shows them the scene's state whenever it changes."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr as _

from sonocut.organs import ORGANS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.mrml.nodes import Observations, oneRender
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.live import LiveOutline
from sonocut_slicer.panel.runner import Message, Runner, later
from sonocut_slicer.panel.sections.cine import CineRow
from sonocut_slicer.panel.sections.footer import Footer
from sonocut_slicer.panel.sections.header import Header
from sonocut_slicer.panel.sections.lesionlist import LesionList
from sonocut_slicer.panel.sections.lesionrow import LesionRow
from sonocut_slicer.panel.sections.status import Status
from sonocut_slicer.panel.sections.toolbar import Toolbar
from sonocut_slicer.panel.state import PanelState, Section
from sonocut_slicer.panel.tabs import Tabs
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.panel.viewing import Viewing

WIDTH = 416
_LEAST_WIDTH = 360
"""Slicer keeps about 55 pixels more than a module asks for, and so the panel gets its `WIDTH`."""
_MARGIN = 6


class Panel:
    """One module's panel. It does nothing between `leave` and `enter`."""

    def __init__(self, jobs: Jobs, resetSettings: Callable[[], None]) -> None:
        self._jobs = jobs
        self._isActive = False
        self._bound: tuple[Any, object] | None = None
        self._redraw = later(self.update)
        self._sceneEvents = Observations(self._onSceneEvent)
        self._closeEvents = Observations(self._onClosing)
        self.runner = Runner(self._showProgress, self._updateSoon)
        self._viewing = Viewing(jobs)
        self.tools = Tools(jobs, self.runner, self._updateSoon)
        self._live = LiveOutline(jobs, self.runner, self.tools.placing)
        self._build(resetSettings)

    def _build(self, resetSettings: Callable[[], None]) -> None:
        jobs, run, goTo = self._jobs, self.runner.run, self._viewing.goTo
        self._tabs = Tabs(jobs, self.tools, self.runner, goTo, resetSettings)
        self._tabs.widget.connect("currentChanged(int)", lambda _index: self.update())
        self._status = Status(run, jobs.outlining.accept, self.runner.cancel)
        above: list[Section] = [
            Header(jobs.selection, run, self._tabs.openImagePage),
            Toolbar(self.tools, jobs.lesions, jobs.follower.history, run, self._live.settle),
            CineRow(jobs, self.runner),
        ]
        below: list[Section] = [
            LesionList(run, goTo, lambda name: jobs.lesions.describe(name=name)),
            LesionRow(jobs.lesions, self.tools, run, ORGANS[jobs.selection.organ].locations),
            self._tabs,
            Footer(jobs, run),
        ]
        self._sections = [*above, *below]
        self.widget = controls.column(
            *(each.widget for each in above), self._status.widget, *(each.widget for each in below)
        )
        self.widget.objectName = "SonoCutPanel"
        self.widget.setMinimumWidth(_LEAST_WIDTH)
        self.widget.setMaximumWidth(WIDTH)
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Expanding)
        self.widget.layout().setContentsMargins(_MARGIN, 0, _MARGIN, 0)
        self.widget.layout().setStretchFactor(self._tabs.widget, 1)

    def enter(self) -> None:
        """Start following the scene."""
        if self._isActive:
            return
        self._isActive = True
        scene, follower = slicer.mrmlScene, self._jobs.follower
        self._sceneEvents.watch([(scene, (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent))])
        self._closeEvents.watch([(scene, (scene.StartCloseEvent, scene.StartImportEvent))])
        follower.listeners.append(self._updateSoon)
        follower.showing.hiddenHandles.discard(self._jobs.selection.organ)
        follower.lookAgain()
        self.update()

    def leave(self) -> None:
        """Stop following the scene, and take the handles out of the way of other modules."""
        if not self._isActive:
            return
        self._isActive = False
        self._letGo()
        self._sceneEvents.stop()
        self._closeEvents.stop()
        follower = self._jobs.follower
        follower.listeners.remove(self._updateSoon)
        follower.showing.hiddenHandles.add(self._jobs.selection.organ)
        follower.lookAgain()

    def close(self) -> None:
        """Leave for good."""
        self.leave()
        self._jobs.follower.showing.hiddenHandles.discard(self._jobs.selection.organ)

    def _letGo(self) -> None:
        self.runner.cancel()
        self.tools.placing.stop()
        self._live.stop()
        if self._bound is not None:
            parameters, tag = self._bound
            parameters.disconnectGui(tag)
            self._bound = None

    def _updateSoon(self) -> None:
        self._redraw.start()

    def _onSceneEvent(self, _scene: vtk.vtkObject, _event: str) -> None:
        self._redraw.start()

    def _onClosing(self, _scene: vtk.vtkObject, _event: str) -> None:
        self._letGo()
        self._viewing.forget()
        self.tools.joining = None
        self.runner.message = Message()

    def _showProgress(self, share: float | None) -> None:
        self._status.showProgress(share)
        for section in self._sections:
            section.widget.enabled = share is None

    def _bindSettings(self) -> None:
        parameters = self._jobs.selection.parameters
        if self._bound is not None and self._bound[0] is parameters:
            return
        if self._bound is not None:
            self._bound[0].disconnectGui(self._bound[1])
        self._bound = (parameters, parameters.connectGui(self._tabs.settings.widget))

    def _hint(self) -> str:
        tool, joining = self.tools.placing.tool, self.tools.joining
        if tool is not None:
            return tool.hint
        if joining is not None and joining.exists:
            hint = _("Choose the other image, or stay for the other pane. Then mark {name} with Calipers or Box.")
            return str(hint.format(name=joining.record.name))
        return ""

    def update(self) -> None:
        """Show the scene's state."""
        if not self._isActive or self.runner.isRunning or self._jobs.follower.isBusy:
            return
        with oneRender():
            self._bindSettings()
            self._viewing.followViews()
            state = PanelState.of(self._jobs)
            if state.image is not None and not state.image.stored.exists:
                with self._jobs.follower.paused():
                    state.image.keep()  # what its file says is then saved with the scene
        self._redraw.stop()
        self._viewing.arrange(state)
        self._status.show(state, self.runner.message, self._hint())
        for section in self._sections:
            section.show(state)
        self._live.watch(state)
