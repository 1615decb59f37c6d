"""Outline a thyroid nodule, measure it and plan a needle biopsy."""

import sys
from pathlib import Path
from typing import Annotated, Any

import slicer
from slicer.i18n import tr as _
from slicer.parameterNodeWrapper import parameterNodeWrapper
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

if (Path(__file__).parents[1] / "Libs" / "sonocut").is_dir():  # a clone; a build has the packages beside this file
    sys.path.insert(0, str(Path(__file__).parents[1] / "Libs"))

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.plan.features import POINTS
from sonocut_slicer.extension import describeModule
from sonocut_slicer.logic.base import SonoCutLogic
from sonocut_slicer.logic.parameters import CommonParameters, OneOf, withSettings
from sonocut_slicer.mrml.nodes import inScene
from sonocut_slicer.panel.widget import SonoCutWidget
from sonocut_slicer.selftest import SelfTest


class ThyroidNcut(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        samples = {"NeckPhantom": "neck", "NodulePhantom": "nodule", "GrownNodulePhantom": "grown_nodule"}
        helpText = _("Mark a thyroid nodule in ultrasound to outline it, measure it and plan a needle biopsy.")
        describeModule(self, _("Thyroid Ncut"), helpText, "Zhao et al. 2013, doi:10.1186/2047-2501-1-5", samples)


@parameterNodeWrapper
@withSettings(Organ.NODULE)
class ThyroidNcutParameterNode(CommonParameters):
    """An empty TI-RADS feature is not chosen yet."""

    partitionROI: slicer.vtkMRMLMarkupsROINode
    composition: Annotated[str, OneOf("composition", ["", *POINTS["composition"]])] = ""
    echogenicity: Annotated[str, OneOf("echogenicity", ["", *POINTS["echogenicity"]])] = ""
    shape: Annotated[str, OneOf("shape", ["", *POINTS["shape"]])] = ""
    margin: Annotated[str, OneOf("margin", ["", *POINTS["margin"]])] = ""
    transverse: bool = False
    fociNone: bool = False
    fociCometTail: bool = False
    fociMacro: bool = False
    fociRim: bool = False
    fociPunctate: bool = False


class ThyroidNcutLogic(SonoCutLogic):
    organ = Organ.NODULE
    parameterClass = ThyroidNcutParameterNode

    def writePartition(self) -> None:
        """Write Zhao's partition of `partitionROI`, or else of `inputROI`, as segments."""
        parameters = self.getParameterNode()
        roi = inScene(parameters.partitionROI) or inScene(parameters.inputROI)
        if roi is None:
            raise SonoCutError(_("Draw a box round the area to partition."))
        parameters.outputSegmentation = self.jobs.partition.write(roi, inScene(parameters.outputSegmentation))

    def nameRegion(self, world: Any, name: str) -> None:
        """Name the partition's region at a world position "nodule", "gland" or "trachea"."""
        self.jobs.partition.name(world, name)


class ThyroidNcutWidget(SonoCutWidget):
    logicClass = ThyroidNcutLogic


class ThyroidNcutTest(SelfTest, ScriptedLoadableModuleTest):
    logicClass = ThyroidNcutLogic
    phantomName = "neck"
