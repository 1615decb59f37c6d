"""Puts an exam that was read from a folder into the scene."""

import numpy as np
import slicer
from slicer import vtkMRMLVolumeNode

from sonocut.model.exam import Exam
from sonocut.model.image import Frame, Image
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.read.placing import LPS_TO_RAS
from sonocut.read.scan import Kind
from sonocut_slicer.images import origin
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.mrml.geometry import toVtk
from sonocut_slicer.mrml.nodes import addNode
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, writing
from sonocut_slicer.store.owners import StoredLesion, StoredView
from sonocut_slicer.store.records import EnteredSpacing, LesionRecord, Points, asPoints

_BEAM_LINE_SHARE = 0.25
"""A line that stands for a beam's direction is this share of the image's shortest side long."""


def beamLine(image: SceneImage, direction: np.ndarray) -> Points:
    """Two points that stand for a direction in true space."""
    inIndices = direction / reading.bestSpacing(image, reading.readImage(image, image.position))
    reach = inIndices / np.linalg.norm(inIndices) * min(image.shape) * _BEAM_LINE_SHARE
    start = np.array(image.shape) / 2 - 2 * reach
    return (tuple(start.tolist()), tuple((start + reach).tolist()))


def _addVolume(model: Image, name: str) -> vtkMRMLVolumeNode:
    pixels = model.scan.pixels
    hasColour = pixels.ndim > len(model.scan.shape)
    className = "vtkMRMLVectorVolumeNode" if hasColour else "vtkMRMLScalarVolumeNode"
    volume = addNode(className, slicer.mrmlScene.GenerateUniqueName(name))
    volume.SetIJKToRASMatrix(toVtk(LPS_TO_RAS @ model.scan.to_lps))
    slicer.util.updateVolumeFromArray(volume, pixels)
    return volume


def _position(frame: Frame) -> int:
    return frame or 0


def _addImage(model: Image, name: str, isVolume: bool) -> SceneImage:
    volume = _addVolume(model, name)
    image = openImage(volume)
    stored = image.stored
    stored.addFor(volume)
    origin.keepScan(stored, model.scan, image.grid)
    spacing = model.entered_spacing and EnteredSpacing(model.entered_spacing, volume.GetSpacing())
    stored.change(spacing=spacing, slicesAreTime=not isVolume, skin=asPoints(model.skin))
    image = openImage(volume, stored)
    statedBeam = model.entered_beam or model.scan.beam
    if statedBeam is not None and any(statedBeam[-image.ndim :]):
        stored.change(beam=beamLine(image, np.array(statedBeam[-image.ndim :])))
    for structure in model.structures:
        masks = {at: structure.mask_on(image.frameAt(at)) for at in range(image.count)}
        patches = {at: Patch.of(mask) for at, mask in masks.items() if mask is not None}
        writing.writeStructure(image, structure.role, structure.name, patches)
    return image


def _addView(lesion: StoredLesion, model: View, image: SceneImage) -> None:
    view, position = StoredView.absent(), _position(model.frame)
    writing.addView(lesion, view, image)
    entry = asPoints(None if model.entry is None else np.atleast_2d(model.entry))
    view.change(plane=model.plane, entry=entry, measuredPosition=position if image.count > 1 else None)
    image.goTo(position)
    writing.writeOutlines(view, image, {_position(frame): outline for frame, outline in model.outlines.items()})
    if model.non_perfused is not None:
        writing.writePatches(image, writing.nonPerfusedSlot(view, image), {position: Patch.of(model.non_perfused)})


def _recordOf(lesion: Lesion, exam: Exam, isEarlier: bool) -> LesionRecord:
    return LesionRecord(
        lesion.name,
        lesion.organ,
        lesion.tracking_id,
        lesion.location,
        lesion.worksheet,
        lesion.known_size,
        lesion.wants_biopsy,
        lesion.protocol,
        exam.title,
        exam.date,
        isEarlier,
    )


def addExam(exam: Exam, isEarlier: bool) -> dict[Lesion, StoredLesion]:
    """Add an exam's images and lesions to the scene."""
    images: dict[Image, SceneImage] = {}
    added = {}
    for model in exam.lesions:
        lesion = added[model] = StoredLesion.absent()
        lesion.add(_recordOf(model, exam, isEarlier))
        for view in model.views:
            if view.image not in images:
                name = f"Earlier {view.image.name.lower()}" if isEarlier else view.image.name
                isVolume = view.frame is None and view.image.scan.kind is not Kind.FRAME
                images[view.image] = _addImage(view.image, name, isVolume)
            _addView(lesion, view, images[view.image])
    return added
