"""Which image and which lesion a module is working on."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import slicer
from slicer import vtkMRMLMarkupsROINode, vtkMRMLVolumeNode

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ, Plane
from sonocut_slicer.display.follower import Follower
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.modules import parameterNodes
from sonocut_slicer.mrml.nodes import inScene
from sonocut_slicer.scene.history import Changed
from sonocut_slicer.store.choice import Choice, chooseView
from sonocut_slicer.store.entries import PARAMETER_NAMES, Entries
from sonocut_slicer.store.owners import Part, StoredImage, StoredView, checkFormat

NO_IMAGE = "Choose an image."
NO_LESION = "There is no outline yet. Draw a box round the lesion."


class Selection:
    """One module's choice, which its parameter node holds.

    That node also shows the chosen lesion's worksheet, known size and protocol, for scripts to read and to set.
    """

    def __init__(self, organ: Organ, getParameters: Callable[[], Any], follower: Follower) -> None:
        self.organ = organ
        self.follower = follower
        self._getParameters = getParameters
        self._mirrored: tuple[StoredView | None, dict[str, Any]] = (None, {})
        self._isMirroring = False
        follower.listeners.insert(0, self._mirror)

    @property
    def parameters(self) -> Any:
        """The module's parameters."""
        return self._getParameters()

    @property
    def choice(self) -> Choice:
        """The chosen volume and view, either of which may be None."""
        return Choice.of(self.parameters.parameterNode)

    def image(self) -> SceneImage:
        """The chosen image."""
        choice = self.choice
        if choice.volume is None:
            raise SonoCutError(NO_IMAGE)
        return openImage(choice.volume, choice.view.image if choice.view else None)

    def view(self) -> StoredView:
        """The chosen view."""
        view = self.choice.view
        if view is None:
            raise SonoCutError(NO_LESION)
        return view

    def watch(self) -> ViewWatch:
        """What is known of the chosen view."""
        watch = self.follower.watchOf(self.view())
        if watch is None:
            raise SonoCutError(NO_LESION)
        return watch

    @contextlib.contextmanager
    def changing(self, *owners: Changed) -> Iterator[None]:
        """Change some owners as one step that can be undone, and follow the change once."""
        checkFormat()
        with self.follower.paused(), self.follower.history.step(*owners):
            yield

    def selectVolume(self, volume: vtkMRMLVolumeNode | None) -> None:
        """Turn to an image, with the last of this module's lesions that lies on it."""
        parameters = self.parameters
        if parameters.inputVolume is volume:
            return
        stored = StoredImage.of(volume) if volume else None
        views = [view for view in stored.views() if view.lesion.record.organ is self.organ] if stored else []
        hadImage = parameters.inputVolume is not None or self._mirrored[0] is not None
        if views:
            self.selectView(views[-1])
            return
        with self.follower.paused(), slicer.util.NodeModify(parameters):
            if hadImage:
                self.selectROI(None)
                parameters.outputSegmentation = None
            parameters.inputVolume = volume

    def selectROI(self, roi: vtkMRMLMarkupsROINode | None) -> None:
        """Turn to the lesion that has this box. Any other ROI, or none, starts with an empty worksheet."""
        parameters, view = self.parameters, StoredView.withBox(roi)
        if view is not None and view.image.volume is parameters.inputVolume:
            self.selectView(view)
            return
        leavesLesion = self.choice.view is not None or inScene(parameters.inputROI) not in (None, roi)
        with self.follower.paused(), slicer.util.NodeModify(parameters):
            parameters.inputROI = roi
            chooseView(parameters.parameterNode, None)
            if leavesLesion:
                self._setValues(Entries().values())

    def selectView(self, view: StoredView) -> None:
        """Turn to a lesion on one of its images."""
        parameters = self.parameters
        nodes = {
            "inputVolume": view.image.volume,
            "inputROI": view.part(Part.BOX),
            "outputSegmentation": view.part(Part.SEGMENTATION),
        }
        with self.follower.paused(), slicer.util.NodeModify(parameters):
            self._setValues(nodes)
            chooseView(parameters.parameterNode, view)

    def entries(self) -> Entries:
        """What the parameter node holds for a lesion."""
        return Entries.fromValues(self._values())

    def _values(self) -> dict[str, Any]:
        parameters = self.parameters
        return {name: getattr(parameters, name) for name in PARAMETER_NAMES if hasattr(parameters, name)}

    def _setValues(self, values: dict[str, Any]) -> None:
        parameters = self.parameters
        changed = {
            name: value
            for name, value in values.items()
            if hasattr(parameters, name) and getattr(parameters, name) != value
        }
        if changed:
            with slicer.util.NodeModify(parameters):
                for name, value in changed.items():
                    setattr(parameters, name, value)

    def _mirror(self) -> None:
        """Keep the parameters and the chosen lesion's record the same. Whichever changed last wins."""
        if self._isMirroring or self.organ not in parameterNodes():
            return
        self._isMirroring = True
        try:
            (seenView, seenValues), view = self._mirrored, self.choice.view
            if view is not None and view != seenView:
                self._setValues(
                    {"outputSegmentation": view.part(Part.SEGMENTATION) or self.parameters.outputSegmentation}
                )
            elif view is not None and self._values() != seenValues:
                self._takeEntries(view, seenValues)
            elif view is None and seenView is not None and not seenView.exists:
                self._setValues(Entries().values())
            if view is not None:
                self._setValues(_entriesOf(view).values())
            self._mirrored = (view, self._values())
        finally:
            self._isMirroring = False

    def _takeEntries(self, view: StoredView, valuesBefore: dict[str, Any]) -> None:
        protocol = view.lesion.record.protocol
        before, now = Entries.fromValues(valuesBefore, protocol), Entries.fromValues(self._values(), protocol)
        changed = {
            field.name: getattr(now, field.name)
            for field in dataclasses.fields(Entries)
            if getattr(now, field.name) != getattr(before, field.name)
        }
        with self.changing(view.lesion):
            if "isTransverse" in changed:
                view.change(plane=Plane.TRANSVERSE if changed.pop("isTransverse") else None)
            view.lesion.change(**changed)


def _entriesOf(view: StoredView) -> Entries:
    record = view.lesion.record
    return Entries(record.worksheet, view.record.plane is Plane.TRANSVERSE, record.knownSize, record.protocol)
