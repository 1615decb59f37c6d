"""Keeps the module's image and the image in view the same, whichever of them the user changes."""

import contextlib

from slicer import vtkMRMLVolumeNode

from sonocut.errors import SonoCutError
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.mrml.nodes import nodesOf
from sonocut_slicer.panel import arranging
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.store.owners import StoredView, isOurs

_SPACING_DECIMALS = 6


def offeredImages() -> list[vtkMRMLVolumeNode]:
    """The scene's scans: neither labelmaps nor a method's stages."""
    volumes = nodesOf("vtkMRMLScalarVolumeNode")
    return [
        node
        for node in volumes
        if not (node.IsA("vtkMRMLLabelMapVolumeNode") or node.GetHideFromEditors() or isOurs(node))
    ]


def _shapeOf(image: SceneImage) -> object:
    """What of an image decides how its views are laid out."""
    return (type(image), image.grid.shape, tuple(round(step, _SPACING_DECIMALS) for step in image.grid.spacing))


class Viewing:
    """Arranges the views only when the image or its shape changes, so that the user's zoom and layout hold."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._inView: vtkMRMLVolumeNode | None = None
        self._arranged: dict[vtkMRMLVolumeNode, object] = {}
        self._centred: StoredView | None = None

    def forget(self) -> None:
        """Start afresh, as when the module is opened."""
        self._inView, self._arranged, self._centred = None, {}, None

    def followViews(self) -> None:
        """Turn to an image that has come into view; with none chosen and none in view, to the newest."""
        selection, inView = self._jobs.selection, arranging.imageInView()
        hasChanged, self._inView = inView is not self._inView, inView
        chosen = selection.choice.volume
        if chosen is not None and (not hasChanged or inView is None or arranging.isOnScreen(chosen)):
            return
        offered = offeredImages()
        if inView in offered:
            selection.selectVolume(inView)
        elif chosen is None and offered:
            selection.selectVolume(offered[-1])

    def arrange(self, state: PanelState) -> None:
        """Bring the chosen image into view, and a volume's views to its chosen lesion."""
        image = state.image
        if image is None:
            return
        isOnScreen = arranging.isOnScreen(image.volume) or image.volume is self._inView
        isInSecondView = isOnScreen and image.volume is not self._inView
        shape = _shapeOf(image)
        arranged = self._arranged.get(image.volume, shape if isInSecondView else None)
        if arranged != shape or not isOnScreen:
            arranging.show(image)
            self._arranged = {}
        self._arranged[image.volume] = shape
        self._inView = arranging.imageInView()
        view = state.view.view if state.view and state.shown else None
        if state.view and view is not None and view != self._centred:
            arranging.centreOn(state.view, image)
        self._centred = view

    def _companion(self, view: StoredView) -> ViewWatch | None:
        """What to show beside a view: the same plane of the earlier exam, or else the lesion's other view."""
        earlier = view.lesion.earlier
        others = earlier.views() if earlier else [other for other in view.lesion.views() if other.image != view.image]
        others.sort(key=lambda other: other.record.plane != view.record.plane)
        return self._jobs.follower.watchOf(others[0]) if others else None

    def goTo(self, view: StoredView) -> None:
        """Choose a view, and show it on its measured frame, beside what it is compared with."""
        self._jobs.selection.selectView(view)
        watch, companion = self._jobs.follower.watchOf(view), self._companion(view)
        if watch is None:
            return
        for each in filter(None, (watch, companion)):
            image = each.imageWatch.image
            if (
                image
                and each.measuredPosition is not None
                and (each is companion or image.position not in each.patches)
            ):
                image.goTo(each.measuredPosition)
        with contextlib.suppress(SonoCutError):
            self._showPair(watch, companion)

    def _showPair(self, watch: ViewWatch, companion: ViewWatch | None) -> None:
        image = self._jobs.selection.image()
        beside = companion.imageWatch.image if companion else None
        if companion is None or beside is None:
            self._centred = None
            return
        if arranging.isOnScreen(image.volume) and arranging.isOnScreen(beside.volume):
            return
        centres = [arranging.centreOf(watch, image), arranging.centreOf(companion, beside)]
        if image.ndim == beside.ndim == 2:
            arranging.show(image, beside)
        elif centres[0] is not None and centres[1] is not None:
            arranging.showVolumesSideBySide(image, beside, [centres[0], centres[1]])
        self._arranged = {each.volume: _shapeOf(each) for each in (image, beside)}
        self._inView = arranging.imageInView()
