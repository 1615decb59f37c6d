"""Everything that is said about one lesion: what the panels, the command and the report all show."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from sonocut.calibration import Calibration
from sonocut.measurement import Measurements
from sonocut.write.text import Row

if TYPE_CHECKING:
    from sonocut.plan.biopsy import BiopsyPlan
    from sonocut.plan.hifu import HifuPlan
    from sonocut.plan.tirads import Tirads


@dataclass(frozen=True)
class Summary:
    """An outline on its frame or volume, with its figures and any plans."""

    title: str
    image: np.ndarray
    mask: np.ndarray
    calibration: Calibration
    measurements: Measurements
    method: str
    settings: dict[str, Any]
    review_reason: str = ""
    biopsy: "BiopsyPlan | None" = None
    tirads: "Tirads | None" = None
    hifu: "HifuPlan | None" = None
    avoid: dict[str, np.ndarray] = field(default_factory=dict)

    def plan_rows(self) -> list[Row]:
        """The figures of every plan."""
        return [row for plan in (self.biopsy, self.tirads, self.hifu) if plan for row in plan.rows()]

    def facts(self) -> dict[str, Any]:
        """The outline's figures and how far to trust them, by name."""
        return {
            **self.measurements.figures(),
            "method": self.method,
            "needs_review": bool(self.review_reason),
            "review_reason": self.review_reason,
            "uncalibrated_reason": self.calibration.reason,
        }
