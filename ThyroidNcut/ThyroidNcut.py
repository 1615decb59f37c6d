"""Outline a thyroid nodule from a box, measure it and plan a needle biopsy."""

import sys
from pathlib import Path
from typing import Annotated, Any

import slicer
from slicer.i18n import tr as _
from slicer.parameterNodeWrapper import parameterNodeWrapper
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

if (Path(__file__).parents[1] / "Libs" / "sonocut").is_dir():  # a clone; a build has the packages beside this file
    sys.path.insert(0, str(Path(__file__).parents[1] / "Libs"))

import sonocut_slicer as work
from sonocut.errors import SonoCutError
from sonocut.plan.tirads import POINTS
from sonocut_slicer.extension import describeModule
from sonocut_slicer.logic import SonoCutLogic
from sonocut_slicer.nodes import inScene
from sonocut_slicer.packages import ensureScikitImage
from sonocut_slicer.panel import SonoCutWidget
from sonocut_slicer.parameters import CommonParameters, OneOf, withSettings
from sonocut_slicer.selftest import SelfTest

_FEATURES = ("composition", "echogenicity", "shape", "margin", "transverse")
_FOCI = dict(zip(("fociNone", "fociCometTail", "fociMacro", "fociRim", "fociPunctate"), POINTS["foci"], strict=True))


class ThyroidNcut(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        samples = {"NeckPhantom": "neck", "NodulePhantom": "nodule"}
        helpText = _(
            "Draw a box round a thyroid nodule in ultrasound to outline it, measure it and plan a needle biopsy."
        )
        describeModule(self, _("Thyroid Ncut"), helpText, "Zhao et al. 2013, doi:10.1186/2047-2501-1-5", samples)


@parameterNodeWrapper
@withSettings("nodule")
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
    organ = "nodule"
    parameterClass = ThyroidNcutParameterNode
    perLesion = (*_FEATURES, *_FOCI)

    def planInputs(self, parameters: Any) -> dict[str, Any]:
        foci = [choice for name, choice in _FOCI.items() if getattr(parameters, name)]
        return {"tirads": {name: getattr(parameters, name) for name in _FEATURES} | {"foci": foci}}

    def writePartition(self) -> None:
        """Write Zhao's partition of `partitionROI`, or else of `inputROI`, as segments."""
        volume, parameters = self.source().volume, self.getParameterNode()
        if (roi := inScene(parameters.partitionROI) or inScene(parameters.inputROI)) is None:
            raise SonoCutError(_("Draw a box round the area to partition."))
        output, settings = inScene(parameters.outputSegmentation), self.settings(parameters, "paper")
        parameters.outputSegmentation = work.partition.writePartition(volume, roi, output, settings)

    def nameRegion(self, world: Any, name: str) -> None:
        """Name the partition's region at a world position "nodule", "gland" or "trachea"."""
        volume, parameters = self.source().volume, self.getParameterNode()
        roi = inScene(parameters.inputROI) or inScene(parameters.partitionROI)
        work.partition.nameRegion(volume, roi, inScene(parameters.outputSegmentation), world, name)
        if name == "nodule":
            parameters.inputROI = roi


class ThyroidNcutWidget(SonoCutWidget):
    logicClass = ThyroidNcutLogic

    def setupOrgan(self) -> None:
        self._naming, self._picked, self._drawn = "", self.watcher(self._onPicked), self.watcher(self._onPartitionBox)
        self._drawn.duringDrag = False
        self.onClick("entryButton", lambda: self.place("Entry", fresh=True))
        self.onClick("partitionButton", self._partition)
        self.onClick("partitionBoxButton", self._drawPartitionBox)
        for name in ("nodule", "gland", "trachea"):
            self.onClick(f"{name}Button", lambda name=name: self._pick(name))  # type: ignore[misc]

    def updateOrgan(self, source: Any) -> None:
        self.ui.shapeComboBox.enabled = not self.parameters.transverse
        self.ui.partitionControls.enabled = source is not None and source.slice is not None
        self._drawn.watch([inScene(self.parameters.partitionROI)])

    def _partition(self) -> None:
        ensureScikitImage("paper")
        self.logic.writePartition()

    def _drawPartitionBox(self) -> None:
        volume = self.logic.source().volume
        if earlier := inScene(self.parameters.partitionROI):
            earlier.GetDisplayNode().SetVisibility(False)
        self.parameters.partitionROI = work.markups.newROI(volume, _("Partition box"))
        work.markups.startPlacing(self.parameters.partitionROI)

    def _onPartitionBox(self) -> None:
        self.do(self._partition)

    def _pick(self, name: str) -> None:
        self._naming = name
        self.place("Pick", fresh=True)
        self._picked.watch([self.logic.marks("Pick")])
        self._picked.settle()

    def _onPicked(self) -> None:
        if (pick := self.logic.marks("Pick")).GetNumberOfDefinedControlPoints():
            world = tuple(pick.GetNthControlPointPositionWorld(0))
            pick.RemoveAllControlPoints()
            self.do(lambda: self.logic.nameRegion(world, self._naming))


class ThyroidNcutTest(SelfTest, ScriptedLoadableModuleTest):
    logicClass = ThyroidNcutLogic
    phantomName = "neck"
