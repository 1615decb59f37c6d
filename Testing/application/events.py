"""The mouse and the keyboard, as Qt events to whichever widget lies at a place."""

import logging
import time

import qt

LEFT, RIGHT = qt.Qt.LeftButton, qt.Qt.RightButton
_NO_BUTTON = qt.Qt.NoButton
_IDLE_MS = 30
_IDLE_ROUNDS = 3
_PATIENCE_S = 30
_LOOK_MS = 500


def idle():
    """Let Slicer run until what an event set off is done. One round can start the next, as a redraw does."""
    for _ in range(_IDLE_ROUNDS):
        loop = qt.QEventLoop()
        qt.QTimer.singleShot(_IDLE_MS, loop.quit)
        loop.exec()


def wait_until(condition, what):
    """Let Slicer run until a condition holds, and return what it gave."""
    deadline = time.monotonic() + _PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        idle()
    return found


def middle_of(widget):
    return qt.QPoint(widget.width // 2, widget.height // 2)


def is_in_sight(widget):
    """Whether all of a widget shows, with no scrolling."""
    if not widget.visible:
        return False
    corner, parent = qt.QPoint(0, 0), widget
    while not parent.isWindow():
        corner, parent = parent.mapToParent(corner), parent.parentWidget()
        if not parent.rect.contains(qt.QRect(corner, widget.size)):
            return False
    return True


def send_mouse(kind, widget, point, button=_NO_BUTTON, held=_NO_BUTTON, modifiers=qt.Qt.NoModifier):
    """Send one event to the innermost widget at a point of this one."""
    on_screen = widget.mapToGlobal(point)
    target = widget.childAt(point) or widget
    local = target.mapFromGlobal(on_screen)
    event = qt.QMouseEvent(kind, qt.QPointF(local), qt.QPointF(on_screen), button, held, modifiers)
    qt.QApplication.sendEvent(target, event)


def hover(widget, point):
    send_mouse(qt.QEvent.MouseMove, widget, point + qt.QPoint(1, 0))
    send_mouse(qt.QEvent.MouseMove, widget, point)
    idle()


def click(widget, point=None, button=LEFT, modifiers=qt.Qt.NoModifier):
    """Click a widget, by default in its middle."""
    assert widget.visible, f"{widget.objectName} is hidden."
    assert widget.enabled, f"{widget.objectName} is disabled."
    point = middle_of(widget) if point is None else point
    hover(widget, point)
    send_mouse(qt.QEvent.MouseButtonPress, widget, point, button, button, modifiers)
    send_mouse(qt.QEvent.MouseButtonRelease, widget, point, button, _NO_BUTTON, modifiers)
    idle()


def right_click(widget, point):
    """Qt makes the menu's event only from the system's own clicks."""
    click(widget, point, RIGHT)
    qt.QApplication.sendEvent(
        widget, qt.QContextMenuEvent(qt.QContextMenuEvent.Mouse, point, widget.mapToGlobal(point))
    )


def double_click(widget, point):
    click(widget, point)
    send_mouse(qt.QEvent.MouseButtonDblClick, widget, point, LEFT, LEFT)
    send_mouse(qt.QEvent.MouseButtonRelease, widget, point, LEFT)
    idle()


def drag(widget, points, modifiers=qt.Qt.NoModifier):
    """Press at the first point, move through the others, and let go."""
    hover(widget, points[0])
    send_mouse(qt.QEvent.MouseButtonPress, widget, points[0], LEFT, LEFT, modifiers)
    for point in points[1:]:
        send_mouse(qt.QEvent.MouseMove, widget, point, held=LEFT, modifiers=modifiers)
        idle()
    send_mouse(qt.QEvent.MouseButtonRelease, widget, points[-1], LEFT, _NO_BUTTON, modifiers)
    idle()


def _send_key(widget, code, modifiers, text):
    for kind in (qt.QEvent.KeyPress, qt.QEvent.KeyRelease):
        qt.QApplication.sendEvent(widget, qt.QKeyEvent(kind, code, modifiers, text))


def press_key(widget, code, modifiers=qt.Qt.NoModifier):
    """Press a key, such as `qt.Qt.Key_Escape`. A shortcut gets it before the widget does."""
    is_character = code < qt.Qt.Key_Escape and modifiers == qt.Qt.NoModifier
    _send_key(widget, code, modifiers, chr(code).lower() if is_character else "")
    idle()


def type_text(field, text):
    """Type over what a field holds."""
    _send_key(field, qt.Qt.Key_A, qt.Qt.ControlModifier, "")
    for character in text:
        _send_key(field, ord(character.upper()), qt.Qt.NoModifier, character)
    idle()


def open_dialog():
    return qt.QApplication.activeModalWidget()


def open_menu():
    return qt.QApplication.activePopupWidget()


class DialogWatch:
    """Closes a dialog that nobody answers, with an error in the log, so that its test fails and does not hang."""

    def __init__(self):
        self._looks = 0
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._look)
        self._timer.start(_LOOK_MS)

    def _look(self):
        dialog = open_menu() or open_dialog()
        is_waiting = dialog is not None and not dialog.inherits("QProgressDialog")
        self._looks = self._looks + 1 if is_waiting else 0
        if self._looks * _LOOK_MS > _PATIENCE_S * 1000:
            logging.error("Nobody answered the %s %r.", dialog.className(), dialog.windowTitle)
            dialog.close()


def answering(opener, answer, find=open_dialog):
    """Call `opener`, which opens a dialog or a menu and may wait for it, and `answer` with what has opened."""
    outcomes = []

    def look():
        opened = find()
        if opened is None:
            return
        timer.stop()
        try:
            answer(opened)
            outcomes.append(None)
        except Exception as error:  # Qt would swallow it, and leave the dialog open for good
            outcomes.append(error)
            while popup := open_menu():
                popup.close()
            opened.close()

    timer = qt.QTimer()
    timer.connect("timeout()", look)
    timer.start(_IDLE_MS)
    try:
        opener()
        wait_until(lambda: outcomes, "a dialog or a menu")
    finally:
        timer.stop()
    if outcomes[0] is not None:
        raise outcomes[0]
    idle()
