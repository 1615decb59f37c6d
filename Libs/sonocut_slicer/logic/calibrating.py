"""What the user says of an image: its scale, what its slices are, and the beam's direction."""

import contextlib
import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from sonocut.calibration import Calibration
from sonocut.crop.checks import checked_spacing, numbers
from sonocut.errors import SonoCutError
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.logic.selection import Selection
from sonocut_slicer.mrml import markups, segments
from sonocut_slicer.mrml.geometry import toVtk, transformed
from sonocut_slicer.mrml.nodes import inScene, nodesOf
from sonocut_slicer.scene import reading
from sonocut_slicer.scene.carrying import moveInWorld
from sonocut_slicer.scene.importing import beamLine
from sonocut_slicer.scene.scaleline import spacingByLine
from sonocut_slicer.store.records import EnteredSpacing, asPoints


class Calibrating:
    """Of the chosen image."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def calibration(self) -> Calibration:
        """The scale at the chosen outline, or else at the chosen ROI, or else in the middle of the image."""
        with contextlib.suppress(SonoCutError):
            if shown := self._selection.watch().shown:
                return shown.calibration
        image, roi = self._selection.image(), inScene(self._selection.parameters.inputROI)
        model = reading.readImage(image, image.position)
        with contextlib.suppress(SonoCutError):
            if roi is not None:
                return model.calibration(image.boxOf(roi))
        return reading.calibrationInMiddle(image, model)

    def _say(self, image: SceneImage, **values: object) -> None:
        with self._selection.follower.paused():
            image.keep()
            with self._selection.changing(image.stored):
                image.stored.change(**values)

    def _enter(self, image: SceneImage, spacing: tuple[float, ...], **values: object) -> None:
        self._say(image, spacing=EnteredSpacing(spacing, image.volume.GetSpacing()), **values)

    def confirmSpacing(self, spacing: ArrayLike | None = None) -> None:
        """Take the image's own spacing as true, or else this one (mm, in array order)."""
        image = self._selection.image()
        given = image.grid.spacing[-image.ndim :] if spacing is None else spacing
        self._enter(image, image.scan().entered_spacing(given, image.ndim) or ())

    def drawScaleLine(self, world: np.ndarray) -> None:
        """Give the image a new scale line. The last one's length is not its length, so the spacing stays for now."""
        image = self._selection.image()
        entered = image.stored.record.spacing
        spacing = dataclasses.replace(entered, lineMm=None) if entered else None
        self._say(image, scaleLine=asPoints(image.toIndices(world)), spacing=spacing)

    def calibrateByLine(self, knownMm: float) -> None:
        """Take the image's scale line to be this long, also after its ends are moved."""
        image = self._selection.image()
        self._say(image, spacing=EnteredSpacing(spacingByLine(image, knownMm), image.volume.GetSpacing(), knownMm))

    def setSlicesAreTime(self, areTime: bool) -> None:
        """Say whether the image's slices are the frames of a cine or the depth of a volume."""
        self._say(self._selection.image(), slicesAreTime=areTime)

    def setSliceSpacing(self, stepMm: float) -> None:
        """Say that the image's frames are parallel slices this far apart, which makes them a volume."""
        image = self._selection.image()
        if image.grid.shape[0] == 1:
            raise SonoCutError("Only frames that are stacked in one volume can be its slices. Load them with Add Data.")
        model = reading.readImage(image, image.position)
        inPlane = reading.calibrationInMiddle(image, model, ndim=2)
        if inPlane.spacing is None:
            raise SonoCutError(f"Calibrate the frames first: {inPlane.reason}.")
        self._enter(image, checked_spacing((stepMm, *inPlane.spacing), 3) or (), slicesAreTime=False)

    def setBeam(self, direction: ArrayLike) -> None:
        """Say which way the beam runs, along the array's axes."""
        image, values = self._selection.image(), numbers(direction, "The beam")
        if values.shape != (image.ndim,) or not values.any():
            raise SonoCutError(f"The beam must be a direction of {image.ndim} numbers, not {direction!r}.")
        self._say(image, beam=beamLine(image, values))

    def applyCalibration(self) -> None:
        """Rescale the image to its true spacing, with everything that lies on it. No pixel is resampled."""
        image, calibration = self._selection.image(), self.calibration()
        if calibration.spacing is None:
            raise SonoCutError(f"There is no calibration to apply: {calibration.reason}.")
        factors = np.ones(4)
        factors[3 - image.ndim : 3] = np.divide(calibration.spacing, image.grid.spacing[-image.ndim :])
        change = image.grid.toWorld @ np.diag(factors) @ image.grid.toIndex
        follower, lineMm = self._selection.follower, reading.scaleLineMm(image)
        with follower.paused():
            image.keep()
        with follower.paused():  # the follower now watches the image, and carries what is SonoCut's own
            self._moveOthers(image, change)
            image.volume.SetIJKToRASMatrix(toVtk(np.linalg.inv(image.grid.above) @ change @ image.grid.ijkToWorld))
            image.stored.change(spacing=EnteredSpacing(calibration.spacing, image.volume.GetSpacing(), lineMm))

    def _moveOthers(self, image: SceneImage, change: np.ndarray) -> None:
        """Move what lies on the image but belongs to no lesion: the user's segmentations, and a ROI not yet used."""
        owned = image.stored.segmentations()
        output = inScene(self._selection.parameters.outputSegmentation)
        for node in nodesOf("vtkMRMLSegmentationNode"):
            reference = segments.referenceOf(node)
            liesOnImage = reference is image.volume or (reference is None and node is output)
            if liesOnImage and node not in owned:
                moveInWorld(node, change)
        roi = inScene(self._selection.parameters.inputROI)
        if roi is not None and self._selection.choice.view is None and markups.isPlaced(roi):
            centre, edges = markups.extentOf(roi)
            markups.setExtent(roi, transformed(change, centre), edges @ change[:3, :3].T)
