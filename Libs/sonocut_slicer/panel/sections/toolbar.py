"""The tools that make and mend an outline, each with an icon and a key."""

from collections.abc import Callable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.scene.history import History
from sonocut_slicer.store.owners import Part

_ICONS = Path(__file__).parents[1] / "icons"
_ICON_SIDE = 22


class Toolbar:
    """One row of buttons. Their keys work wherever the mouse is, for as long as the panel shows."""

    def __init__(
        self, tools: Tools, lesions: Lesions, history: History, run: controls.Run, afterUndo: Callable[[], None]
    ) -> None:
        self._tools, self._history, self._afterUndo = tools, history, afterUndo
        self.widget = controls.row()
        self.widget.layout().setSpacing(1)
        self._calipers = self._add("calipers", _("Calipers"), "1", _("Outline a lesion from two crossing diameters."))
        self._box = self._add("box", _("Box"), "2", _("Outline a lesion from a box round it."))
        self._inside = self._add("inside", _("Inside"), "3", _("Click a part that the outline misses."))
        self._outside = self._add("outside", _("Outside"), "4", _("Click a part that is not lesion."))
        self._paint = self._add("paint", _("Paint"), "5", _("Edit the outline by hand in Segment Editor."))
        self._undo = self._add("undo", _("Undo"), "Ctrl+Z", _("Undo the last change."))
        self._redo = self._add("redo", _("Redo"), "Ctrl+Y", _("Make the undone change again."))
        tools.adopt(self._calipers, tools.startCalipers)
        tools.adopt(self._box, tools.startBox)
        tools.adopt(self._inside, lambda name: tools.startCorrecting(name, Part.INSIDE))
        tools.adopt(self._outside, lambda name: tools.startCorrecting(name, Part.OUTSIDE))
        self._paint.connect("clicked()", lambda: run(tools.paint))
        self._undo.connect("clicked()", lambda: run(lambda: self._step(lesions.undo)))
        self._redo.connect("clicked()", lambda: run(lambda: self._step(lesions.redo)))
        self._addKey("Escape", tools.placing.stop)

    def _addKey(self, key: str, action: Callable[[], None]) -> None:
        qt.QShortcut(qt.QKeySequence(key), self.widget).connect("activated()", action)

    def _add(self, name: str, text: str, key: str, toolTip: str) -> qt.QToolButton:
        button = qt.QToolButton()
        button.objectName = f"{name}Button"
        button.text = f"{key} {text}" if len(key) == 1 else text
        button.toolTip = f"{toolTip} ({key})"
        button.setIcon(qt.QIcon(str(_ICONS / f"{name}.svg")))
        button.setIconSize(qt.QSize(_ICON_SIDE, _ICON_SIDE))
        button.setToolButtonStyle(qt.Qt.ToolButtonTextUnderIcon)
        button.setSizePolicy(qt.QSizePolicy.Preferred, qt.QSizePolicy.Fixed)
        button.setMinimumWidth(_ICON_SIDE)
        self.widget.layout().addWidget(button)
        self._addKey(key, lambda: button.click())
        return button

    def _step(self, move: Callable[[], None]) -> None:
        move()
        self._afterUndo()

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self._box.enabled = state.image is not None
        self._calipers.enabled = state.image is not None and state.image.ndim == 2
        self._inside.enabled = self._outside.enabled = state.shown is not None
        self._paint.enabled = state.view is not None
        self._undo.enabled, self._redo.enabled = self._history.canUndo, self._history.canRedo
        self._tools.showActive()
