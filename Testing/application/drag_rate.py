"""A benchmark: dragging a box with its live outline, beside dragging a plain ROI of Slicer's on the same frame.

Slicer --testing --additional-module-paths "$PWD/FibroidSegmentation" --python-script Testing/application/drag_rate.py
"""

import itertools
import statistics
import sys
import time
from pathlib import Path

import qt
import slicer
import vtk

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from sonocut import phantoms
from Testing.application import events
from Testing.application.case import FIBROID, ApplicationTest

ROUNDS, MOVES, SLOW_MOVES = 5, 20, 5
PATIENCE_S = 5
NEARBY = (0, -2, 2)
STEP = qt.QPoint(-2, -2)


class Drag:
    """Moves a corner's handle, each time as soon as the view has been drawn."""

    def __init__(self):
        self.view = slicer.app.layoutManager().sliceWidget("Red").sliceView()
        self.renders = 0
        self.view.renderWindow().AddObserver(vtk.vtkCommand.EndEvent, self._on_render)

    def _on_render(self, *_event):
        self.renders += 1

    def _move(self, point):
        before, deadline = self.renders, time.monotonic() + PATIENCE_S
        events.send_mouse(qt.QEvent.MouseMove, self.view, point, held=events.LEFT)
        while self.renders == before:
            assert time.monotonic() < deadline, "The move drew nothing."
            slicer.app.processEvents()
        slicer.app.processEvents()

    def _take_hold(self, roi, corner):
        """Press on the handle. Slicer may give a point that is right on the corner to the ROI's edge."""
        for across, down in itertools.product(NEARBY, repeat=2):
            point = corner + qt.QPoint(across, down)
            events.hover(self.view, point)
            display = roi.GetDisplayNode()
            if display.GetActiveComponentType() == display.ComponentScaleHandle:
                events.send_mouse(qt.QEvent.MouseButtonPress, self.view, point, events.LEFT, events.LEFT)
                events.idle()
                return point
        raise AssertionError("The corner has no handle.")

    def measure(self, roi, point):
        """Moves a second at full speed, and renders a move when each is given all the time that it takes."""
        point = self._take_hold(roi, point)
        start = time.perf_counter()
        for _ in range(MOVES):
            point = point + STEP
            self._move(point)
        rate = MOVES / (time.perf_counter() - start)
        events.idle()
        before = self.renders
        for _ in range(SLOW_MOVES):
            point = point + STEP
            self._move(point)
            events.idle()
        renders = (self.renders - before) / SLOW_MOVES
        events.send_mouse(qt.QEvent.MouseButtonRelease, self.view, point, events.LEFT)
        events.idle()
        return rate, renders


def _plain_roi(scan):
    (top, left, bottom, right), pixel_mm = scan.box, scan.spacing[0]
    roi = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    roi.SetSize((right - left) * pixel_mm, (bottom - top) * pixel_mm, (right - left) * pixel_mm)
    roi.SetCenter(-(left + right - 1) / 2 * pixel_mm, -(top + bottom - 1) / 2 * pixel_mm, 0)
    events.idle()
    return roi


def main():
    session, scan = ApplicationTest(), phantoms.hifu_frame()
    session.setUp()
    user, drag = session.user, Drag()
    user.open_module(*FIBROID)
    figures = {"plain ROI": [], "live outline": []}
    for _ in range(ROUNDS):
        for name, results in figures.items():
            session.close_scene()
            session.show(scan)
            if name == "plain ROI":
                roi = _plain_roi(scan)
            else:
                user.draw(scan.box)
                roi = user.logic.getParameterNode().inputROI
            size = roi.GetSize()
            results.append(drag.measure(roi, user.place_of((scan.box[0] - 0.5, scan.box[1] - 0.5))))
            assert roi.GetSize() != size, "The mouse missed the handle."
    for name, results in figures.items():
        rates, renders = zip(*results, strict=True)
        print(f"{name}: {statistics.median(rates):.1f} moves a second, {statistics.median(renders):.1f} renders a move")
    ratios = [live[0] / plain[0] for plain, live in zip(*figures.values(), strict=True)]
    print(f"Ratio of the rates: {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


main()
