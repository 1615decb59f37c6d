"""Where the chosen lesion lies and which plane its view is, a further view of it, and its removal."""

from collections.abc import Sequence

import qt
from slicer.i18n import tr as _

from sonocut.kinds import Plane
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.store.owners import StoredLesion

_PLANE_WIDTH = 96


class LesionRow:
    """One row below the list."""

    def __init__(self, lesions: Lesions, tools: Tools, run: controls.Run, locations: Sequence[str]) -> None:
        self._lesions, self._tools, self._run = lesions, tools, run
        self._lesion: StoredLesion | None = None
        self._choices = [(_(location), _(location)) for location in locations]
        self._location = controls.Chooser("locationChooser", _("Choose a place, or type one."), run, self._setLocation)
        self._location.widget.editable = True
        self._location.widget.setInsertPolicy(qt.QComboBox.NoInsert)
        self._typed = self._location.widget.lineEdit()
        self._typed.placeholderText = _("Location")
        self._typed.connect("editingFinished()", self._onTyped)
        planeTip = _("A transverse and a sagittal view give three diameters and a volume.")
        self._plane = controls.Chooser[Plane | None](
            "planeChooser", planeTip, run, lambda plane: lesions.describeView(plane=plane)
        )
        self._plane.widget.setFixedWidth(_PLANE_WIDTH)
        addTip = _(
            "The next box or calipers show this lesion in another plane: on another image, or in the other pane."
        )
        self._add = controls.button("addViewButton", _("Add view"), addTip, run, self._toggleJoining)
        self._add.checkable = True
        removeTip = _("Remove this view, and the lesion if it has no other. Undo brings it back.")
        self._remove = controls.button("removeButton", _("Remove"), removeTip, run, lesions.removeView)
        self.widget = controls.row(self._location.widget, self._plane.widget, self._add, self._remove)

    def _setLocation(self, location: str) -> None:
        self._lesions.describe(location=location)

    def _onTyped(self) -> None:
        if self._typed.modified:
            self._typed.modified = False
            typed = self._typed.text.strip()
            self._run(lambda: self._setLocation(typed))

    def _toggleJoining(self) -> None:
        self._tools.joining = None if self._tools.joining else self._lesion

    def show(self, state: PanelState) -> None:
        """Show the state."""
        record, hasLesion = state.record, state.lesion is not None
        self._lesion = state.lesion.lesion if state.lesion else None
        location = record.location if record else ""
        if not self._typed.modified:
            self._location.show(self._choices, location)
            self._typed.text = location
        planes = [(_("Plane?"), None), *((_(plane.capitalize()), plane) for plane in Plane)]
        self._plane.show(planes, state.view.view.record.plane if state.view else None)
        self._location.widget.enabled = self._remove.enabled = hasLesion
        self._plane.widget.enabled = hasLesion and state.image is not None and state.image.ndim == 2
        self._add.checked = self._tools.joining is not None
        self._add.enabled = hasLesion or self._add.checked
