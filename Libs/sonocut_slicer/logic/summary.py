"""What `SonoCutLogic.summary` gives a script."""

from dataclasses import dataclass

import numpy as np

from sonocut.calibration import Calibration
from sonocut.measurement import Measurements
from sonocut.plan.biopsy_plan import BiopsyPlan
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.plan.tirads import Tirads
from sonocut.text import Row
from sonocut.workflow.findings import LesionFindings, ViewFindings


@dataclass(frozen=True, eq=False)
class Summary:
    """The chosen lesion on the frame in view."""

    mask: np.ndarray
    calibration: Calibration
    measurements: Measurements
    review_reason: str
    biopsy: BiopsyPlan | None
    hifu: HifuPlan | None
    tirads: Tirads | None
    lesion: LesionFindings
    """What all of its views give together."""

    @classmethod
    def of(cls, lesion: LesionFindings, shown: ViewFindings) -> "Summary":
        """From a lesion's findings and those of the frame in view."""
        outline = shown.view.outline
        plans = (shown.biopsy, shown.hifu, lesion.tirads)
        return cls(outline.mask.copy(), shown.calibration, shown.measurements, shown.review_reason, *plans, lesion)

    def plan_rows(self) -> list[Row]:
        """Label, value and unit of each figure of the plans and the worksheet."""
        return [row for plan in (self.biopsy, self.tirads, self.hifu) if plan for row in plan.rows()]
