"""What matters now, always in sight: the findings that ask for something, and an error, a doubt or the next step."""

from collections.abc import Callable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from sonocut.calibration import Calibration
from sonocut.headline import Headline, Severity, by_severity
from sonocut.plan.status import PathStatus
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.runner import Message
from sonocut_slicer.panel.state import PanelState

_PERCENT = 100


def _headlines(state: PanelState) -> tuple[Headline, ...]:
    """The chosen lesion's, and those of the frame in view, which on a cine need not be the measured one."""
    ofLesion = state.exam.headlines_of(state.findings) if state.exam and state.findings else ()
    isMeasured = state.view is not None and state.view.shown is state.view.measured
    return by_severity((*ofLesion, *(state.shown.headlines if state.shown and not isMeasured else ())))


def _firstStep(image: SceneImage, calibration: Calibration | None) -> str:
    if image.ndim == 2:
        return _("Press Calipers or Box, and mark the lesion.")
    if calibration is None or calibration.spacing is None:
        return _("If these slices are a cine's frames, say so under Image. Then press Box, and mark the lesion.")
    return _("Press Box, and mark the lesion in any view.")


def _nextStep(state: PanelState) -> str:
    if state.image is None:
        return state.problem or _("Load an ultrasound image, or a phantom from Sample Data.")
    if state.view is None:
        return _firstStep(state.image, state.calibration)
    if state.shown is None:
        return state.view.problem
    if problem := state.shown.review_reason or state.planProblem:
        return problem
    if state.shown.calibration.spacing is None:
        return _("Sizes are in pixels until you press Calibrate.")
    path = state.shown.biopsy.path if state.shown.biopsy else None
    if path is not None and path.status.severity is Severity.BLOCKED:
        return _("Drag the entry elsewhere, or press Propose under Biopsy.")
    if path is not None and path.status is PathStatus.TRACHEA_NOT_MARKED:
        return _("Mark the trachea, and any vessel, under Biopsy.")
    findings = state.findings
    nearThresholds = findings.tirads.near_thresholds if findings and findings.tirads else ()
    if notes := (*nearThresholds, *state.shown.notes):
        return notes[0]
    if findings and findings.may_be_too_small:
        if state.shown.view.plane is None:
            return _("Say which plane this is and add a view of the other, or export.")
        return _("Add a view of the other plane, or export.")
    return _("Check the outline, and then export the exam.")


class Status:
    """One row: the text and its button, or else the progress of long work."""

    def __init__(self, run: controls.Run, accept: Callable[[], None], cancel: Callable[[], None]) -> None:
        self._report: Path | None = None
        self._text = controls.StatusBox("statusText")
        self._bar = qt.QProgressBar()
        self._bar.objectName = "progressBar"
        self._cancel = controls.bareButton("cancelButton", _("Cancel"), _("Stop, and change nothing."))
        self._cancel.connect("clicked()", cancel)  # not through `run`, which is busy with the work to stop
        acceptTip = _("You have looked at the outline, and it is right as it is.")
        self._accept = controls.button("acceptButton", _("Accept"), acceptTip, run, accept)
        self._open = controls.button("reportButton", _("Open report"), _("In your browser."), run, self._openReport)
        self.widget = controls.row(self._text.widget, self._bar, self._cancel, self._accept, self._open)
        self.widget.setFixedHeight(self._text.height)
        self.showProgress(None)

    def _openReport(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._report)))

    def showProgress(self, share: float | None) -> None:
        """Show how far long work has come, or with None that none is running."""
        isRunning = share is not None
        self._text.widget.visible = not isRunning
        self._bar.visible = self._cancel.visible = isRunning
        if share is not None:
            self._bar.value = round(_PERCENT * share)
            self._accept.visible = self._open.visible = False

    def show(self, state: PanelState, message: Message, hint: str) -> None:
        """Show the state, with what the last action said and what the active tool wants."""
        headlines = _headlines(state)
        sentence = text.escaped(message.text or hint or _nextStep(state))
        if message.isError or state.problem:
            html = f"{text.chip(Headline(_('Error'), Severity.BLOCKED))} {sentence} {text.chips(headlines)}"
        else:
            html = f"{text.chips(headlines)} {sentence}"
        self._text.show(html)
        self._report = message.report
        self._open.visible = message.report is not None
        self._accept.visible = message.report is None and bool(state.shown and state.shown.review_reason)
