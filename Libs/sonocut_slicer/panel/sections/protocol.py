"""The HIFU device's protocol, which is saved under a name and shared as a file."""

import dataclasses
import functools

import qt
from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut.plan.protocol import QUANTITIES, Protocol, read_protocol, write_protocol
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.dialogs import dialogs
from sonocut_slicer.panel.state import PanelState

_SUFFIX = ".json"
_ROWS = (
    (("Margin", "margin_mm"), ("From structures", "avoid_mm")),
    (("Spot width", "spot_across_mm"), ("Spot length", "spot_along_mm")),
    (("Spacing across", "spacing_across_mm"), ("Spacing along", "spacing_along_mm")),
    (("Aperture", "aperture_mm"), ("Focal length", "focal_length_mm")),
    (("Tilt", "tilt_deg"), ("Side tilt", "side_tilt_deg")),
    (("Largest tilt", "max_tilt_deg"),),
)
"""The caption and the name of each field of the protocol. Its tool tip says more."""


class ProtocolTab:
    """The chosen fibroid's. The next fibroid starts with the same."""

    def __init__(self, lesions: Lesions, run: controls.Run) -> None:
        self.title = _("Protocol")
        self._lesions = lesions
        self._protocol = Protocol()
        self._fields: dict[str, controls.NumberField] = {}
        self._name = controls.TextField("protocolName", _("Name"), run, lambda name: self._change(name=name))
        opener = controls.button("openProtocolButton", _("Open..."), _("Use a saved protocol."), run, self._open)
        saver = controls.button("saveProtocolButton", _("Save..."), _("Save it as a file to share."), run, self._save)
        rows = [[widget for caption, name in row for widget in self._field(caption, name, run)] for row in _ROWS]
        self.widget = controls.column(controls.row(self._name.widget, opener, saver), controls.grid(rows))

    def _field(self, caption: str, name: str, run: controls.Run) -> list[qt.QWidget]:
        quantity = QUANTITIES[name]
        field = self._fields[name] = controls.NumberField(name, quantity.unit, run, functools.partial(self._set, name))
        field.widget.toolTip = f"{_(quantity.label)}, in {quantity.unit}"
        return [controls.label(_(caption)), field.widget]

    def _set(self, name: str, value: float | None) -> None:
        quantity = QUANTITIES[name]
        if value is not None and not quantity.low <= value <= quantity.high:
            dataclasses.replace(Protocol(), **{name: value}).check()  # type: ignore[arg-type]
        self._change(**{name: value})

    def _change(self, **values: object) -> None:
        changed = dataclasses.replace(self._protocol, **values)  # type: ignore[arg-type]
        self._lesions.describe(protocol=None if changed == Protocol() else changed)

    def _open(self) -> None:
        if path := dialogs.askToOpen(self.widget, _("Open a protocol"), _("Protocol (*.json)")):
            self._lesions.describe(protocol=read_protocol(path))

    def _save(self) -> str:
        if not self._protocol.name:
            raise SonoCutError(_("Give the protocol a name first."))
        typed = dialogs.askToSave(self.widget, _("Save the protocol"), "protocol.json", _("Protocol (*.json)"))
        if not typed:
            return ""
        path = typed if typed.suffix.lower() == _SUFFIX else typed.with_name(typed.name + _SUFFIX)
        if path != typed and path.exists():  # the dialog asked only about the name as typed
            raise SonoCutError(
                _("The file {path} exists already. Choose it by its whole name to replace it.").format(path=path)
            )
        write_protocol(path, self._protocol)
        return _("Saved {path}").format(path=path)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self._protocol = (state.record.protocol if state.record else None) or Protocol()
        self.widget.enabled = state.record is not None
        self._name.show(self._protocol.name)
        for name, field in self._fields.items():
            field.show(getattr(self._protocol, name))
        self._fields["side_tilt_deg"].widget.enabled = state.image is not None and state.image.ndim == 3
