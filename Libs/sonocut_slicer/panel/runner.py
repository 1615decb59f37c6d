"""Runs the panel's actions: progress and Cancel for long work, and errors as plain sentences."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import qt
import slicer

from sonocut.errors import CancelledError, SonoCutError
from sonocut_slicer.panel.controls import Action

_PATIENCE_S = 0.2
"""Between looks at the event queue. Quicker work never shows the bar."""


@dataclass(frozen=True)
class Message:
    """What the last action has to say."""

    text: str = ""
    isError: bool = False
    report: Path | None = None
    """A report that it wrote, to offer for opening."""


class Runner:
    """Work runs on the main thread in short steps, since a Python thread gets no time while Slicer idles."""

    def __init__(self, showProgress: Callable[[float | None], None], onDone: Callable[[], None]) -> None:
        self.isRunning = False
        self.message = Message()
        self._showProgress, self._onDone = showProgress, onDone
        self._isCancelled = False
        self._lastLook = 0.0

    def cancel(self) -> None:
        """Stop the running work at its next step."""
        self._isCancelled = True

    def progress(self, share: float) -> None:
        """For the logic to call."""
        if time.monotonic() - self._lastLook > _PATIENCE_S:
            self._showProgress(share)
            slicer.app.processEvents()
            self._lastLook = time.monotonic()
        if self._isCancelled:
            raise CancelledError

    def run(self, action: Action) -> None:
        """Run an action, unless another is running. It may return a sentence or a `Message` for the user."""
        if self.isRunning:
            return
        self.isRunning, self._isCancelled, self._lastLook = True, False, time.monotonic()
        self.message = Message()
        try:
            said = action()
            if isinstance(said, str | Message):
                self.message = Message(said) if isinstance(said, str) else said
        except CancelledError as error:
            self.message = Message(str(error))
        except SonoCutError as error:
            self.message = Message(str(error), isError=True)
        except Exception as error:  # one that was not foreseen shows too, and goes on to Slicer's log
            self.message = Message(f"{type(error).__name__}: {error}", isError=True)
            raise
        finally:
            self.isRunning = False
            self._showProgress(None)
            self._onDone()


def later(action: Callable[[], None]) -> qt.QTimer:
    """A timer that runs the action once the event queue is empty, however often it is started before then."""
    timer = qt.QTimer()
    timer.setSingleShot(True)
    timer.setInterval(0)
    timer.connect("timeout()", action)
    return timer
