"""The exam as a whole: what heads its report, and its comparison with an earlier one."""

from collections.abc import Callable

from slicer.i18n import tr as _

from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.dialogs import dialogs
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.store.owners import StoredLesion, StoredView


class ExamTab:
    """Nothing of the patient goes into the report unless it is typed here."""

    def __init__(self, jobs: Jobs, run: controls.Run, goTo: Callable[[StoredView], None]) -> None:
        self.title = _("Exam")
        self._jobs, self._goTo = jobs, goTo
        self._heading = ("", "")
        exams = jobs.exams
        self._title = controls.TextField(
            "examTitle", _("Title of the report"), run, lambda typed: exams.describe(typed, self._heading[1])
        )
        self._date = controls.TextField(
            "examDate", _("Date"), run, lambda typed: exams.describe(self._heading[0], typed)
        )
        openTip = _("Choose the folder of an exported exam, to compare this one with it.")
        opener = controls.button("earlierButton", _("Earlier exam..."), openTip, run, self._openEarlier)
        self._pair = controls.Chooser(
            "pairChooser", _("Which lesion of the earlier exam this one is."), run, self._setPair
        )
        self._figures = controls.paragraph("examText")
        self.widget = controls.column(
            controls.row(self._title.widget, self._date.widget), controls.row(opener, self._pair.widget), self._figures
        )

    def _showChosen(self) -> None:
        if view := self._jobs.selection.choice.view:
            self._goTo(view)

    def _openEarlier(self) -> None:
        if folder := dialogs.askForFolder(self.widget, _("Choose the earlier exam's folder")):
            self._jobs.exams.openEarlier(folder)
            self._showChosen()

    def _setPair(self, earlier: StoredLesion | None) -> None:
        self._jobs.exams.pair(earlier)
        self._showChosen()

    def show(self, state: PanelState) -> None:
        """Show the state."""
        exam, findings = state.exam, state.findings
        self.widget.enabled = bool(state.members.current)
        self._heading = (exam.exam.title, exam.exam.date) if exam else ("", "")
        self._title.show(self._heading[0])
        self._date.show(self._heading[1])
        records = [(watch.lesion.record, watch.lesion) for watch in state.members.earlier]
        choices = [
            (_("Was: {name} {location}").format(name=each.name, location=each.location), lesion)
            for each, lesion in records
        ]
        self._pair.show(
            [(_("Not in the earlier exam"), None), *choices], state.lesion.lesion.earlier if state.lesion else None
        )
        self._pair.widget.enabled = bool(choices) and state.lesion is not None
        growth = findings.growth if findings else None
        rows = [*(growth.rows() if growth else ()), *(exam.rows() if exam else ())]
        self._figures.text = text.figures(rows, [*(growth.notes if growth else ()), *(exam.notes if exam else ())])
