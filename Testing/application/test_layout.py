"""The panel on a screen of 1366 x 768. `User.press` and the like also refuse a widget that needs scrolling."""

import slicer

from sonocut import phantoms
from Testing.application.case import FIBROID, PROTOCOL, THYROID, TRACHEA_BOX, WINDOW_SIZE, ApplicationTest

MOST_WIDTH = 420
ALWAYS_IN_SIGHT = ("imageChooser", "boxButton", "redoButton", "statusText", "lesionList", "exportButton")
LONG_NAME = "A very long name " * 10


class LayoutTest(ApplicationTest):
    def places(self):
        """The panel's width, and where its fixed parts are."""
        window = slicer.util.mainWindow()
        assert (window.width, window.height) == WINDOW_SIZE
        width = slicer.util.findChild(window, "PanelDockWidget").width
        assert width <= MOST_WIDTH, width
        parts = [self.user.reach(name) for name in ALWAYS_IN_SIGHT]
        corners = [part.mapToGlobal(part.rect.topLeft()) for part in parts]
        return width, [(corner.x(), corner.y()) for corner in corners]

    def assert_steady_on_every_tab(self, places):
        """Only the settings may need scrolling."""
        tabs = self.user.find("tabs")
        for title in [tabs.tabText(index) for index in range(tabs.count)]:
            self.user.open_tab(title)
            assert self.places() == places, title
            page = tabs.currentWidget().widget()
            assert page.width <= tabs.currentWidget().viewport().width, f"{title} is cut off at the side."
            hidden = tabs.currentWidget().verticalScrollBar().maximum
            assert title == "Settings" or hidden == 0, f"{title} needs scrolling by {hidden} pixels."

    def test_the_thyroid_panel_neither_moves_nor_scrolls(self):
        user, neck = self.user, phantoms.neck()
        slicer.modules.sequences.setToolBarVisible(True)  # any DICOM ultrasound brings it up, in a row of its own
        user.open_module(*THYROID)
        empty = self.places()
        self.show(neck, LONG_NAME)
        user.draw(neck.box)
        user.type("locationChooser", LONG_NAME)
        user.open_tab("TI-RADS")
        for feature, choice in {"composition": "solid", "echogenicity": "hypoechoic", "margin": "smooth"}.items():
            user.pick(f"{feature}Chooser", choice)
        user.pick("shapeChooser", "wider than tall")
        user.press("noneFocus")
        user.open_tab("Biopsy")
        user.draw(TRACHEA_BOX, "tracheaButton")
        user.press("entryButton")
        user.click((200, 365))
        self.assert_status("blocked")
        self.assert_steady_on_every_tab(empty)
        self.export()
        assert self.places() == empty

    def test_the_fibroid_panel_neither_moves_nor_scrolls(self):
        user, scan = self.user, phantoms.hifu_frame()
        slicer.modules.sequences.setToolBarVisible(True)
        user.open_module(*FIBROID)
        empty = self.places()
        self.show(scan, LONG_NAME)
        user.draw(scan.box)
        user.enter_protocol(PROTOCOL)
        user.open_tab("HIFU")
        user.draw((102, 378, 143, 440), "bowelButton")
        self.assert_status("blocked")
        self.assert_steady_on_every_tab(empty)

    def test_a_wider_module_does_not_leave_the_panel_wide(self):
        self.user.open_module(*THYROID)
        before = self.places()
        self.user.open_module("Segment Editor")
        self.user.open_module(*THYROID)
        assert self.places() == before
