"""Times in the Slicer application, with the views drawn. Slicer runs this file:

Slicer --testing --additional-module-paths FibroidSegmentation ThyroidNcut --python-script THIS_FILE
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import qt
import slicer
import vtk

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from sonocut import phantoms
from sonocut_slicer.extension import addPhantom
from Testing.application import events
from Testing.application.case import WINDOW_SIZE
from Testing.application.user import User
from Testing.host.scene import add_roi, add_sequence

MOVES, ROUNDS = 40, 3
PIXELS_A_MOVE = 3
_PATIENCE_S = 5
_PIXEL_EDGE = 0.5


class _Renders:
    """Counts how often the red view is drawn, and notes what `what_follows` gave at the last time."""

    def __init__(self):
        self.count = 0
        self.what_follows = lambda: None
        self.drawn = None
        self.view = slicer.app.layoutManager().sliceWidget("Red").sliceView()
        self.view.renderWindow().AddObserver(vtk.vtkCommand.EndEvent, self._on_render)

    def _on_render(self, _window, _event):
        self.count += 1
        self.drawn = self.what_follows()


def _run_until(condition):
    deadline = time.perf_counter() + _PATIENCE_S
    while not condition():
        assert time.perf_counter() < deadline, "The view did not follow the mouse."
        slicer.app.processEvents()


def _drag(renders, corner, what_follows):
    """Updates a second, and renders an update. An update ends once what follows has changed and has been drawn."""
    time.sleep(slicer.app.doubleClickInterval / 1000)  # or the press and the last one would be a double click
    events.hover(renders.view, corner)
    events.send_mouse(qt.QEvent.MouseButtonPress, renders.view, corner, events.LEFT, events.LEFT)
    events.idle()
    renders.what_follows, renders.drawn = what_follows, what_follows()
    first_count, start = renders.count, time.perf_counter()
    for move in range(1, MOVES + 1):
        away = PIXELS_A_MOVE * (move % 8)
        before = renders.drawn
        events.send_mouse(qt.QEvent.MouseMove, renders.view, corner + qt.QPoint(away, away), held=events.LEFT)
        _run_until(lambda before=before: renders.drawn != before)
    seconds = time.perf_counter() - start
    events.idle()
    render_count = renders.count - first_count
    renders.what_follows = lambda: None
    events.send_mouse(qt.QEvent.MouseButtonRelease, renders.view, corner, events.LEFT)
    events.idle()
    return MOVES / seconds, render_count / MOVES


def _show(user, volume, box):
    slicer.util.setSliceViewerLayers(background=volume, fit=True)
    user.logic.selectVolume(volume)
    events.idle()
    return add_roi(volume, box)


def _drag_rows(user, scan):
    renders, plain, live = _Renders(), [], []
    for _ in range(ROUNDS):
        slicer.mrmlScene.Clear()
        roi = _show(user, addPhantom("Phantom", scan), scan.box)
        corner = user.place_of(np.subtract(scan.box[2:], _PIXEL_EDGE))
        plain.append(_drag(renders, corner, roi.GetSize))
        slicer.mrmlScene.RemoveNode(roi)
        user.draw(scan.box)
        live.append(_drag(renders, corner, lambda: user.logic.jobs.selection.watch().shown.view.outline.prompt.box))
    (plain_rate, plain_renders), (live_rate, live_renders) = max(plain), max(live)
    return [
        ("Dragging a plain ROI", f"{plain_rate:.1f} a second, {plain_renders:.2f} renders each"),
        ("Dragging a box, with the outline following", f"{live_rate:.1f} a second, {live_renders:.2f} renders each"),
        ("The second's share of the first's rate", f"{live_rate / plain_rate:.2f}"),
    ]


def _seconds(work):
    start = time.perf_counter()
    work()
    slicer.util.forceRenderAllViews()
    return time.perf_counter() - start


def _outline(user, volume, box):
    user.logic.selectROI(_show(user, volume, box))
    return _seconds(user.logic.process)


def _size_rows(user, scan):
    rows = []
    for count in (60, 600):
        slicer.mrmlScene.Clear()
        volume, _ = add_sequence([np.roll(scan.image, step % 8, 1) for step in range(count)], scan.spacing)
        _outline(user, volume, scan.box)
        rows.append((f"Following {count} frames", f"{1000 * _seconds(user.logic.track) / count:.0f} ms a frame"))
        assert len(user.logic.jobs.selection.watch().patches) == count
    for side in (119, 256):
        slicer.mrmlScene.Clear()
        cube = phantoms.varied_lesion(31, (side,) * 3)
        rows.append(
            (f"A {side}³ volume, with its surface", f"{_outline(user, addPhantom('Cube', cube), cube.box):.2f} s")
        )
    for count in (2, 20):
        slicer.mrmlScene.Clear()
        for _ in range(count):
            _outline(user, addPhantom("Phantom", scan), scan.box)
        with tempfile.TemporaryDirectory() as folder:
            seconds = _seconds(lambda folder=folder: user.logic.export(folder))
            slicer.mrmlScene.Clear()
            seconds += _seconds(lambda folder=folder: user.logic.openExam(folder))
        rows.append((f"Exporting and opening an exam of {count} lesions", f"{seconds:.2f} s"))
    return rows


def main():
    window = slicer.util.mainWindow()
    window.showNormal()
    window.resize(*WINDOW_SIZE)
    slicer.util.selectModule("FibroidSegmentation")
    user, scan = User(), phantoms.hifu_frame(7)
    for what, result in _drag_rows(user, scan) + _size_rows(user, scan):
        print(f"| {what} | {result} |")


if __name__ == "__main__":
    main()
    slicer.util.exit()
