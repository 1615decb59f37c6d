"""Outline a uterine fibroid, measure it and plan HIFU."""

import sys
from pathlib import Path
from typing import Annotated, Any

from slicer.i18n import tr as _
from slicer.parameterNodeWrapper import parameterNodeWrapper
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

if (Path(__file__).parents[1] / "Libs" / "sonocut").is_dir():  # a clone; a build has the packages beside this file
    sys.path.insert(0, str(Path(__file__).parents[1] / "Libs"))

from sonocut.abilities import abilities
from sonocut.kinds import Organ
from sonocut.plan.protocol import MAX_LENGTH_MM
from sonocut_slicer.extension import describeModule
from sonocut_slicer.logic.base import FilePath, SonoCutLogic
from sonocut_slicer.logic.parameters import MOST_KNOWN_AREA, MOST_KNOWN_MM, Between, CommonParameters, withSettings
from sonocut_slicer.panel.widget import SonoCutWidget
from sonocut_slicer.selftest import SelfTest


class FibroidSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        samples = {
            "FibroidPhantom": "fibroid",
            "HifuGuidancePhantom": "pelvis",
            "TreatedFibroidPhantom": "treated_fibroid",
            "ThreeFibroidPhantom": "three_tumours",
        }
        helpText = _("Mark a uterine fibroid in ultrasound to outline it, measure it and plan HIFU.")
        describeModule(
            self, _("Fibroid Segmentation"), helpText, "Xu et al. 2015, doi:10.1371/journal.pone.0125738", samples
        )


@parameterNodeWrapper
@withSettings(Organ.FIBROID)
class FibroidSegmentationParameterNode(CommonParameters):
    """Lengths are in mm. 0 means not entered; so does -1 where 0 is a real choice."""

    knownLength: Annotated[float, Between("knownLength", 0, MOST_KNOWN_MM)] = 0.0
    knownWidth: Annotated[float, Between("knownWidth", 0, MOST_KNOWN_MM)] = 0.0
    expectedArea: Annotated[float, Between("expectedArea", 0, MOST_KNOWN_AREA)] = 0.0
    """In place of the diameters: mm², or pixels while the image is uncalibrated."""
    safetyMargin: Annotated[float, Between("safetyMargin", -1, MAX_LENGTH_MM)] = -1.0
    avoidDistance: Annotated[float, Between("avoidDistance", -1, MAX_LENGTH_MM)] = -1.0
    spotWidth: Annotated[float, Between("spotWidth", 0, MAX_LENGTH_MM)] = 0.0
    spotLength: Annotated[float, Between("spotLength", 0, MAX_LENGTH_MM)] = 0.0
    spotSpacingAcross: Annotated[float, Between("spotSpacingAcross", 0, MAX_LENGTH_MM)] = 0.0
    spotSpacingAlong: Annotated[float, Between("spotSpacingAlong", 0, MAX_LENGTH_MM)] = 0.0
    aperture: Annotated[float, Between("aperture", 0, MAX_LENGTH_MM)] = 0.0
    focalLength: Annotated[float, Between("focalLength", 0, MAX_LENGTH_MM)] = 0.0


class FibroidSegmentationLogic(SonoCutLogic):
    organ = Organ.FIBROID
    parameterClass = FibroidSegmentationParameterNode

    def saveSpots(self, path: FilePath) -> None:
        """Write the focal spots of the plan in view as CSV."""
        self.jobs.exams.saveSpots(Path(path))


class FibroidSegmentationWidget(SonoCutWidget):
    logicClass = FibroidSegmentationLogic


class FibroidSegmentationTest(SelfTest, ScriptedLoadableModuleTest):
    logicClass = FibroidSegmentationLogic
    phantomName = "fibroid"

    def prepare(self, parameters: Any, phantom: Any) -> None:
        if abilities(Organ.FIBROID, parameters.method).needs_area:
            parameters.expectedArea = float(phantom.mask.sum()) * phantom.spacing[0] * phantom.spacing[1]
