"""The checks that the other tests rely on can fail."""

import logging

import qt
import slicer

from sonocut import phantoms
from Testing.application import events
from Testing.application.case import THYROID, ApplicationTest


class HarnessTest(ApplicationTest):
    def test_the_log_shows_a_warning_a_vtk_error_and_an_exception_in_a_slot(self):
        logging.warning("A warning that this test gives on purpose")
        slicer.vtkMRMLMarkupsFiducialNode().GetNthControlPointLabel(7)
        qt.QTimer.singleShot(0, lambda: int("an exception that this test raises on purpose"))
        messages = "\n".join(self.log.take())
        assert "A warning that this test gives" in messages
        assert "control point 7 does not exist" in messages
        assert "an exception that this test raises" in messages

    def test_a_button_that_is_scrolled_away_is_not_in_sight(self):
        self.user.open_module("Informatics", "Sample Data")
        first, last = self.user.find("MRHeadPushButton"), self.user.find("NeckPhantomPushButton")
        self.user.scroll_to(last)
        assert events.is_in_sight(last)
        assert not events.is_in_sight(first)

    def test_the_settings_are_not_the_users(self):
        assert "-tmp" in qt.QSettings().fileName()
        assert "-tmp" in slicer.app.revisionUserSettings().fileName()

    def test_keys_and_clicks_reach_the_panel_and_the_view(self):
        neck = phantoms.neck()
        self.show(neck)
        self.user.open_module(*THYROID)
        self.user.key(qt.Qt.Key_2)
        self.user.click(neck.box[:2], neck.box[2:])
        self.assert_outlines(neck.mask)
        self.user.pick("planeChooser", "Transverse")
        self.user.choose_file("exportButton", self.folder)
        assert (self.folder / "report.html").is_file()
