"""What Segment Editor asks of an effect. Slicer finds the class by this file's name.

Slicer imports this file at start-up, so the session, which needs numpy, is imported only when the effect is chosen.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import vtk
from slicer.i18n import tr as _

from sonocut_slicer.effect.registering import newEffect

if TYPE_CHECKING:
    from sonocut_slicer.effect.session import Session

_ICON = Path(__file__).parents[1] / "icon.svg"
_ICON_SIDE = 48


class SonoCutEffect:
    """Hands everything to a `Session`."""

    def __init__(self, scriptedEffect: Any) -> None:
        scriptedEffect.name = "SonoCut"  # scripts find it by this, so it is not translated
        scriptedEffect.title = _("SonoCut")
        # It makes a segment if there is none, and stays active on a frame of a cine that has none.
        scriptedEffect.perSegment = False
        scriptedEffect.requireSegments = False
        self.scriptedEffect = scriptedEffect
        self.session: Session | None = None

    def clone(self) -> Any:
        return newEffect()

    def icon(self) -> qt.QIcon:
        # Slicer takes an icon's first stored size, and a drawing has none.
        return qt.QIcon(qt.QIcon(str(_ICON)).pixmap(_ICON_SIDE, _ICON_SIDE))

    def createCursor(self, _viewWidget: Any) -> qt.QCursor:
        return qt.QCursor(qt.Qt.CrossCursor)

    def helpText(self) -> str:
        summary = _("Outline a lesion in ultrasound from a box or calipers")
        details = (
            _("<b>Drag</b> a box round the lesion, or along each of two crossing diameters."),
            _("<b>Click</b> outside the segment to add that part, or inside it to remove that part."),
            _("<b>Right-click</b> to drop a box or calipers that are not finished."),
            _("Research use only: this is not a medical device."),
        )
        return f"<html>{summary}<br>.<p>{'<br>'.join(details)}</p></html>"

    def activate(self) -> None:
        from sonocut_slicer.effect.session import Session

        self.session = self.session or Session(self.scriptedEffect)
        self.session.activate()

    def deactivate(self) -> None:
        if self.session:
            self.session.deactivate()

    def cleanup(self) -> None:
        if self.session:
            self.session.close()

    def updateGUIFromMRML(self) -> None:
        if self.session:
            self.session.refreshSoon()

    def processInteractionEvents(self, interactor: vtk.vtkRenderWindowInteractor, event: int, viewWidget: Any) -> bool:
        if self.session is None or viewWidget.className() != "qMRMLSliceWidget":
            return False
        return self.session.onMouse(interactor, event, viewWidget)

    def processViewNodeEvents(self, _view: Any, _event: int, _viewWidget: Any) -> None:
        if self.session:
            self.session.onViewChanged()
