"""Asks for files and folders, starting where the user last was."""

from pathlib import Path

import qt
import slicer

from sonocut.folder.records import EXAM_FILE


def isForOneExam(folder: Path) -> bool:
    """Whether a folder holds an exam, or nothing yet."""
    return (folder / EXAM_FILE).exists() or not any(folder.iterdir())


class Dialogs:
    """The last place is kept only while Slicer runs, since a folder's name may be a patient's."""

    def __init__(self) -> None:
        self._lastPlace: Path | None = None

    def _start(self) -> Path:
        return self._lastPlace or Path(slicer.app.defaultScenePath)

    def askForFolder(self, parent: qt.QWidget, title: str) -> Path | None:
        """None if the user gives up."""
        typed = qt.QFileDialog.getExistingDirectory(parent, title, str(self._start()))
        if not typed:
            return None
        folder = Path(typed)
        self._lastPlace = folder.parent if isForOneExam(folder) else folder
        return folder

    def askToOpen(self, parent: qt.QWidget, title: str, kinds: str) -> Path | None:
        """An existing file; None if the user gives up."""
        return self._noted(qt.QFileDialog.getOpenFileName(parent, title, str(self._start()), kinds))

    def askToSave(self, parent: qt.QWidget, title: str, name: str, kinds: str) -> Path | None:
        """A file's name as the user types it; None if they give up."""
        return self._noted(qt.QFileDialog.getSaveFileName(parent, title, str(self._start() / name), kinds))

    def _noted(self, typed: str) -> Path | None:
        if not typed:
            return None
        self._lastPlace = Path(typed).parent
        return Path(typed)


dialogs = Dialogs()
