"""Runs a panel's action: progress and Cancel for long work, and errors as plain sentences."""

import time
from collections.abc import Callable
from typing import Any

import slicer

from sonocut.errors import CancelledError, SonoCutError

_PATIENCE = 0.15
"""Seconds between looks at the event queue. Quicker work never shows the bar."""


class Job:
    """Work runs on the main thread in short steps, since a Python thread gets no time while Slicer idles."""

    def __init__(self, ui: Any) -> None:
        self._ui, self._cancelled, self._looked = ui, False, 0.0
        self.running = False
        ui.progressRow.hide()
        ui.cancelButton.connect("clicked()", self.cancel)

    def cancel(self, *_event: object) -> None:
        """Stop the running work at its next step."""
        self._cancelled = True

    def progress(self, share: float) -> None:
        """For the logic to call."""
        if time.monotonic() - self._looked > _PATIENCE:
            self._ui.progressBar.value = round(100 * share)
            self._ui.progressRow.show()
            self._ui.controls.enabled = False
            slicer.app.processEvents()
            self._looked = time.monotonic()
        if self._cancelled:
            raise CancelledError

    def run(self, action: Callable[[], object]) -> tuple[str, bool]:
        """What to tell the user (the action's own sentence, or its error), and whether it failed."""
        self.running, self._cancelled, self._looked = True, False, time.monotonic()
        try:
            said = action()
            return said if isinstance(said, str) else "", False
        except SonoCutError as error:
            return str(error), True
        finally:
            self.running = False
            self._ui.progressRow.hide()
            self._ui.controls.enabled = True
