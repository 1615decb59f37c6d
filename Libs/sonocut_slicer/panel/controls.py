"""Plain Qt widgets, set up for the panel. None of them ever asks for more width than it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import qt
from slicer.i18n import tr as _

from sonocut.errors import SonoCutError

Value = TypeVar("Value")
Action = Callable[[], object]
Run = Callable[[Action], None]
"""Runs an action, and shows its error to the user."""

_SPACING = 4
_LEAST_COMBO_LETTERS = 4
_STATUS_LINES, _STATUS_PADDING = 3, 12


def _filled(layoutClass: Any, widgets: Sequence[qt.QWidget]) -> qt.QWidget:
    holder = qt.QWidget()
    layout = layoutClass(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(_SPACING)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def row(*widgets: qt.QWidget) -> qt.QWidget:
    """Widgets side by side."""
    return _filled(qt.QHBoxLayout, widgets)


def column(*widgets: qt.QWidget) -> qt.QWidget:
    """Widgets one below the other."""
    return _filled(qt.QVBoxLayout, widgets)


def grid(rows: Sequence[Sequence[qt.QWidget]]) -> qt.QWidget:
    """Widgets in rows and columns."""
    holder = _filled(qt.QGridLayout, ())
    for rowIndex, widgets in enumerate(rows):
        for columnIndex, widget in enumerate(widgets):
            holder.layout().addWidget(widget, rowIndex, columnIndex)
    return holder


def label(text: str) -> qt.QLabel:
    """A short caption."""
    caption = qt.QLabel(text)
    caption.setTextFormat(qt.Qt.PlainText)
    caption.setSizePolicy(qt.QSizePolicy.Maximum, qt.QSizePolicy.Preferred)
    return caption


def paragraph(name: str = "") -> qt.QLabel:
    """Rich text that wraps."""
    text = qt.QLabel()
    text.objectName = name
    text.wordWrap = True
    text.setTextFormat(qt.Qt.RichText)
    text.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
    return text


def bareButton(name: str, text: str, toolTip: str) -> qt.QPushButton:
    """A button that does nothing yet. Tests and scripts find it by its name."""
    pushButton = qt.QPushButton(text)
    pushButton.objectName = name
    pushButton.toolTip = toolTip
    return pushButton


def button(name: str, text: str, toolTip: str, run: Run, action: Action) -> qt.QPushButton:
    """A button that runs an action."""
    pushButton = bareButton(name, text, toolTip)
    pushButton.connect("clicked()", lambda: run(action))
    return pushButton


def checkBox(name: str, text: str, toolTip: str, run: Run, action: Callable[[bool], object]) -> qt.QCheckBox:
    """A tick box whose action hears only of the user's own clicks."""
    box = qt.QCheckBox(text)
    box.objectName = name
    box.toolTip = toolTip
    box.connect("clicked(bool)", lambda isTicked: run(lambda: action(isTicked)))
    return box


class Chooser(Generic[Value]):
    """A list of values to choose one from. Its action hears only of the user's own choices."""

    def __init__(self, name: str, toolTip: str, run: Run, action: Callable[[Value], object]) -> None:
        self.widget = qt.QComboBox()
        self.widget.objectName = name
        self.widget.toolTip = toolTip
        self.widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.widget.minimumContentsLength = _LEAST_COMBO_LETTERS
        self.widget.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Fixed)
        self.widget.connect("activated(int)", lambda index: run(lambda: action(self._choices[index][1])))
        self._choices: list[tuple[str, Value]] = []

    def show(self, choices: Sequence[tuple[str, Value]], current: Value | None) -> None:
        """List these texts with their values."""
        if [text for text, _value in choices] != [text for text, _value in self._choices]:
            self.widget.clear()
            self.widget.addItems([text for text, _value in choices])
        self._choices = list(choices)
        values = [value for _text, value in choices]
        self.widget.currentIndex = values.index(current) if current in values else -1  # type: ignore[arg-type]


class Slider:
    """A whole number from 0. Its action hears only of the user's own moves."""

    def __init__(self, name: str, toolTip: str, run: Run, action: Callable[[int], object]) -> None:
        self.widget = qt.QSlider(qt.Qt.Horizontal)
        self.widget.objectName = name
        self.widget.toolTip = toolTip
        self.widget.connect("valueChanged(int)", lambda value: run(lambda: action(value)))

    def show(self, value: int, maximum: int) -> None:
        """Show a number."""
        self.widget.blockSignals(True)
        self.widget.maximum, self.widget.value = maximum, value
        self.widget.blockSignals(False)


class StatusBox:
    """Three lines of rich text. The height is fixed, so that nothing below it ever moves."""

    def __init__(self, name: str) -> None:
        self.widget = qt.QTextEdit()
        self.widget.objectName = name
        self.widget.readOnly = True
        self.widget.setFocusPolicy(qt.Qt.NoFocus)
        self.height = _STATUS_LINES * self.widget.fontMetrics().lineSpacing() + _STATUS_PADDING
        self.widget.setFixedHeight(self.height)
        self._html = ""

    def show(self, html: str) -> None:
        """Show a text. The same one again keeps the place that the user has scrolled to."""
        if html != self._html:
            self._html = html
            self.widget.setHtml(html)


class TextField:
    """A line of text. Its action hears of it once the user has finished typing."""

    def __init__(self, name: str, placeholder: str, run: Run, action: Callable[[str], object]) -> None:
        self.widget = qt.QLineEdit()
        self.widget.objectName = name
        self.widget.placeholderText = placeholder
        self.widget.connect("editingFinished()", self._onFinished)
        self._run, self._action = run, action

    def _onFinished(self) -> None:
        if self.widget.modified:
            self.widget.modified = False
            typed = self.widget.text.strip()
            self._run(lambda: self._action(typed))

    def show(self, text: str) -> None:
        """Show a text, unless the user is typing another."""
        if not self.widget.modified and self.widget.text != text:
            self.widget.text = text


def parsedNumber(typed: str) -> float | None:
    """A number with a decimal point or comma; None for no text."""
    if not typed:
        return None
    try:
        number = float(typed.replace(",", "."))
    except ValueError:
        number = float("nan")
    if not abs(number) < float("inf"):
        raise SonoCutError(_("{typed} is not a number.").format(typed=typed))
    return number


class NumberField:
    """A number that may be left empty."""

    def __init__(self, name: str, placeholder: str, run: Run, action: Callable[[float | None], object]) -> None:
        self._field = TextField(name, placeholder, run, lambda typed: action(parsedNumber(typed)))
        self.widget = self._field.widget

    def show(self, value: float | None) -> None:
        """Show a number, or nothing."""
        self._field.show("" if value is None else f"{value:g}")


@dataclass(frozen=True)
class MenuEntry:
    """One line of a menu."""

    text: str
    action: Action


class Menu:
    """A menu that asks for its entries each time that it opens."""

    def __init__(self, run: Run, listEntries: Callable[[], list[MenuEntry]]) -> None:
        self._run, self._listEntries = run, listEntries
        self._menu = qt.QMenu()
        self._menu.connect("aboutToShow()", self._fill)

    def button(self, name: str, toolTip: str) -> qt.QPushButton:
        """A button that opens it."""
        opener = bareButton(name, "", toolTip)
        opener.setMenu(self._menu)
        return opener

    def _fill(self) -> None:
        self._menu.clear()
        entries = self._listEntries()
        for entry in entries:
            item = self._menu.addAction(entry.text.replace("&", "&&"))
            item.connect("triggered()", lambda entry=entry: self._run(entry.action))
        if not entries:
            self._menu.addAction(_("Nothing to choose")).enabled = False
