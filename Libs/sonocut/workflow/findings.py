"""What is derived from an exam: its measurements, scores and plans."""

from dataclasses import dataclass

from sonocut.calibration import Calibration
from sonocut.measurement import Measurements
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.plan.biopsy import BiopsyPlan
from sonocut.plan.hifu import HifuPlan
from sonocut.plan.tirads import Tirads


@dataclass(frozen=True, eq=False)
class ViewFindings:
    """The figures of one view."""

    view: View
    calibration: Calibration
    measurements: Measurements
    biopsy: BiopsyPlan | None = None
    hifu: HifuPlan | None = None
    plan_problem: str = ""
    """Why a plan that was asked for is missing."""


@dataclass(frozen=True, eq=False)
class LesionFindings:
    """The figures of one lesion, from all of its views."""

    lesion: Lesion
    views: tuple[ViewFindings, ...]
    diameters_mm: tuple[float, ...]
    """Three from a volume or from two planes, two from one plane, and none while uncalibrated."""
    volume_ml: float | None
    tirads: Tirads | None = None
    tirads_problem: str = ""
    """Why the worksheet's choices cannot be scored."""


@dataclass(frozen=True, eq=False)
class ExamFindings:
    """The figures of a whole exam."""

    exam: Exam
    lesions: tuple[LesionFindings, ...]
