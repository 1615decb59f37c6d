"""Decides which of an image's and a lesion's nodes show."""

from slicer import vtkMRMLMarkupsNode

from sonocut.kinds import Organ
from sonocut_slicer.display import handles, lines, spots
from sonocut_slicer.display.imagewatch import ImageWatch
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.display.visibility import NOWHERE, Layout, ViewIds, Visibility, emphasise
from sonocut_slicer.store.choice import Choice, allChoices
from sonocut_slicer.store.owners import Part, StoredLesion

_DRAWINGS = (*lines.DIAMETERS, *lines.BIOPSY_PARTS, *spots.HIFU_PARTS)


class Showing:
    """Applies the rule of `visibility` to the scene's owners."""

    def __init__(self) -> None:
        self.hiddenHandles: set[Organ] = set()
        """The organs whose panel is closed, so that their handles would only be in the way."""
        self._visibility = Visibility()
        self._state: object = None
        self._layout = Layout((), ())
        self._choices: list[Choice] = []

    def look(self) -> bool:
        """Read the views and the modules' choices. Returns whether they differ from those last read."""
        self._visibility.forgetDeleted()
        self._layout, self._choices = Layout.current(), allChoices()
        before, self._state = self._state, (self._layout, self._choices, set(self.hiddenHandles))
        return self._state != before

    def _viewsOf(self, watch: ImageWatch) -> ViewIds:
        isChosen = any(choice.volume is watch.volume for choice in self._choices)
        return self._layout.viewsOf(watch.volume, isChosen)

    def showImage(self, watch: ImageWatch) -> None:
        """Show an image's marks and structures where the image is."""
        stored, viewIds = watch.stored, self._viewsOf(watch)
        structures = [stored.segmentationOf(structure) for structure in stored.record.structures]
        for node in (*stored.parts().values(), *structures):
            self._visibility.show(node, viewIds)

    def showLesion(self, watch: LesionWatch) -> None:
        """Show a lesion's outlines where their images are, and the rest only if it is chosen."""
        chosen: list[StoredLesion | None] = [choice.view.lesion for choice in self._choices if choice.view]
        isChosen = watch.lesion in chosen or any(lesion and lesion.earlier == watch.lesion for lesion in chosen)
        for viewWatch in watch.views.values():
            self._showView(viewWatch, isChosen, watch.lesion.record.organ)

    def _showView(self, watch: ViewWatch, isLesionChosen: bool, organ: Organ) -> None:
        view, viewIds = watch.view, self._viewsOf(watch.imageWatch)
        isViewChosen = any(choice.view == view for choice in self._choices)
        handleViews = viewIds if isViewChosen and organ not in self.hiddenHandles else NOWHERE
        hasCalipers = all(_hasPoints(view.part(part)) for part in handles.CALIPERS)
        for part, node in view.parts().items():
            if part is Part.SEGMENTATION:
                self._visibility.show(node, viewIds)
                emphasise(node, view.record.segmentId, isLesionChosen)
            elif part in _DRAWINGS:
                self._visibility.show(node, viewIds if isLesionChosen else NOWHERE)
            elif part is Part.BOX and hasCalipers:
                self._visibility.show(node, NOWHERE)
            elif part in (*handles.PROMPT_PARTS, Part.ENTRY):
                self._visibility.show(node, handleViews)


def _hasPoints(line: vtkMRMLMarkupsNode | None) -> bool:
    return line is not None and line.GetNumberOfControlPoints() > 0
