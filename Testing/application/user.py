"""What a user does in Slicer's window, and what they read there. Pixels are (row, column) of the image."""

from pathlib import Path

import numpy as np
import qt
import slicer

from Testing.application import events

_DRAG_STEPS = 4
_PIXEL_EDGE = 0.5


def plain(html):
    """The words of rich text, with single spaces."""
    document = qt.QTextDocument()
    document.setHtml(html)
    return " ".join(document.toPlainText().split())


def button_called(parent, text):
    """The visible button with this text."""
    buttons = [each for each in slicer.util.findChildren(parent) if each.inherits("QAbstractButton")]
    found = [button for button in buttons if button.visible and button.text.replace("&", "") == text]
    assert found, f"No button is called {text}."
    return found[0]


class User:
    """Counts the clicks, too."""

    def __init__(self):
        self.clicks = 0

    # Any widget

    def click_on(self, widget, point=None, **how):
        self.clicks += 1
        events.click(widget, point, **how)

    def scroll_to(self, widget):
        parent = widget
        while parent := parent.parentWidget():
            if parent.inherits("QScrollArea"):
                parent.ensureWidgetVisible(widget)
        events.idle()

    def key(self, code, modifiers=qt.Qt.NoModifier):
        window = slicer.util.mainWindow()
        window.activateWindow()
        events.wait_until(lambda: window.isActiveWindow, "Slicer's window to get the keyboard")
        events.press_key(qt.QApplication.focusWidget() or window, code, modifiers)

    def choose_from_menu(self, opener, *texts):
        """Open a menu by calling `opener`, and click an entry of it, of that entry's submenu, and so on."""

        def choose(menu):
            for text in texts:
                entries = {action.text.replace("&", ""): action for action in menu.actions() if action.visible}
                assert text in entries, f"The menu has no {text}, only {list(entries)}."
                self.click_on(menu, menu.actionGeometry(entries[text]).center())
                if text != texts[-1]:
                    menu = events.wait_until(lambda above=menu: _popup_other_than(above), f"the menu {text}")

        events.answering(opener, choose, events.open_menu)

    def choose_file(self, button_name, path):
        """Press a button that asks for a file or a folder, and give it one."""

        def choose(dialog):
            folder, name = (path, "") if path.is_dir() else (path.parent, path.name)
            dialog.setDirectory(str(folder))
            slicer.util.findChild(dialog, "fileNameEdit").text = name  # its list of completions would take keys
            assert [Path(chosen) for chosen in dialog.selectedFiles()] == [path], dialog.selectedFiles()
            buttons = slicer.util.findChild(dialog, "buttonBox")
            self.click_on(buttons.button(qt.QDialogButtonBox.Open) or buttons.button(qt.QDialogButtonBox.Save))

        events.answering(lambda: self.press(button_name), choose)

    # Modules

    def open_module(self, *menu_texts):
        """Choose a module from the toolbar's menu, as with "Segmentation", "Thyroid Ncut"."""
        (chooser,) = slicer.util.findChildren(slicer.util.moduleSelector(), className="ctkMenuComboBox")
        self.choose_from_menu(lambda: self.click_on(chooser), *menu_texts)

    def load_sample(self, name):
        """Click a phantom in Sample Data, which opens its module too. Returns its volume."""
        self.open_module("Informatics", "Sample Data")
        button = self.find(f"{name}PushButton")
        self.scroll_to(button)
        self.click_on(button)
        return self.image_in_view()

    @property
    def module(self):
        return slicer.util.getModuleWidget(slicer.util.selectedModule())

    @property
    def logic(self):
        return self.module.logic

    # The open module's panel

    def find(self, name):
        return slicer.util.findChild(slicer.util.mainWindow().findChild("QWidget", "ModulePanel"), name)

    def reach(self, name):
        """A widget that the user can get at without scrolling."""
        widget = self.find(name)
        assert events.is_in_sight(widget), f"{name} is not in sight."
        return widget

    def press(self, name):
        self.click_on(self.reach(name))

    def open_tab(self, title):
        bar = self.find("tabs").tabBar()
        titles = [bar.tabText(index) for index in range(bar.count)]
        self.click_on(bar, bar.tabRect(titles.index(title)).center())
        assert titles[bar.currentIndex] == title

    def pick(self, name, text):
        """Choose from a drop-down list."""
        combo = self.reach(name)
        row = combo.findText(text)
        assert row >= 0, f"{name} offers no {text}, only {[combo.itemText(row) for row in range(combo.count)]}."
        arrow = qt.QPoint(combo.width - combo.height // 2, combo.height // 2)
        self.click_on(combo, arrow)
        choices, index = combo.view(), combo.model().index(row, 0)
        choices.scrollTo(index)
        self.click_on(choices.viewport(), choices.visualRect(index).center())

    def type(self, name, text):
        field = self.reach(name)
        if field.inherits("QComboBox"):
            field = field.lineEdit()
        self.click_on(field)
        events.type_text(field, text)
        events.press_key(field, qt.Qt.Key_Return)

    def enter_protocol(self, protocol):
        self.open_tab("Protocol")
        for name, value in protocol.items():
            self.type(name, str(value))

    def go_to_row(self, index):
        lesions = self.reach("lesionList")
        self.click_on(lesions.viewport(), lesions.visualItemRect(lesions.topLevelItem(index)).center())

    def read(self, name):
        label = self.find(name)
        assert label.visible, f"{name} is hidden."
        return plain(label.text)

    @property
    def status(self):
        return plain(self.find("statusText").html)

    @property
    def rows(self):
        """Each row of the list of lesions: name, size and finding."""
        lesions = self.find("lesionList")
        items = [lesions.topLevelItem(row) for row in range(lesions.topLevelItemCount)]
        return [[item.text(column).strip() for column in range(lesions.columnCount)] for item in items]

    # The slice views

    def image_in_view(self, view="Red"):
        return _slice_widget(view).sliceLogic().GetBackgroundLayer().GetVolumeNode()

    def place_of(self, pixel, view="Red"):
        """Where a pixel, or a voxel (slice, row, column), of the image in a view is drawn."""
        widget = _slice_widget(view)
        to_image = widget.sliceLogic().GetBackgroundLayer().GetXYToIJKTransform()
        column_row_slice = (*pixel[::-1], 0)[:3]
        x, y, _ = to_image.GetInverse().TransformPoint(column_row_slice)
        surface = widget.sliceView()
        scale = surface.devicePixelRatioF()
        point = qt.QPoint(round(x / scale), surface.height - 1 - round(y / scale))
        assert surface.visible, f"The {view} view is not on screen."
        assert surface.rect.contains(point), f"Pixel {pixel} is outside the {view} view."
        return point

    def click(self, *pixels, view="Red", **how):
        """Click these pixels, one after the other."""
        for pixel in pixels:
            self.click_on(_slice_widget(view).sliceView(), self.place_of(pixel, view), **how)

    def drag(self, start, end, view="Red", **how):
        self.clicks += 1
        path = [self.place_of(pixel, view) for pixel in np.linspace(start, end, _DRAG_STEPS + 1)]
        events.drag(_slice_widget(view).sliceView(), path, **how)

    def draw(self, box, button="boxButton", view="Red"):
        """Press a tool's button, and click two corners: (top, left, bottom, right)."""
        self.press(button)
        top, left, bottom, right = (edge - _PIXEL_EDGE for edge in box)
        self.click((top, left), (bottom, right), view=view)


def _slice_widget(name):
    return slicer.app.layoutManager().sliceWidget(name)


def _popup_other_than(menu):
    popup = events.open_menu()
    return None if popup == menu else popup
