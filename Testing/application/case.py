"""What every test in the application starts from, and what it must leave."""

import functools
import tempfile
import unittest
from pathlib import Path

import qt
import slicer

from sonocut import compare
from sonocut_slicer.extension import addPhantom
from Testing.application import events
from Testing.application.errorlog import ErrorLog
from Testing.application.user import User

WINDOW_SIZE = (1366, 748)
"""What a screen of 1366 x 768 leaves below a title bar."""
THYROID = ("Segmentation", "Thyroid Ncut")
FIBROID = ("Segmentation", "Fibroid Segmentation")
LEAST_IOU = 0.85
MOST_CLICKS = 8
"""From a loaded frame to a saved report."""
TRACHEA_BOX = (112, 208, 298, 332)
"""On the neck phantom."""
PROTOCOL = {
    "margin_mm": 4,
    "avoid_mm": 10,
    "spot_across_mm": 4,
    "spot_along_mm": 10,
    "spacing_across_mm": 4,
    "spacing_along_mm": 8,
    "aperture_mm": 100,
    "focal_length_mm": 150,
}
"""The fibroid tutorial's, by the names of its fields."""


@functools.cache
def _start():
    """Set up Slicer, once for all tests."""
    qt.QApplication.setAttribute(qt.Qt.AA_DontUseNativeDialogs)  # the system's own take no Qt events
    window = slicer.util.mainWindow()
    window.showNormal()
    window.move(0, 0)
    window.resize(*WINDOW_SIZE)
    events.idle()
    return ErrorLog(), events.DialogWatch()


class ApplicationTest(unittest.TestCase):
    """An empty scene, a `user` and an empty `folder`. A warning or an error in Slicer's log fails the test."""

    def setUp(self):
        self.log, _watch = _start()
        self.user = User()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        slicer.util.selectModule("Welcome")
        slicer.modules.sequences.setToolBarVisible(False)  # it outlives the scene that brought it up
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        events.idle()

    def tearDown(self):
        self.close_scene()
        messages = self.log.take()
        assert not messages, "Slicer's log is not clean:\n" + "\n".join(messages)

    def close_scene(self):
        slicer.mrmlScene.Clear()
        events.idle()

    def show(self, phantom, name="Phantom"):
        """Put a phantom into the views, as loading a file does."""
        volume = addPhantom(name, phantom)
        slicer.util.setSliceViewerLayers(background=volume, fit=True)
        events.idle()
        return volume

    def export(self, name="exam"):
        """Press Export and choose a new folder, which is returned."""
        folder = self.folder / name
        folder.mkdir()
        self.user.choose_file("exportButton", folder)
        return folder

    def assert_status(self, words):
        assert words in self.user.status, f"The status reads: {self.user.status}"

    def assert_outlines(self, truth):
        """The open module's chosen lesion has this outline, on the frame in view."""
        iou = compare(self.user.logic.summary().mask, truth).iou
        assert iou > LEAST_IOU, f"The outline has an IoU of {iou:.3f}."
