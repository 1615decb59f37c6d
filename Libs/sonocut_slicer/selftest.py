"""The self-tests' common part: phantom, ROI, logic, segment. It downloads and installs nothing.

Slicer imports this file at start-up, so whatever needs numpy is imported only once a test runs.
"""

import logging
import unittest
from typing import Any, ClassVar

import slicer

from sonocut.kinds import Method
from sonocut_slicer.extension import addPhantom
from sonocut_slicer.mrml.nodes import addNode
from sonocut_slicer.packages import INSTALL_COMMAND, isReady

_LEAST_IOU = 0.88


class SelfTest:
    """Mixed into each module's test class. It is no TestCase itself, so ctest does not run it bare."""

    logicClass: ClassVar[Any]
    phantomName: ClassVar[str]

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        """Reload and Test. Every test that can run does, and each that cannot is named."""
        for check in (self.test_learned, self.test_ncut, self.test_paper):
            self.setUp()
            name = f"{type(self).__name__}.{check.__name__}"
            try:
                check()
            except unittest.SkipTest as reason:
                print(f"Skipped {name}: {reason}")
            else:
                print(f"Passed {name}")

    def prepare(self, parameters: Any, phantom: Any) -> None:
        """Enter what the module's methods need to know of the phantom."""

    def test_learned(self) -> None:
        self._check(Method.LEARNED)

    def test_ncut(self) -> None:
        self._check(Method.NCUT)

    def test_paper(self) -> None:
        self._check(Method.PAPER)

    def _check(self, method: Method) -> None:
        from sonocut import compare, phantoms

        if not isReady(self.logicClass.organ, method):
            raise unittest.SkipTest(f"it needs scikit-image, which {INSTALL_COMMAND} installs")
        phantom, logic = getattr(phantoms, self.phantomName)(), self.logicClass()
        (top, left, bottom, right), (down, across) = phantom.box, phantom.spacing
        roi = addNode("vtkMRMLMarkupsROINode", "Box")
        roi.SetSize((right - left) * across, (bottom - top) * down, 1)
        roi.SetCenter(-(left + right - 1) / 2 * across, -(top + bottom - 1) / 2 * down, 0)
        parameters = logic.getParameterNode()
        parameters.inputVolume = addPhantom("Phantom", phantom)
        parameters.inputROI = roi
        parameters.method = str(method)
        self.prepare(parameters, phantom)
        logic.process()
        output = parameters.outputSegmentation
        (segmentId,) = output.GetSegmentation().GetSegmentIDs()
        mask = slicer.util.arrayFromSegmentBinaryLabelmap(output, segmentId, parameters.inputVolume)
        iou = compare(mask[0], phantom.mask).iou
        if iou < _LEAST_IOU:
            raise AssertionError(f"The {method} method has an IoU of {iou:.3f} on the phantom, below {_LEAST_IOU}.")
        logging.info("The %s method has an IoU of %.3f on the phantom.", method, iou)
