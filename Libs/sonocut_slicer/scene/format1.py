"""Migrates a scene that SonoCut 0.1 saved, in which a lesion was a ROI with attributes and tagged segments."""

import contextlib
from typing import Any

import numpy as np
from slicer import vtkMRMLMarkupsNode, vtkMRMLNode, vtkMRMLSegmentationNode, vtkMRMLVolumeNode, vtkSegment

from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ, Plane, Provenance, Role
from sonocut.model.lesion import new_tracking_id
from sonocut.model.view import Outline
from sonocut.plan.protocol import Protocol
from sonocut.prompt import Prompt
from sonocut_slicer.images import origin
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.images.stack import StackImage
from sonocut_slicer.modules import parameterNodes
from sonocut_slicer.mrml import markups, segments
from sonocut_slicer.mrml.nodes import allLinked, link, linked, nodesOf, removeNode
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.mrml.sequences import Playback, holdersOf
from sonocut_slicer.scene import format1_tags as tags
from sonocut_slicer.scene import structures, writing
from sonocut_slicer.store import attributes
from sonocut_slicer.store.entries import Entries
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView
from sonocut_slicer.store.records import EnteredSpacing, LesionRecord, asPoints

_ROI_ATTRIBUTES = ("Key", "Measured", "Plan", "Entered.fibroid", "Entered.nodule")
_IMAGE_ATTRIBUTES = ("File", "Calibration", "SlicesAreTime")
_KEPT_PARTS = (Part.FILTERED_STAGE, Part.SUPERPIXEL_STAGE, Part.PARTITION_STAGE)
_NOT_OWNED = ("Image", "Segmentation")
_ROLES = {"avoid": Role.AVOID, "trachea": Role.TRACHEA}


def _recall(node: vtkMRMLNode, name: str) -> Any:
    text = node.GetAttribute(attributes.PREFIX + name)
    return attributes.unpack(text) if text else None


def _forget(node: vtkMRMLNode, names: tuple[str, ...]) -> None:
    for name in names:
        attributes.write(node, name, None)


def _takePoints(owner: vtkMRMLNode, role: str, image: SceneImage) -> np.ndarray:
    """The indices of a markup of format 1, which is removed."""
    node = linked(owner, role)
    indices = image.toIndices(markups.placedPoints(node))
    link(owner, role, None)
    removeNode(node)
    return indices


def _migrateImage(volume: vtkMRMLVolumeNode) -> None:
    playback = Playback.of(volume)
    keeper = playback.sequence if playback else volume
    isUsed = any(_recall(keeper, name) for name in _IMAGE_ATTRIBUTES) or allLinked(volume)
    if not isUsed:
        return
    stored = StoredImage.of(volume)
    shape = list(openImage(volume, stored).grid.shape)
    stored.addFor(volume)
    file, calibration, slicesAreTime = (_recall(keeper, name) for name in _IMAGE_ATTRIBUTES)
    if file and file["shape"] == shape:  # a cropped copy inherited the attributes
        origin.keepFormat1(stored, file)
    if calibration and calibration["shape"] == shape:
        stored.change(spacing=EnteredSpacing(tuple(calibration["spacing"]), tuple(calibration["node"])))
    stored.change(slicesAreTime=slicesAreTime)
    image = openImage(volume, stored)
    stored.change(skin=asPoints(_takePoints(volume, "Skin", image)))
    stored.change(scaleLine=asPoints(_takePoints(volume, "ScaleLine", image)))
    _takePoints(volume, "Pick", image)
    _forget(keeper, _IMAGE_ATTRIBUTES)


def _migrateStructures(image: SceneImage, ownNode: vtkMRMLSegmentationNode) -> None:
    """Format 1 counted the marked segments of every segmentation that was not made on another image."""
    for node in nodesOf("vtkMRMLSegmentationNode"):
        if node is not ownNode and segments.referenceOf(node) not in (None, image.volume):
            continue
        for holder in holdersOf(node):
            for segmentId in holder.GetSegmentation().GetSegmentIDs():
                segment = holder.GetSegmentation().GetSegment(segmentId)
                marked = segments.getTag(segment, structures.ROLE_TAG)
                role = Role.TRACHEA if not marked and structures.isCodedAsTrachea(segment) else _ROLES.get(marked)
                if role and structures.recordOf(image.stored, node, segmentId) is None:
                    writing.addStructure(image, node, segmentId, role, segment.GetName())


def _enteredValues(roi: vtkMRMLNode, organ: Organ) -> dict[str, Any]:
    """A lesion's known size or worksheet. Those of the chosen lesion were in the module's parameters."""
    parameters = parameterNodes().get(organ)
    if parameters is None or parameters.GetNodeReference("inputROI") is not roi:
        plan = (_recall(roi, "Plan") or {}).get("inputs", {})
        return tags.worksheetValues(plan) | (_recall(roi, f"Entered.{organ}") or {})
    return {name: tags.parameterValue(parameters.GetParameter(name)) for name in parameters.GetParameterNames()}


def _protocolOf(inputs: dict[str, Any] | None) -> Protocol | None:
    if inputs is None:
        return None
    (spotAcross, spotAlong), (spacingAcross, spacingAlong) = inputs["spot_mm"], inputs["spot_spacing_mm"]
    return Protocol(
        margin_mm=inputs["margin_mm"],
        avoid_mm=inputs["avoid_mm"],
        spot_across_mm=spotAcross,
        spot_along_mm=spotAlong,
        spacing_across_mm=spacingAcross,
        spacing_along_mm=spacingAlong,
    )


def _pointsOn(node: vtkMRMLMarkupsNode | None, image: SceneImage, position: int) -> np.ndarray:
    """Format 1 tied a correction point to its frame by its description."""
    indices = image.toIndices(markups.placedPoints(node))
    descriptions = [node.GetNthControlPointDescription(index) for index in range(len(indices))] if node else []
    return np.asarray(indices[[text in ("", f"frame {position}") for text in descriptions]])


def _outlineOf(roi: vtkMRMLNode, image: SceneImage, segment: vtkSegment, position: int, patch: Patch) -> Outline:
    record = tags.recordOf(segment)
    inside, outside = (_pointsOn(linked(roi, role), image, position) for role in ("Inside", "Outside"))
    box = None
    if image.count == 1:
        with contextlib.suppress(SonoCutError):
            box = image.boxOf(roi)
    prompt = Prompt(box or tags.boxRound(patch, image.shape), inside=inside, outside=outside)
    isFollowed = image.count > 1 and not len(inside) + len(outside)
    provenance = Provenance.FOLLOWED if isFollowed else Provenance.OUTLINED
    if tags.isEdited(segment):
        provenance = Provenance.EDITED
    doubts = record.get("doubts", {})
    doubt = doubts.get(str(position if image.count == image.grid.shape[0] else 0), "")
    method = Method(record["method"]) if record.get("method") in set(Method) else None
    return Outline(patch.expanded(image.shape), provenance, prompt, method, record.get("settings", {}), doubt)


def _migrateLesion(roi: vtkMRMLNode, volume: vtkMRMLVolumeNode, node: vtkMRMLSegmentationNode) -> None:
    image, key = openImage(volume), _recall(roi, attributes.FORMAT_1_KEY)
    found = tags.takeLesionSegments(image, node, key)
    tags.dropTreatment(image, node, key)
    first = next(iter(found.segments.values()), None)
    organ = tags.organOf(first, hasWorksheet=bool(_recall(roi, "Entered.nodule")))
    entries = Entries.fromValues(_enteredValues(roi, organ))
    plan = (_recall(roi, "Plan") or {}).get("inputs", {})
    lesion, view = StoredLesion.absent(), StoredView.absent()
    name = first.GetName() if first else roi.GetName()
    protocol = _protocolOf(plan.get("hifu"))
    lesion.add(
        LesionRecord(
            name, organ, new_tracking_id(), "", entries.worksheet, entries.knownSize, "tirads" in plan, protocol
        )
    )
    writing.addView(lesion, view, image)
    view.change(segmentId=found.segmentId, plane=Plane.TRANSVERSE if entries.isTransverse else None)
    writing.useSegmentation(view, image, node)
    for position, patch in image.readSegment(node, found.segmentId).items():
        segment = found.segments.get(position, first)
        view.setOutlineAt(position, writing.outlineRecord(_outlineOf(roi, image, segment, position, patch), patch))
    view.change(entry=asPoints(_takePoints(roi, "Entry", image)))
    for role, owned in allLinked(roi).items():
        link(roi, role, None)
        if role in _KEPT_PARTS:
            view.setPart(Part(role), owned)
        elif role not in _NOT_OWNED:
            removeNode(owned)
    view.setBox(roi)
    if isinstance(image, StackImage):  # the ROI's centre picked the frame
        image.remember(image.positionOf(markups.extentOf(roi)[0]))
    _migrateStructures(image, node)


def migrate() -> None:
    """Turn whatever the scene holds in format 1 into format 2. An image that cannot be read yet is left for later."""
    for volume in nodesOf("vtkMRMLScalarVolumeNode"):
        with contextlib.suppress(SonoCutError):
            _migrateImage(volume)
    for roi in nodesOf(markups.ROI):
        if not attributes.has(roi, attributes.FORMAT_1_KEY):
            continue
        volume, node = linked(roi, "Image"), linked(roi, "Segmentation")
        with contextlib.suppress(SonoCutError):
            if volume and node:
                _migrateLesion(roi, volume, node)
            _forget(roi, _ROI_ATTRIBUTES)
