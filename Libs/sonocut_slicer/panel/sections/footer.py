"""Export, and the rarer ways in and out."""

import functools
import itertools
from pathlib import Path

import slicer
from slicer.i18n import tr as _

from sonocut.write.findings import findings_text
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.logic.segmentsearch import freeSegments
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.dialogs import dialogs, isForOneExam
from sonocut_slicer.panel.runner import Message
from sonocut_slicer.panel.state import PanelState

_MORE_WIDTH = 90


def _folderFor(chosen: Path) -> Path:
    """The chosen folder if it is empty or holds an exam; otherwise a new one in it."""
    if isForOneExam(chosen):
        return chosen
    candidates = (chosen / f"SonoCut exam {number}" for number in itertools.count(1))
    return next(folder for folder in candidates if not folder.exists())


class Footer:
    """One row at the bottom."""

    def __init__(self, jobs: Jobs, run: controls.Run) -> None:
        self._jobs = jobs
        self._image: SceneImage | None = None
        exportTip = _("Save the report, the findings as text, the tables and the outlines in one folder.")
        self._export = controls.button("exportButton", _("Export..."), exportTip, run, self._exportExam)
        self._menu = controls.Menu(run, self._entries)
        more = self._menu.button("moreButton", _("Copy the findings, open an exam, or take a segment as a lesion."))
        more.text = _("More")
        more.setFixedWidth(_MORE_WIDTH)
        self.widget = controls.row(self._export, more)

    def _exportExam(self) -> Message:
        chosen = dialogs.askForFolder(self.widget, _("Choose a folder for the exam"))
        if not chosen:
            return Message()
        export = self._jobs.exams.export(_folderFor(chosen))
        saved = _("Saved in {folder}.").format(folder=export.report.parent)
        inDatabase = _("The DICOM files are in the database too.") if self._jobs.exams.index(export) else ""
        return Message(" ".join(filter(None, (saved, inDatabase, *export.notes))), report=export.report)

    def _copyFindings(self) -> str:
        slicer.app.clipboard().setText(findings_text(self._jobs.exams.findings()))
        return _("The findings are on the clipboard.")

    def _openExam(self) -> None:
        if folder := dialogs.askForFolder(self.widget, _("Choose the exam's folder")):
            self._jobs.exams.open(folder)

    def _entries(self) -> list[controls.MenuEntry]:
        entries = [
            controls.MenuEntry(_("Copy the findings as text"), self._copyFindings),
            controls.MenuEntry(_("Open an exported exam..."), self._openExam),
        ]
        for segment in freeSegments(self._image) if self._image else ():
            adopt = functools.partial(self._jobs.lesions.adoptSegment, segment.node, segment.segmentId)
            entries.append(
                controls.MenuEntry(_("Take the segment {name} as a lesion").format(name=segment.name), adopt)
            )
        return entries

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self._image = state.image
        self._export.enabled = bool(state.exam and state.exam.lesions)
