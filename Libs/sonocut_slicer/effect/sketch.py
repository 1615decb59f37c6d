"""The lines that show a box or calipers while they are made."""

import numpy as np
import vtk

from sonocut import colours
from sonocut_slicer.mrml.geometry import vtkPointsOf

_LINE_PIXELS = 2
_END_PIXELS = 6


class Sketch:
    """An actor for one slice view. It is no node, so it leaves nothing in the scene."""

    def __init__(self) -> None:
        self._drawn = vtk.vtkPolyData()
        mapper = vtk.vtkPolyDataMapper2D()
        mapper.SetInputData(self._drawn)
        self.actor = vtk.vtkActor2D()
        self.actor.SetMapper(mapper)
        look = self.actor.GetProperty()
        look.SetColor(*colours.DIAMETER.fractions)
        look.SetLineWidth(_LINE_PIXELS)
        look.SetPointSize(_END_PIXELS)

    def show(self, lines: np.ndarray) -> None:
        """Draw these lines, each a start and an end in the view's pixels, with a dot on every end."""
        ends = np.insert(lines.reshape(-1, 2), 2, 0, axis=1)
        strokes, dots = vtk.vtkCellArray(), vtk.vtkCellArray()
        for start in range(0, len(ends), 2):
            strokes.InsertNextCell(2, (start, start + 1))
            dots.InsertNextCell(2, (start, start + 1))
        self._drawn.SetPoints(vtkPointsOf(ends))
        self._drawn.SetLines(strokes)
        self._drawn.SetVerts(dots)
