"""The parts of a panel that are built from data."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any

import qt
from slicer.i18n import tr as _

from sonocut.settings import METHODS, Setting, declared
from sonocut.write.text import with_unit
from sonocut_slicer.parameters import camelCase

WARNING = "#d9730d"


def rowsHtml(rows: Iterable[Sequence[Any]], notes: Iterable[str] = ()) -> str:
    """Notes, then figures, for a rich-text label. Names in them stay text."""
    cells = "".join(
        f"<tr><td>{html.escape(_(label))}</td><td align='right'>{html.escape(with_unit(value, unit))}</td></tr>"
        for label, value, unit in rows
    )
    warnings = "".join(f"<p style='color:{WARNING}'>{html.escape(note)}</p>" for note in notes)
    return warnings + (f"<table width='100%'>{cells}</table>" if cells else "")


def _field(setting: Setting) -> Any:
    if isinstance(setting.default, str):
        return qt.QComboBox() if setting.choices else qt.QLineEdit()
    if isinstance(setting.default, int):
        field = qt.QSpinBox()
    else:
        field = qt.QDoubleSpinBox()
        field.decimals, field.singleStep = 3, 10.0 ** math.floor(math.log10(setting.default / 2))
    field.keyboardTracking = False
    field.suffix = f" {setting.unit}" if setting.unit else ""
    return field


class SettingsForm:
    """A row for each of an organ's settings, of which only the chosen method's show."""

    def __init__(self, organ: str, container: Any) -> None:
        self._used = {method: declared(organ, method).keys() for method in METHODS}
        self._rows, self._method = {}, ""
        for name, setting in declared(organ).items():
            row, field = qt.QWidget(), _field(setting)
            field.objectName = f"{camelCase(name)}Field"
            field.setProperty("SlicerParameterName", camelCase(name))
            row.toolTip = _(setting.help) + (
                " " + _("Default: {value}.").format(value=setting.default) if setting.default != "" else ""
            )
            layout = qt.QHBoxLayout(row)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.addWidget(qt.QLabel(_(setting.label) + (f" ({setting.symbol})" if setting.symbol else "")), 1)
            layout.addWidget(field, 1)
            container.layout().addWidget(row)
            self._rows[name] = row

    def showOnly(self, method: str) -> None:
        """Hide the settings that a method does not use."""
        if method != self._method:
            self._method = method
            for name, row in self._rows.items():
                row.visible = name in self._used[method]
