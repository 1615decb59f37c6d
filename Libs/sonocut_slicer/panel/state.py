"""What the panel shows, read once for all of its sections."""

from dataclasses import dataclass, field
from typing import Protocol

import qt
from slicer import vtkMRMLVolumeNode
from slicer.i18n import tr as _

from sonocut.calibration import Calibration
from sonocut.errors import SonoCutError
from sonocut.workflow.findings import ExamFindings, LesionFindings, ViewFindings
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.logic.membership import Members
from sonocut_slicer.store.owners import checkFormat
from sonocut_slicer.store.records import LesionRecord


class Section(Protocol):
    """One part of the panel."""

    widget: qt.QWidget

    def show(self, state: "PanelState") -> None:
        """Show the state."""


@dataclass(frozen=True, eq=False)
class PanelState:
    """One module's choice, and what is known of it."""

    volume: vtkMRMLVolumeNode | None = None
    image: SceneImage | None = None
    problem: str = ""
    """Why there is a volume but no image."""
    calibration: Calibration | None = None
    view: ViewWatch | None = None
    lesion: LesionWatch | None = None
    members: Members = field(default_factory=Members)
    exam: ExamFindings | None = None

    @classmethod
    def of(cls, jobs: Jobs) -> "PanelState":
        """As the scene is now."""
        choice = jobs.selection.choice
        if choice.volume is None:
            return cls()
        view = jobs.follower.watchOf(choice.view) if choice.view else None
        lesion = jobs.follower.lesions.get(choice.view.lesion) if choice.view else None
        try:
            if view is None:
                checkFormat()
            image, members = jobs.selection.image(), jobs.exams.members()
            exam = jobs.exams.shownFindings(members)
            return cls(choice.volume, image, "", jobs.calibrating.calibration(), view, lesion, members, exam)
        except SonoCutError as error:
            return cls(choice.volume, problem=str(error))

    @property
    def record(self) -> LesionRecord | None:
        """What is entered for the chosen lesion."""
        return self.lesion.lesion.record if self.lesion else None

    @property
    def findings(self) -> LesionFindings | None:
        """The chosen lesion's figures."""
        return self.lesion.findings if self.lesion else None

    @property
    def lacksBeam(self) -> bool:
        """Whether the image is a volume whose beam's direction is not known."""
        return self.shown is not None and self.shown.view.frame is None and self.shown.view.image.beam(None) is None

    @property
    def planProblem(self) -> str:
        """Why the plan that was asked for is missing."""
        if self.shown is None or not self.shown.plan_problem:
            return ""
        if self.lacksBeam:
            return str(_("A plan in a volume needs the beam's direction. Draw it under Image."))
        return self.shown.plan_problem

    @property
    def shown(self) -> ViewFindings | None:
        """Its figures on the frame in view."""
        return self.view.shown if self.view else None
