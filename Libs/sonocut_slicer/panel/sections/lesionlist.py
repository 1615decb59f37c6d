"""The exam's lesions, each with its size and what matters most. A click goes to one."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field

import qt
from slicer.i18n import tr as _

from sonocut import colours
from sonocut.headline import Headline, Severity, most_severe
from sonocut.text import with_unit
from sonocut.workflow.findings import ExamFindings, LesionFindings
from sonocut_slicer.display.filing import viewTitle
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.store.owners import StoredView

_NAME, _SIZE, _FINDING = range(3)
_MOST_WIDTHS = (110, 200)
"""Of the name and the size. The finding gets the rest."""
_ROWS_IN_SIGHT = 4
_ROW_PADDING, _CELL_PADDING = 1, 4
_INDENT = "  "


@dataclass(frozen=True)
class _Line:
    """One row: a lesion, or one of its several views."""

    view: StoredView
    name: str
    size: str = ""
    headline: Headline = field(default_factory=Headline)
    isLesion: bool = True


def _sizeText(findings: LesionFindings) -> str:
    volume = "" if findings.volume_ml is None else f" {with_unit(findings.volume_ml, 'ml')}"
    return findings.size_text.replace(" x ", "×") + volume


def _linesOf(watch: LesionWatch, exam: ExamFindings) -> list[_Line]:
    views, name, findings = list(watch.views), watch.lesion.record.name, watch.findings
    if not views:
        return []
    if findings is None:
        lines = [_Line(views[0], name, headline=Headline(_("No outline"), Severity.UNCHECKED))]
    else:
        lines = [_Line(views[0], name, _sizeText(findings), most_severe(exam.headlines_of(findings)))]
    for view, viewWatch in watch.views.items():
        if title := viewTitle(view, views):
            lines.append(_Line(view, _INDENT + title, viewWatch.imageWatch.volume.GetName(), isLesion=False))
    return lines


class LesionList:
    """Only the rows that changed are written again."""

    def __init__(self, run: controls.Run, goTo: Callable[[StoredView], None], rename: Callable[[str], None]) -> None:
        self._run, self._goTo, self._rename = run, goTo, rename
        self._lines: list[_Line] = []
        self._known: dict[LesionWatch, tuple[object, list[_Line]]] = {}
        self._isShowing = False
        self.widget = qt.QTreeWidget()
        self.widget.objectName = "lesionList"
        self.widget.toolTip = _("Click a lesion to go to it. Double-click it to change its name.")
        self.widget.columnCount = len(_MOST_WIDTHS) + 1
        self.widget.headerHidden = True
        self.widget.rootIsDecorated = False
        self.widget.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.widget.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        self.widget.setFixedHeight(_ROWS_IN_SIGHT * (self.widget.fontMetrics().lineSpacing() + _ROW_PADDING))
        self.widget.connect("itemSelectionChanged()", self._onChosen)
        self.widget.connect("itemDoubleClicked(QTreeWidgetItem*,int)", self._onDoubleClick)
        self.widget.connect("itemChanged(QTreeWidgetItem*,int)", self._onRenamed)

    def _onChosen(self) -> None:
        index = self.widget.indexOfTopLevelItem(self.widget.currentItem())
        if not self._isShowing and index >= 0:
            self._run(lambda: self._goTo(self._lines[index].view))

    def _onDoubleClick(self, item: qt.QTreeWidgetItem) -> None:
        if self._lines[self.widget.indexOfTopLevelItem(item)].isLesion:
            self.widget.editItem(item, _NAME)

    def _onRenamed(self, item: qt.QTreeWidgetItem) -> None:
        if not self._isShowing:
            index, typed = self.widget.indexOfTopLevelItem(item), item.text(_NAME)
            # As the row now reads, so that it is written again if the name is refused.
            self._lines[index] = dataclasses.replace(self._lines[index], name=typed)
            self._run(lambda: self._rename(typed.strip()))

    def _currentLines(self, state: PanelState) -> list[_Line]:
        exam, known = state.exam, {}
        if exam is None:
            return []
        for watch in state.members.current:
            stamp = (watch.revision, watch.findings in exam.to_sample, bool(exam.exam.earlier))
            isKnown = watch in self._known and self._known[watch][0] == stamp
            known[watch] = self._known[watch] if isKnown else (stamp, _linesOf(watch, exam))
        self._known = known
        return [line for _stamp, lines in known.values() for line in lines]

    def _write(self, index: int, line: _Line) -> None:
        item = self.widget.topLevelItem(index)
        for column, cell in ((_NAME, line.name), (_SIZE, line.size), (_FINDING, line.headline.text)):
            item.setText(column, cell)
            item.setToolTip(column, f"<p>{text.escaped(cell)}</p>")
        isPlain = line.headline.severity is Severity.PLAIN
        colour = colours.OF_SEVERITY[line.headline.severity].hex
        item.setBackground(_FINDING, qt.QBrush() if isPlain else qt.QBrush(qt.QColor(colour)))
        item.setForeground(_FINDING, qt.QBrush() if isPlain else qt.QBrush(qt.QColor("black")))

    def _addRow(self) -> None:
        item = qt.QTreeWidgetItem()
        item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable | qt.Qt.ItemIsEditable)
        self.widget.addTopLevelItem(item)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        lines = self._currentLines(state)
        self._isShowing = True
        if len(lines) != len(self._lines):
            self.widget.clear()
            self._lines = []
            for _line in lines:
                self._addRow()
        for index, line in enumerate(lines):
            if index >= len(self._lines) or line != self._lines[index]:
                self._write(index, line)
        for column, most in enumerate(_MOST_WIDTHS):
            width = min(self.widget.sizeHintForColumn(column) + _CELL_PADDING, most)
            self.widget.setColumnWidth(column, width)
        self._lines = lines
        self._select(state.view.view if state.view else None)
        self._isShowing = False

    def _select(self, view: StoredView | None) -> None:
        current = self.widget.indexOfTopLevelItem(self.widget.currentItem())
        if current >= 0 and self._lines[current].view == view and self.widget.selectedItems():
            return
        index = next((index for index, line in enumerate(self._lines) if line.view == view), None)
        if index is None:
            self.widget.clearSelection()
        else:
            self.widget.setCurrentItem(self.widget.topLevelItem(index))
