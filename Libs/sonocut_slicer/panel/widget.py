"""What Slicer asks of a module's widget.

Slicer imports this file at start-up, so the panel, which needs numpy, is imported only when the module is opened.
"""

from typing import Any, ClassVar

import qt
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from sonocut_slicer.logic.base import SonoCutLogic

_IN_THE_WAY = ("DataProbeCollapsibleWidget", "LogoLabel")
"""Parts of Slicer's window that are hidden while the module shows, so that it needs no scrolling on a small screen."""


class SonoCutWidget(ScriptedLoadableModuleWidget):
    """Holds the panel."""

    logicClass: ClassVar[type[SonoCutLogic]]

    def __init__(self, parent: Any = None) -> None:
        self._hidden: list[Any] = []
        ScriptedLoadableModuleWidget.__init__(self, parent)  # last, since it may call setup

    def setup(self) -> None:
        from sonocut_slicer.panel.panel import Panel

        ScriptedLoadableModuleWidget.setup(self)
        self.logic = self.logicClass()
        self.panel = Panel(self.logic.jobs, self.logic.resetSettings)
        self.layout.addWidget(self.panel.widget, 1)

    def enter(self) -> None:
        if window := slicer.util.mainWindow():
            found = [widget for name in _IN_THE_WAY for widget in slicer.util.findChildren(window, name=name)]
            self._hidden += [widget for widget in found if widget.visible]
            for widget in self._hidden:
                widget.hide()
            qt.QTimer.singleShot(0, self._narrowDock)
        self.panel.enter()

    def _narrowDock(self) -> None:
        """Give the views whatever width the last module had beyond this one's."""
        window = slicer.util.mainWindow()
        dock = slicer.util.findChild(window, "PanelDockWidget")
        window.resizeDocks([dock], [self.panel.widget.maximumWidth], qt.Qt.Horizontal)

    def exit(self) -> None:
        self.panel.leave()
        while self._hidden:
            self._hidden.pop().show()

    def cleanup(self) -> None:
        self.exit()
        self.panel.close()
