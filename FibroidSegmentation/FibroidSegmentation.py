"""Outline a uterine fibroid from a box, measure it and plan HIFU."""

import sys
from pathlib import Path
from typing import Annotated, Any

from slicer.i18n import tr as _
from slicer.parameterNodeWrapper import parameterNodeWrapper
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

if (Path(__file__).parents[1] / "Libs" / "sonocut").is_dir():  # a clone; a build has the packages beside this file
    sys.path.insert(0, str(Path(__file__).parents[1] / "Libs"))

import sonocut_slicer as work
from sonocut.errors import SonoCutError
from sonocut_slicer.extension import describeModule
from sonocut_slicer.logic import FilePath, SonoCutLogic
from sonocut_slicer.panel import SonoCutWidget
from sonocut_slicer.parameters import Between, CommonParameters, withSettings
from sonocut_slicer.selftest import SelfTest


class FibroidSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        samples = {
            "FibroidPhantom": "fibroid",
            "HifuGuidancePhantom": "hifu_frame",
            "ThreeFibroidPhantom": "three_tumours",
        }
        helpText = _("Draw a box round a uterine fibroid in ultrasound to outline it, measure it and plan HIFU.")
        describeModule(
            self, _("Fibroid Segmentation"), helpText, "Xu et al. 2015, doi:10.1371/journal.pone.0125738", samples
        )


@parameterNodeWrapper
@withSettings("fibroid")
class FibroidSegmentationParameterNode(CommonParameters):
    """Lengths are in mm. 0 means not entered; so does -1 where 0 is a real choice."""

    knownLength: Annotated[float, Between("knownLength", 0, 500)] = 0.0
    knownWidth: Annotated[float, Between("knownWidth", 0, 500)] = 0.0
    expectedArea: Annotated[float, Between("expectedArea", 0, 1e8)] = 0.0
    """In place of the diameters: mm², or pixels while the image is uncalibrated."""
    safetyMargin: Annotated[float, Between("safetyMargin", -1, 100)] = -1.0
    avoidDistance: Annotated[float, Between("avoidDistance", -1, 100)] = -1.0
    spotWidth: Annotated[float, Between("spotWidth", 0, 100)] = 0.0
    spotLength: Annotated[float, Between("spotLength", 0, 100)] = 0.0
    spotSpacingAcross: Annotated[float, Between("spotSpacingAcross", 0, 100)] = 0.0
    spotSpacingAlong: Annotated[float, Between("spotSpacingAlong", 0, 100)] = 0.0


class FibroidSegmentationLogic(SonoCutLogic):
    organ = "fibroid"
    parameterClass = FibroidSegmentationParameterNode
    perLesion = ("knownLength", "knownWidth", "expectedArea")

    def knownSize(self, parameters: Any) -> dict[str, Any]:
        diameters = tuple(filter(None, (parameters.knownLength, parameters.knownWidth)))
        return {"knownDiameters": diameters, "expectedArea": parameters.expectedArea}

    def missing(self, parameters: Any) -> str:
        needsSize = (
            parameters.method == "paper" and not parameters.regions and not any(self.knownSize(parameters).values())
        )
        return super().missing(parameters) or (
            _("Enter the tumour's known size: Xu's method needs it.") if needsSize else ""
        )

    def planInputs(self, parameters: Any) -> dict[str, Any]:
        protocol = {
            "margin_mm": parameters.safetyMargin if parameters.safetyMargin >= 0 else None,
            "spot_mm": [parameters.spotWidth, parameters.spotLength],
            "spot_spacing_mm": [parameters.spotSpacingAcross, parameters.spotSpacingAlong],
            "avoid_mm": parameters.avoidDistance if parameters.avoidDistance >= 0 else None,
        }
        return {"hifu": protocol}

    def plan(self) -> Any:
        protocol = self.planInputs(self.getParameterNode())["hifu"]
        if protocol["margin_mm"] is None or not all(protocol["spot_mm"] + protocol["spot_spacing_mm"]):
            raise SonoCutError(
                _("Enter the safety margin, the spot size and the spot spacing from the device's protocol.")
            )
        return super().plan()

    def saveSpots(self, path: FilePath) -> None:
        """Write the current plan's focal spots as CSV."""
        work.export.save(self.lesion(), self.organ, "spots", Path(path))


class FibroidSegmentationWidget(SonoCutWidget):
    logicClass = FibroidSegmentationLogic

    def setupOrgan(self) -> None:
        self.onSave("spotsButton", _("Table (*.csv)"), "focal-spots.csv", self.logic.saveSpots)

    def updateOrgan(self, source: Any) -> None:
        calibrated = source is None or work.rescale.calibrationAt(source, self.parameters.inputROI).spacing is not None
        self.ui.diametersRow.visible = calibrated or bool(self.parameters.knownLength or self.parameters.knownWidth)
        self.ui.areaRow.visible = not calibrated or bool(self.parameters.expectedArea)
        self.ui.areaSpinBox.suffix = " mm²" if calibrated else " px"


class FibroidSegmentationTest(SelfTest, ScriptedLoadableModuleTest):
    logicClass = FibroidSegmentationLogic
    phantomName = "fibroid"

    def prepare(self, parameters: Any, phantom: Any) -> None:
        if parameters.method == "paper":
            parameters.expectedArea = float(phantom.mask.sum()) * phantom.spacing[0] * phantom.spacing[1]
