"""Draws a view's diameters and its biopsy needle, and an image's skin."""

import numpy as np
from slicer import vtkMRMLMarkupsNode

from sonocut import colours
from sonocut.plan.biopsy_plan import BiopsyPlan, NeedlePath
from sonocut.text import with_unit
from sonocut.workflow.findings import ViewFindings
from sonocut_slicer.display.handles import showPoints
from sonocut_slicer.display.styles import markupOf, paint
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import markups
from sonocut_slicer.store.owners import Part, StoredView
from sonocut_slicer.store.records import asArray, asPoints

DIAMETERS = (Part.DIAMETER_1, Part.DIAMETER_2, Part.DIAMETER_3)
BIOPSY_PARTS = (Part.TARGET, Part.NEEDLE, Part.PROPOSED_NEEDLE)

_UP_AND_RIGHT, _DOWN_AND_RIGHT = np.array([-1.0, 1.0]), np.array([1.0, 1.0])
"""In rows and columns. Slicer writes a label above its point, which is where a needle or a beam comes from."""


def _withdraw(view: StoredView, parts: tuple[Part, ...]) -> None:
    """Empty markups that no longer hold, so that no view or list shows them."""
    for node in filter(None, map(view.part, parts)):
        markups.setPoints(node, np.zeros((0, 3)))


def _draw(view: StoredView, part: Part, image: SceneImage, indices: np.ndarray) -> vtkMRMLMarkupsNode:
    node = markupOf(view, part)
    markups.setPoints(node, image.toWorld(indices))
    return node


def _letSlicerMeasure(line: vtkMRMLMarkupsNode, isTrue: bool) -> None:
    """Slicer measures a line in its own millimetres, so that is off unless those are true."""
    length = line.GetMeasurement("length")
    if bool(length.GetEnabled()) != isTrue:
        length.SetEnabled(isTrue)


def _labelEnd(line: vtkMRMLMarkupsNode, ends: np.ndarray, side: np.ndarray, text: str) -> None:
    """Write at the end that lies further to one side. The diameters cross, so their middles collide."""
    labelled = int((ends[:, -2:] @ side).argmax())
    for index in range(len(ends)):
        label = text if index == labelled else ""
        if line.GetNthControlPointLabel(index) != label:
            line.SetNthControlPointLabel(index, label)
    line.GetDisplayNode().SetPointLabelsVisibility(True)


def drawDiameters(view: StoredView, image: SceneImage, findings: ViewFindings) -> None:
    """Show each diameter with its true length."""
    sizes = findings.measurements
    lengths = (sizes.max_diameter_mm, sizes.perpendicular_mm, sizes.third_diameter_mm)
    side = _DOWN_AND_RIGHT if findings.plan else _UP_AND_RIGHT
    for part, ends, length in zip(DIAMETERS, sizes.diameters, lengths, strict=False):
        line = _draw(view, part, image, ends)
        _labelEnd(line, ends, side, "" if length is None else with_unit(length, "mm"))
        _letSlicerMeasure(line, findings.calibration.agrees(image.grid.spacing))
    _withdraw(view, DIAMETERS[len(sizes.diameters) :])


def _drawNeedle(view: StoredView, part: Part, image: SceneImage, plan: BiopsyPlan, path: NeedlePath | None) -> None:
    if path is None:
        _withdraw(view, (part,))
        return
    needle = _draw(view, part, image, np.array([path.entry, plan.target]))
    paint(needle, colours.OF_SEVERITY[path.status.severity])


def drawBiopsy(view: StoredView, image: SceneImage, plan: BiopsyPlan | None) -> None:
    """Show the target and the needle's paths, each in the colour of its status."""
    if plan is None:
        _withdraw(view, BIOPSY_PARTS)
        return
    _draw(view, Part.TARGET, image, plan.target[None])
    _drawNeedle(view, Part.NEEDLE, image, plan, plan.path)
    _drawNeedle(view, Part.PROPOSED_NEEDLE, image, plan, plan.alternative)


def drawSkinLine(image: SceneImage) -> None:
    """On a frame, show from side to side the line that the skin's one or two points stand for."""
    points = asArray(image.stored.record.skin, 2) if image.ndim == 2 else np.zeros((0, 2))
    ends = np.zeros((0, 2))
    if len(points):
        down, across = points[-1] - points[0]
        slope = down / across if across else 0.0
        columns = np.array([0, image.shape[1] - 1])
        ends = np.column_stack([points[0, 0] + slope * (columns - points[0, 1]), columns])
    showPoints(image.stored, Part.SKIN_LINE, asPoints(ends), image)


def withdrawLines(view: StoredView) -> None:
    """Show no diameter and no needle."""
    _withdraw(view, DIAMETERS + BIOPSY_PARTS)
