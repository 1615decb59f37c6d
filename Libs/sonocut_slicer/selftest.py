"""The self-tests' common part: phantom, ROI, logic, segment. It downloads no data."""

import logging
import unittest
from typing import Any, ClassVar

import slicer

from sonocut.errors import SonoCutError
from sonocut_slicer.extension import addPhantom
from sonocut_slicer.nodes import addNode
from sonocut_slicer.packages import ensureScikitImage


class SelfTest:
    """Mixed into each module's test class. It is no TestCase itself, so ctest does not run it bare."""

    logicClass: ClassVar[Any]
    phantomName: ClassVar[str]

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        """Reload and Test. Every test that can run does; skipped ones are then reported, not passed."""
        skipped = []
        for check in (self.test_learned, self.test_ncut, self.test_paper):
            self.setUp()
            try:
                check()
            except unittest.SkipTest as reason:
                skipped.append(f"{check.__name__}: {reason}")
        if skipped:
            logging.warning("Skipped: %s", "; ".join(skipped))
            raise unittest.SkipTest("Skipped: " + "; ".join(skipped))

    def prepare(self, parameters: Any, phantom: Any) -> None:
        """Enter what the module's methods need to know of the phantom."""

    def test_learned(self) -> None:
        self._check("learned", 0.9)

    def test_ncut(self) -> None:
        self._check("ncut", 0.9)

    def test_paper(self) -> None:
        self._check("paper", 0.88)

    def _check(self, method: str, least: float) -> None:
        from sonocut import compare, phantoms

        try:
            ensureScikitImage(method)
        except SonoCutError as error:
            raise unittest.SkipTest(str(error)) from None
        phantom, logic = getattr(phantoms, self.phantomName)(), self.logicClass()
        (top, left, bottom, right), (down, across) = phantom.box, phantom.spacing
        roi = addNode("vtkMRMLMarkupsROINode", "Box")
        roi.SetSize((right - left) * across, (bottom - top) * down, 1)
        roi.SetCenter(-(left + right - 1) / 2 * across, -(top + bottom - 1) / 2 * down, 0)
        parameters = logic.getParameterNode()
        parameters.inputVolume, parameters.inputROI, parameters.method = addPhantom("Phantom", phantom), roi, method
        self.prepare(parameters, phantom)
        logic.process()
        output = logic.getParameterNode().outputSegmentation
        (segmentId,) = output.GetSegmentation().GetSegmentIDs()
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(output, segmentId, parameters.inputVolume)
        if (iou := compare(mask[0], phantom.mask).iou) < least:
            raise AssertionError(f"The {method} method has an IoU of {iou:.3f} on the phantom, below {least}.")
        logging.info("The %s method has an IoU of %.3f on the phantom.", method, iou)
